name: asgcn
hidden: 300
layers: 2 # Of graph convolution.
dropout: 0.3
