name: pwcn
hidden: 300
dropout: 0.3
proximity: true # False gives every word off the aspect a weight of 1, and needs no trees.
