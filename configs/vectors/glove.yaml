name: glove
path: null # glove.840B.300d.txt; null downloads it (2 GB).
revision: null # A commit of stanfordnlp/glove on the Hugging Face hub; null is its main branch.
