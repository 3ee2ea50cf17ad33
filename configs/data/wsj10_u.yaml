format: wsj10_u
published_size: 7422
path: null
every: 1
