name: bert
model: google-bert/bert-base-uncased
layers: [-4, -3, -2, -1]
combine: mean # Or concat.
device: auto
