#!/usr/bin/env bash
# Install the light package into an empty environment, and make the README's report with it.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

"${PYTHON:-.venv/bin/python}" -m venv "$scratch/env"
export PATH="$scratch/env/bin:$PATH"
pip install --quiet --constraint constraints.txt ./lite
megabytes=$(du -sm "$scratch/env" | cut -f1)
echo "The light install takes $megabytes MB."
[ "$megabytes" -le 450 ]

cd "$scratch"
bash -e <(grep -E '^absc (sample|predict) reviews.csv' "$root/README.md")
grep -q Station report.html
absc summarize opinions.xlsx --by shop --over date:month --counts counts.csv

# A command that needs more says so in one line.
for command in "train" "show Hello" "export run --out here" "summarize opinions.xlsx --out a.parquet"; do
  # shellcheck disable=SC2086
  if absc $command 2>error.txt; then exit 1; fi
  tail -1 error.txt | grep '^Error: This needs .*pip install'
  if grep Traceback error.txt; then exit 1; fi
done
