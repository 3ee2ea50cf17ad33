name: pwcn
hidden: 300
dropout: 0.3
proximity: true # False gives every word off the aspect a weight of 1, and needs no trees.
weighting: linear # 1 - d / (words off the aspect) at tree distance d; decay; or module.function.
decay: 0.7 # With weighting=decay, the weight is decay ** (d - 1).
