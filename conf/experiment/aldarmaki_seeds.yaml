# Figure 6 of Aldarmaki et al. (2018): least squares from smaller and from noisier seed dictionaries.
# Give data.vectors, data.gold and pairs.
pairs: ["*-en"]
data:
  seeds: ${data.gold}
method: supervised
method.name: least_squares
method.start: [seeds]
method.scaling: none
method.refine: none
method.map: least_squares
method.retrieve: dinu
method.spelling: false
method.contrastive: false
sweep:
  seed: range(5)
variants:
  - method.seeds.count: [100, 250, 500, 1000, 2000]
  - method.seeds.count: 2000
    method.seeds.noise: [0.1, 0.25, 0.5, 0.75]
