#!/usr/bin/env bash
# Every long job behind data/impact and results/, at low priority. Stop it at any time: the next
# run skips what is finished. Name stages to run only those, as in `scripts/reproduce.sh probes`.
# Jobs run in outputs/results, and their results are kept in results/results.zip.
set -euo pipefail
cd "$(dirname "$0")/.."
renice -n 19 $$ >/dev/null
WORKERS=${WORKERS:-2}
RUNS=outputs/results

# Each pack under data/impact, with the settings that make it.
declare -A PACKS=(
  [demo-exact]="data=demo"
  [pud-sample-exact]="data=pud data.every=10"
  [pud-exact]="data=pud"
  [pud-sample-prob]="data=pud data.every=10 impact.metric=prob"
  [scidtb-exact]="data=scidtb"
  [restaurant-exact]="data=restaurant"
  [laptop-exact]="data=laptop"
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
probe() { absc probe -m logger=csv "output_dir=$RUNS/$1" "${@:2}"; }
train() { absc train -m logger=csv save_model=false "output_dir=$RUNS/$1" "${@:2}"; }
# The matrices of these runs are not shipped, so they are made only if a result is still missing.
slow_probe() {
  compgen -G "$RUNS/$1/*/*/result.json" >/dev/null || induce "${@:2}"
  probe "$@" "protocol=${PROTOCOLS:-paper}"
}

# Packs whatever an interrupted stage has finished.
ship() { for name in "${!PACKS[@]}"; do python scripts/ship_matrices.py "$name" ${PACKS[$name]}; done; }

demo() { pack demo-exact; }

pud() {
  pack pud-exact
  probe probes/pud data=pud trees=eisner,cle protocol=paper,heldout
  probe trees/pud data=pud trees=eisner,content
}

parser() {
  absc distill 'data=[restaurant,laptop]' impact=fast output_dir=outputs/parser
  cp outputs/parser/parser.json outputs/parser/*.safetensors trees/distill/shipped
}

# `python -m benchmarks.parser_recipes --small` compares it with other recipes.
small_parser() {
  absc distill 'data=[restaurant,laptop,mams]' trees=distilled 'layers=[1,2]' \
    encoder.model=sentence-transformers/all-MiniLM-L6-v2 student.hidden=96 student.rounds=1 \
    student.epochs=6 student.dropout=0.3 student.learning_rate=4e-3 output_dir=outputs/small-parser
  cp outputs/small-parser/parser.json outputs/small-parser/*.safetensors trees/distill/shipped/small
}

trees() {
  probe trees/pud data=pud trees=right_chain,spacy,distilled,distilled_small
  probe trees/pud-sample data=pud data.every=10 trees=right_chain,eisner,content
  probe trees/opinions data=opinions trees=position,random,spacy,distilled
  probe trees/ewt data=ewt data.every=5 trees=content impact=fast 'layers=[4,6,8,10,12]'
  probe probes/pud-noise data=pud trees=noise protocol=paper,heldout
}

logit() { slow_probe probes/pud-logit data=pud data.every=10 impact.metric=logit; }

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

headline() { train headline data=restaurant trees=eisner $SEEDS; }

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
  # What the estimate, and the other root rule, do to the Eisner rows.
  train table5 data=restaurant impact=fast protocol=paper vectors=spacy trees=eisner $SEEDS
  train table5-root data=laptop impact=fast protocol=paper vectors=spacy trees=eisner \
    trees.root=most_influential $SEEDS
}

bert() {
  train bert data=restaurant trees=eisner vectors=bert seed=0,1,2
  train bert data=restaurant model=bert model.encoder=FacebookAI/roberta-base seed=0
}

triplets() { train opinions/triplets model=span data=aste_14lap,aste_14res seed=0,1,2; }

quads() { train opinions/quads model=span data=acos_restaurant,acos_laptop; }

# The archive holds no weights, so only runs that were trained here can be scored on ARTS.
robust() {
  train "opinions/$1" model=span trainer.max_epochs=5 save_model=true "${@:2}"
  compgen -G "$RUNS/opinions/$1/*/*/model.json" >/dev/null || return 0
  for corpus in restaurant laptop; do
    absc evaluate "$RUNS/opinions/$1" arts_$corpus --out $RUNS/opinions/arts-$corpus
  done
}

aspects() {
  robust two-corpora 'data=[restaurant,laptop]' model.rewrites=0.3 seed=0,1,2
  train opinions/mams model=span data=mams trainer.max_epochs=4 seed=0,1,2
  robust no-rewrites 'data=[restaurant,laptop]' model.rewrites=0.0
  robust three-corpora 'data=[restaurant,laptop,mams]' 'data_weights=[1,1,0.5]' model.rewrites=0.3
}

# The sentiment row stands beside that of the bert stage, which uses BERT as published.
adapted() {
  local encoder=outputs/adapted
  absc adapt data=restaurant logger=csv output_dir=$encoder
  probe adapted data=pud data.every=10 trees=content impact=fast
  probe adapted data=pud data.every=10 trees=content impact=fast impact.model=$encoder
  train adapted data=restaurant trees=eisner vectors=bert vectors.model=$encoder seed=0,1,2
}

study() { scripts/study.sh; }

laptop() {
  pack laptop-exact
  train table5 data=laptop protocol=paper vectors=spacy trees=eisner $SEEDS
}

[ $# -gt 0 ] || set -- pud demo probes restaurant headline fast tables bert trees logit \
  study triplets quads aspects adapted laptop
python scripts/pack_results.py unpack $RUNS
trap 'python scripts/pack_results.py pack $RUNS' EXIT
for stage in "$@"; do "$stage"; done
