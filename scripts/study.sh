#!/usr/bin/env bash
# Do trees help sentiment? Every job behind results/study.md, at low priority. Stop it at any time:
# the next run skips what is finished. Name stages to run only those, as in `scripts/study.sh mams`.
# Jobs run in outputs/results/study, and their results are kept in results/results.zip. A study in
# another folder, named by OUT, starts afresh and leaves the archive alone.
set -euo pipefail
cd "$(dirname "$0")/.."
renice -n 19 $$ >/dev/null
export OMP_NUM_THREADS=1
WORKERS=${WORKERS:-2}
RUNS=outputs/results
OUT=${OUT:-$RUNS/study}
SEEDS=${SEEDS:-0,1,2,3,4}
SIZES=${SIZES:-32,64}
PILOT_EPOCHS=${PILOT_EPOCHS:-8} # At most, on all of MAMS.
EPOCHS=${EPOCHS:-100}           # Far more than a run needs before validation stops rising.
SHARES=${SHARES:-0.1,0.25}
SOURCES=position,random,spacy,distilled
SEED_COUNT=$(tr , ' ' <<<"$SEEDS" | wc -w)
ROWS=$((SEED_COUNT * $(tr , ' ' <<<"$SOURCES" | wc -w)))

# Each model by its name in a report, with the settings that make it.
ORDER=(pwcn+decay asgcn rgat pwcn)
SENSITIVE=(pwcn+decay asgcn) # These two tell real trees from random ones.
declare -A MODELS=(
  [pwcn]="model=pwcn"
  [pwcn+decay]="model=pwcn model.weighting=decay"
  [asgcn]="model=asgcn"
  [rgat]="model=rgat"
)
# The validation set stands in for the test set, which these runs therefore never read.
SEALED="data=mams data.test=mams/val.xml"
CONVERGED="model.hidden=64 trainer.max_epochs=$EPOCHS save_model=false"
ON_ENCODER="model=asgcn vectors=bert vectors.fine_tune=true save_model=false"
# An epoch on little data has few steps.
PATIENT="trainer.max_epochs=40 fit.patience=8"

train() {
  absc train -m hydra/launcher=joblib "hydra.launcher.n_jobs=$WORKERS" logger=csv \
    "output_dir=$OUT/$1" "${@:2}"
}
choose() { python scripts/study_choices.py "$1" "$OUT/$2"; }
is_whole() { [ "$(compgen -G "$OUT/$1/*/*/result.json" | wc -l)" -ge "${2:-$ROWS}" ]; }
# One model at its chosen size, with every source and seed.
every_source() {
  local hidden=$SIZES
  [[ $SIZES != *,* ]] || hidden=$(choose size "sizes/$2")
  train "$1" ${MODELS[$2]} "model.hidden=$hidden" "trees=$SOURCES" "seed=$SEEDS" "${@:3}"
}

# Nothing is chosen from these runs, so each is scored on the test set at once.
mams() {
  for model in "${ORDER[@]}"; do
    sources=$SOURCES
    [[ " ${SENSITIVE[*]} " != *" $model "* ]] || sources+=,distilled_control,opinions
    train "mams/$model" data=mams ${MODELS[$model]} $CONVERGED "trees=$sources" "seed=$SEEDS"
  done
}

