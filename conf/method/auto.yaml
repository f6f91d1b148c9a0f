# The most accurate method that needs no dictionary.
name: auto
start: [identical, anneal]
hub: true
pivots: true
refine: grow
map: reweighted
contrastive: true
spelling: true
retrieve: csls
