name: wandb
project: absc
entity: null
mode: auto # Online with credentials and offline without; or online, offline, disabled.
