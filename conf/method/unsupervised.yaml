# Geometry alone: it never looks at spelling.
name: unsupervised
start: [anneal]
hub: true
pivots: true
refine: grow
rounds: [8000, 8000, 20000]
map: reweighted
retrieve: csls
