format: penn
longest: 10
published_size: 7422
path: null
every: 1
