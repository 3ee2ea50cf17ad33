#!/usr/bin/env bash
# Install, then train on the demo corpus with Eisner trees. Arguments are Hydra overrides.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install.sh
.venv/bin/python train.py "$@"
