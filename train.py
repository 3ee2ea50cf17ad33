"""`python train.py trees=eisner data=restaurant` is `absc train` from a checkout."""

import sys

from absc.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
