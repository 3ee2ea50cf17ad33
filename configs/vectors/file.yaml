name: file
path: ??? # GloVe or word2vec text.
