# The settings of `distbli lsa`.
out: runs/lsa           # a folder or a URI, which may be a run's too; running again resumes
pairs: ["*-*"]
seed: 0
queries: []             # terms of either language to rank the documents by
axes: [1, 2]            # the dimensions that the report's maps show

data:
  text: null            # a folder of folders <lang>/ of parallel documents
  max_documents: null   # the first pairs in name order; null is all
  translations: null    # a folder of dictionaries for the terms' symmetry; null learns them
  name: null            # part of the config id; null is the name of the text's folder
  lowercase: true
  encoding: utf-8

tokens:
  fold_digits: true     # every run of digits becomes 0
  pretokenised: false   # true splits at white space only

lsa:
  dimensions: 30
  min_count: 1

ray:                  # as in config.yaml
  address: null
  num_cpus: null
  memory_gb: null
  wait_seconds: null
