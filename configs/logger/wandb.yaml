name: wandb
project: null # As W&B's own settings say, or else absc.
entity: null
mode: auto # As W&B's own settings say, and offline with no credentials; or online, offline, disabled.
text: null # Whether the test sentences are logged. By default, those of public corpora only.
