name: glove
path: null # glove.840B.300d.txt; null downloads it (2 GB).
