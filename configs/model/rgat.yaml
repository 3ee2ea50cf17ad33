name: rgat
hidden: 300
heads: 6 # Relational heads.
tag_width: 32
dropout: 0.3