# Trees from the impact of a RoBERTa that learnt MAMS's training labels. On a CPU, exact impact
# would take about ten times as long as this estimate.
fine_tuned() {
  is_whole mams/fine-tuned $((SEED_COUNT * ${#SENSITIVE[@]})) && return
  local impact=(impact=fast "impact.model=$OUT/encoder" impact.precision=int8)
  absc train model=span data=mams trainer.max_epochs=4 logger=csv "output_dir=$OUT/encoder"
  absc induce data=mams "${impact[@]}"
  for model in "${SENSITIVE[@]}"; do
    train mams/fine-tuned data=mams ${MODELS[$model]} $CONVERGED trees=eisner "${impact[@]}" \
      "seed=$SEEDS"
  done
}

# The most that a tree can add: each aspect is linked to its gold opinion words.
ceiling() {
  for model in "${SENSITIVE[@]}" rgat; do
    train ceiling data=aste_14res,aste_14lap ${MODELS[$model]} $CONVERGED \
      trees=position,gold_opinions "seed=$SEEDS"
  done
}

# The pilot, which is `sizes` and `grid`, picks the model and its size for `arts` and `little`.
# Both kinds of source vote, so that the size favours neither.
sizes() {
  for model in "${ORDER[@]}"; do
    train "sizes/$model" $SEALED ${MODELS[$model]} "model.hidden=$SIZES" trees=position,spacy \
      "trainer.max_epochs=$PILOT_EPOCHS" save_model=false
  done
}

grid() {
  for model in "${ORDER[@]}"; do
    is_whole "mams-validation/$model" && continue
    every_source "mams-validation/$model" "$model" $SEALED "trainer.max_epochs=$PILOT_EPOCHS" \
      save_model=false
  done
}

quality() { absc probe -m logger=csv "output_dir=$OUT/quality" data=pud "trees=$SOURCES"; }

arts() {
  grid
  model=$(choose model mams-validation)
  for corpus in restaurant laptop; do
    is_whole "arts/$corpus" && continue
    every_source "semeval/$corpus" "$model" "data=${corpus}_xml"
    absc evaluate "$OUT/semeval/$corpus" "arts_$corpus" --out "$OUT/arts/$corpus"
  done
}

# Every share is tried on validation data, and only the most promising one on the test set.
little() {
  grid
  model=$(choose model mams-validation)
  every_source little-validation "$model" $SEALED "train_share=$SHARES" $PATIENT save_model=false
  share=$(choose share little-validation)
  every_source little-test "$model" data=mams "train_share=$share" $PATIENT save_model=false
}

# ASGCN at its published size and batch. It needs en_core_web_lg.
published() {
  train asgcn-paper data=restaurant protocol=paper model=asgcn trees=spacy vectors=spacy \
    fit.batch_size=32 seed=0,1,2 save_model=false
}

# Every head of BERT is scored on a quarter of EWT's dev set, and the best one on PUD.
attention() {
  absc probe logger=csv "output_dir=$OUT/attention/ewt" data=ewt data.every=4 trees=attention \
    layers=all
  absc probe -m logger=csv "output_dir=$OUT/attention/pud" data=pud trees=attention \
    $(choose head attention/ewt)
}

# The impact matrix with and without decoding, and that head. Laptop's exact matrices are shipped.
soft() {
  attention
  for model in "${SENSITIVE[@]}"; do
    train soft data=laptop ${MODELS[$model]} $CONVERGED trees=position,eisner,impact_graph \
      "seed=$SEEDS"
    train soft data=laptop ${MODELS[$model]} $CONVERGED trees=attention \
      $(choose head attention/ewt) "seed=$SEEDS"
  done
}

roberta() {
  train encoder-restaurant data=restaurant $ON_ENCODER vectors.model=FacebookAI/roberta-base \
    trees=spacy
}

# So small an encoder needs a higher rate than the default, and then fewer epochs.
minilm() {
  train encoder-mams data=mams $ON_ENCODER model.hidden=64 \
    vectors.model=sentence-transformers/paraphrase-MiniLM-L3-v2 \
    fit.learning_rate=1e-4 trainer.max_epochs=3 seed=0,1,2 "trees=$SOURCES"
}

# Those four, the cheapest first.
extension() { soft; roberta; minilm; }

report() {
  for part in mams mams-validation semeval arts little-validation little-test soft encoder-mams; do
    for baseline in position random; do
      [ ! -d "$OUT/$part" ] || absc report "$OUT/$part" $(compgen -G "$OUT/quality") --slices \
        --baseline $baseline --out "$OUT/report/$part-$baseline" >/dev/null
    done
  done
  [ ! -d "$OUT/ceiling" ] || absc report "$OUT/ceiling" --out "$OUT/report/ceiling" >/dev/null
  echo "The tables and pictures are in $OUT/report."
}

[ $# -gt 0 ] || set -- mams ceiling fine_tuned sizes grid quality arts little published \
  extension report
if [ "$OUT" = $RUNS/study ]; then
  python scripts/pack_results.py unpack $RUNS
  trap 'python scripts/pack_results.py pack $RUNS' EXIT
fi
for stage in "$@"; do "$stage"; done
