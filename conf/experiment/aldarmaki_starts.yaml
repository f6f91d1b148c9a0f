# Figures 7 and 8 of Aldarmaki et al. (2018): spectral starts, random starts and supervision.
# Give data.vectors, data.gold and pairs. docs/paper.md says how the words are kept apart.
pairs: ["*-en"]
data:
  seeds: ${data.gold}
variants:
  - method: aldarmaki2018
    method.greedy.init: [spectral, random]
  - method: supervised
    method.name: least_squares
    method.start: [[seeds]]
    method.scaling: none
    method.refine: none
    method.map: least_squares
    method.retrieve: dinu
    method.spelling: false
    method.contrastive: false
    method.seeds.count: 2000
    seed: range(10)   # each holds out other words, where the seeds are the gold file
