name: lstm
hidden: 300
dropout: 0.3
