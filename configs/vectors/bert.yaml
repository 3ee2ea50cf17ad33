name: bert
model: google-bert/bert-base-uncased
revision: null
layers: [-4, -3, -2, -1]
combine: mean # Or concat.
device: auto
fine_tune: false # Train the encoder with the model, by the schedule in configs/fine_tune.yaml.
head_learning_rate: 1e-3 # With fine_tune, the model's own. fit.learning_rate is the encoder's.
