#!/usr/bin/env bash
# Put a spaCy pipeline into .venv, by spaCy's downloader or else from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."
name=${1:-en_core_web_sm}
python=.venv/bin/python
is_installed() { $python -c "import importlib.util as u; exit(not u.find_spec('$name'))"; }

is_installed && exit 0
$python -m spacy download "$name" >/dev/null 2>&1 && is_installed && exit 0

if conda=$(command -v micromamba || command -v conda); then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  # A pipeline is data and a little Python, so it can be copied out of a bare environment.
  if "$conda" create --yes --quiet --no-deps --prefix "$scratch/env" \
    --override-channels --channel conda-forge "spacy-model-$name" >/dev/null; then
    site=$($python -c "import sysconfig; print(sysconfig.get_path('purelib'))")
    find "$scratch/env" -type d -name "$name*" -prune -exec cp -RL {} "$site" \;
  fi
  is_installed && exit 0
fi

cat >&2 <<TEXT
The spaCy pipeline $name could not be installed. Only trees=spacy and vectors=spacy need one.
To fix it, run \`$python -m spacy download $name\` where GitHub is in reach,
or install micromamba or conda and run \`scripts/install_spacy_pipeline.sh $name\`.
TEXT
exit 1
