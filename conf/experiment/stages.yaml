# What each stage of auto adds: they are switched on one after another.
method: auto
pairs: ["*-en"]
dictionary:
  max_words: 0
variants:
  - {method.refine: [none], method.map: [procrustes], method.retrieve: [cosine], method.spelling: [false], method.contrastive: [false]}
  - {method.map: [procrustes], method.spelling: [false], method.contrastive: [false]}
  - {method.spelling: [false], method.contrastive: [false]}
  - {method.contrastive: [false]}
  - {}
