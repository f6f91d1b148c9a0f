# From parallel text in data.text: a word aligner's links, ranked together with LSA and spelling.
name: parallel
space: links
start: []
links:
  rounds: 5
  stem_letters: 4
lsa:
  dimensions: 300
  min_count: 5
tokens:
  fold_digits: true
  pretokenised: false
retrieve: csls
