#!/usr/bin/env bash
# Install if needed, then lint, type-check and test. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install.sh
export PATH="$PWD/.venv/bin:$PATH"
ruff check .
ruff format --check .
lint-imports --no-cache --no-logo
# mypy would leave the other cores idle, so it runs beside the tests.
mypy &
type_check=$! status=0
# One thread for each worker: the tests' models are too small to gain from more.
OMP_NUM_THREADS=1 pytest --numprocesses logical --maxprocesses 4 --dist worksteal "$@" || status=$?
wait "$type_check" || { echo "mypy failed. Its errors are above." >&2; exit 1; }
exit "$status"
