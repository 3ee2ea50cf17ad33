"""One file a model: what it needs, how it encodes an example, its network and how it is saved."""
