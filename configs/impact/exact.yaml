method: exact
model: google-bert/bert-base-uncased # A hub name, a folder, or a model=bert run.
revision: null # A branch, tag or commit on the hub.
layer: -1
metric: dist # Or prob, or logit.
refine: 0 # With impact=fast: recompute this many of each word's strongest partners exactly.
precision: float32 # Of the products with the weights. Or bfloat16, or int8.
random_weights: false
seed: ${seed} # Of the random weights.
device: auto
memory_mb: null # Working memory of a batch; null suits the device.
shipped: true # Use the matrices that come with the package.
