# The settings of `distbli embed`.
out: runs/vectors     # a folder or a URI for <lang>.vec; running again resumes
languages: ["*"]
seed: 0
threads: 1            # for each language; with more, the seed no longer fixes the vectors

data:
  text: null          # a folder of <lang>.txt or of folders <lang>/ of documents, or {language: file}
  lowercase: true
  encoding: utf-8

tokens:
  fold_digits: true   # every run of digits becomes 0
  pretokenised: false # true splits at white space only

# embed.dimensions, epochs, window and the rest: `distbli embed --show-config` prints them.

ray:                  # as in config.yaml
  address: null
  num_cpus: null
  memory_gb: null
  wait_seconds: null
