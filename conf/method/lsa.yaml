# From parallel text in data.text: one truncated SVD puts the terms of both languages in one space.
name: lsa
space: lsa
start: []
lsa:
  dimensions: 800
  min_count: 5
tokens:
  fold_digits: true
  pretokenised: false
retrieve: csls
