name: bert
model: google-bert/bert-base-uncased
revision: null
layers: [-4, -3, -2, -1]
combine: mean # Or concat.
device: auto
