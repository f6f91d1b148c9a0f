# From data.seeds, which stay in every round. The other starts help out when seeds are too few.
name: supervised
start: [seeds, identical, anneal]
refine: grow
map: reweighted
contrastive: true
spelling: true
retrieve: csls
