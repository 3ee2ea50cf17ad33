format: conllu
path: null
every: 1
