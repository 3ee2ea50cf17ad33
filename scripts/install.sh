#!/usr/bin/env bash
# Make .venv with the tested versions. Does nothing if it is up to date.
set -euo pipefail
cd "$(dirname "$0")/.."

stamp=$(cat pyproject.toml constraints.txt | cksum)
[ "$(cat .venv/.installed 2>/dev/null)" = "$stamp" ] && exit 0

if [ ! -x .venv/bin/python ]; then
  supported='import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))'
  for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11 ""; do
    [ -n "$python" ] || { echo "absc needs Python 3.11 to 3.13. Name one in PYTHON." >&2; exit 1; }
    "$python" -c "$supported" 2>/dev/null && break
  done
  "$python" -m venv .venv
fi
echo "Installing into .venv; the first time takes a few minutes."
.venv/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
# pip would compile on one core. Like pip, pass over files that are meant for another Python.
.venv/bin/python -m compileall -qq -j 0 .venv/lib || true
scripts/install_spacy_pipeline.sh en_core_web_sm || true # Only trees=spacy needs it.
echo "$stamp" >.venv/.installed
