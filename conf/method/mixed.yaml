# From data.seeds for the directions that have some, and as `auto` for the rest.
name: mixed
start: [seeds, identical, anneal]
optional_seeds: true
hub: true
pivots: true
refine: grow
map: reweighted
contrastive: true
spelling: true
retrieve: csls
