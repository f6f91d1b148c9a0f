# The settings of `distbli run`. `--show-config` prints them all, the method's included.
defaults:
  - _self_
  - method: auto      # mixed where data.text or data.seeds is given

out: runs/default     # a folder or a URI; running again resumes
pairs: ["*-*"]
seed: 0

data:
  vectors: null       # a folder, or {language: file}; null is the bundled sample
  gold: null          # a folder of dictionaries, one glossary, or {src-tgt: file}; for scoring only
  seeds: null         # the same: known translations to start from
  text: null          # a folder or a TMX of parallel text, or {language: file}
  frequencies: null   # {language: file}, for tables that are not in frequency order
  name: null          # the data set's, in the config id; null is its folder's name
  max_words: 50000
  lowercase: true
  encoding: utf-8
  dictionary_encoding: null   # of gold and seeds, as cp1252 from Excel; null is data.encoding

dictionary:
  top_k: 10
  max_words: null     # source words; null is all, and 0 writes scores only

ray:
  address: null       # auto, HOST:PORT or local; null is RAY_ADDRESS, or else local: this machine
  num_cpus: null      # the most cores to use; null is as many as there is work for
  memory_gb: null     # for each worker; null goes by the sizes of its units
  files: auto         # who reads and writes: workers, driver, or auto for workers where they can
  wait_seconds: null  # for a node that is missing; null is 120, or 900 with an autoscaler
