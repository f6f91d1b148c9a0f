# From parallel text in data.text: words and phrases, by a word aligner. data.seeds steer it.
name: parallel
space: links
start: []
links:
  rounds: 5
  stem_letters: 4
tokens:
  pretokenised: false
