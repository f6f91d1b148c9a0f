# Aldarmaki, Mohan and Diab (2018): spectral seeds and greedy iterative mapping.
name: aldarmaki2018
start: [greedy]
greedy:
  init: spectral   # random is the paper's baseline
  k: [10, 20, 30, 40, 50]
  restarts: 10
scaling: none
refine: none
map: least_squares
retrieve: dinu
