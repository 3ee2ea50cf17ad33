format: penn
section: 23
path: null
every: 1
