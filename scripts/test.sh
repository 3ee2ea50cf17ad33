#!/usr/bin/env bash
# Install if needed, then lint, type-check and test. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install.sh
export PATH="$PWD/.venv/bin:$PATH"
ruff check .
ruff format --check .
mypy
lint-imports --no-cache --no-logo
# One thread for each worker: the tests' models are too small to gain from more.
OMP_NUM_THREADS=1 pytest --numprocesses logical --maxprocesses 4 --dist worksteal "$@"
