# All that each pair has: parallel text, vectors and seeds. With vectors alone it is `auto`.
name: mixed
start: [seeds, identical, anneal]
optional_seeds: true
optional_text: true
hub: true
pivots: true
refine: grow
map: reweighted
contrastive: true
spelling: true
retrieve: csls
