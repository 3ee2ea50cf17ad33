#!/usr/bin/env bash
# Every long job behind data/impact and results/, at low priority. Stop it at any time: the next
# run skips what is finished. Name stages to run only those, as in `scripts/reproduce.sh probes`.
set -euo pipefail
cd "$(dirname "$0")/.."
renice -n 19 $$ >/dev/null
WORKERS=${WORKERS:-2}

# Each pack under data/impact, with the settings that make it.
declare -A PACKS=(
  [demo-exact]="data=demo"
  [pud-sample-exact]="data=pud data.every=10"
  [pud-sample-prob]="data=pud data.every=10 impact.metric=prob"
  [scidtb-exact]="data=scidtb"
  [restaurant-exact]="data=restaurant"
  [laptop-fast]="data=laptop impact=fast"
  [restaurant-fast]="data=restaurant impact=fast"
)
PTB_SAMPLE=${PTB_SAMPLE:-${ABSC_DATA_DIR:-.}/ptb-sample}
SEEDS=seed=0,1,2,3,4

# One-thread workers share the cache and never wait for each other inside a matrix product.
induce() {
  local workers=()
  for _ in $(seq "$WORKERS"); do
    OMP_NUM_THREADS=1 absc induce "$@" &
    workers+=($!)
  done
  for worker in "${workers[@]}"; do wait "$worker"; done
}
pack() {
  induce ${PACKS[$1]}
  python scripts/ship_matrices.py "$1" ${PACKS[$1]}
}
probe() { absc probe -m logger=csv "output_dir=results/$1" "${@:2}"; }
train() { absc train -m logger=csv "output_dir=results/$1" "${@:2}"; }
# The matrices of these runs are not shipped, so they are made only if a result is still missing.
slow_probe() {
  compgen -G "results/$1/*/*/result.json" >/dev/null || induce "${@:2}"
  probe "$@" "protocol=${PROTOCOLS:-paper}"
}

# Packs whatever an interrupted stage has finished.
ship() { for name in "${!PACKS[@]}"; do python scripts/ship_matrices.py "$name" ${PACKS[$name]}; done; }

demo() { pack demo-exact; }

probes() {
  induce data=pud data.every=10 'metrics=[dist,prob]'
  pack pud-sample-exact
  pack pud-sample-prob
  probe probes/pud data=pud trees=right_chain,left_chain,spacy protocol=paper,heldout
  probe probes/pud-sample data=pud data.every=10 trees=eisner,cle,right_chain protocol=paper,heldout
  probe probes/pud-sample data=pud data.every=10 impact.metric=prob protocol=paper
  slow_probe probes/ptb-mart data=wsj10 "data.path=$PTB_SAMPLE" trees=mart
  probe probes/ptb-mart data=wsj10 "data.path=$PTB_SAMPLE" protocol=paper trees=mart \
    trees.rule=as_run,as_printed trees.right_bias=true,false
  probe probes/ptb data=wsj10 "data.path=$PTB_SAMPLE" protocol=paper \
    trees=right_branching,left_branching
  pack scidtb-exact
  probe probes/scidtb data=scidtb trees=eisner,cle,right_chain,left_chain protocol=paper,heldout
  slow_probe probes/pud-random data=pud data.every=10 impact.random_weights=true
  PROTOCOLS=paper,heldout slow_probe probes/scidtb-random data=scidtb data.every=15 \
    impact.random_weights=true
  probe probes/pud-random data=pud data.every=10 impact.random_weights=true trees=cle protocol=paper
  probe probes/scidtb-random data=scidtb data.every=15 impact.random_weights=true trees=cle \
    protocol=paper,heldout
}

restaurant() { pack restaurant-exact; }

headline() { train heldout data=restaurant trees=eisner seed=0,1,2; }

fast() {
  PROTOCOLS=paper,heldout slow_probe probes/pud-fast data=pud impact=fast
  pack laptop-fast
  pack restaurant-fast
}

tables() {
  train heldout data=restaurant trees=position,spacy,eisner,random $SEEDS
  for corpus in "data=restaurant" "data=laptop impact=fast"; do
    train table5 $corpus protocol=paper vectors=spacy model=lstm $SEEDS
    train table5 $corpus protocol=paper vectors=spacy trees=position,spacy,eisner $SEEDS
  done
  # How much of the gap in Laptop's Eisner row is the estimate, and how much is the root rule.
  train table5 data=restaurant impact=fast protocol=paper vectors=spacy trees=eisner $SEEDS
  train table5-root data=laptop impact=fast protocol=paper vectors=spacy trees=eisner \
    trees.root=most_influential $SEEDS
}

bert() {
  train bert data=restaurant trees=eisner vectors=bert seed=0,1,2
  train bert data=restaurant model=bert model.encoder=FacebookAI/roberta-base seed=0
}

[ $# -gt 0 ] || set -- demo probes restaurant headline fast tables bert
for stage in "$@"; do "$stage"; done
