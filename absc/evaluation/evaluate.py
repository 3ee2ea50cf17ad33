"""`absc evaluate`: from runs and labelled data to results, and their folders."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from absc.corpora.corpus import overlap_caveats
from absc.data.overlap import SentenceHashes
from absc.document import Document, Example, Opinion
from absc.evaluation.labelled import Labelled, Source
from absc.inference.exported import RUN_RESULT, is_exported, read_hashes
from absc.inference.loading import load, locate_run
from absc.inference.predictor import Predictor
from absc.inference.rows import LONG_CELL
from absc.metrics import Predictions, classification_scores, extraction_counts, ratios
from absc.output.overwriting import record_output, require_writable
from absc.output.tables import write_table
from absc.runs.result import (
    EVALUATION,
    MODEL,
    RESULT,
    STATUS,
    Result,
    find_result,
    find_runs,
    read_result,
)
from trees.errors import InputError
from trees.io.storage import atomic_path, digest, file_sha256

log = logging.getLogger(__name__)

WRONG = "wrong.csv"
_WRONG_COLUMNS = ("line", "text", "aspect", "start", "end", "gold", "predicted", "probability")
_Scored = tuple[Result, list[dict[str, Any]]]  # A result, and the mistakes behind it.


@dataclass(frozen=True)
class Evaluation:
    """A run's scores on labelled data. `scores` and `caveats` are as in `absc.RunResult`.

    Attributes:
        run: the run's folder.
        details: `by_class`, `confusion`, `slices` and `alarms`.
        wrong: the mistakes, the most confident first, or None if an earlier evaluation was kept.
        folder: where the evaluation is saved, if it is.
    """

    run: Path
    scores: dict[str, float]
    caveats: list[str]
    details: dict[str, Any]
    wrong: list[dict[str, Any]] | None
    folder: Path | None


def evaluate(
    run: str | Path | None,
    file: str | Path,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    split: str | None = None,
    labels: Mapping[Any, str | None] | None = None,
    columns: Mapping[str, str | None] | None = None,
    offsets: str | None = None,
    skip_invalid: bool = False,
    device: str = "auto",
    trees: str | Path | None = None,
    trust_provider: bool = False,
    scheme: str | None = None,
) -> Evaluation | list[Evaluation]:
    """Score finished runs on labelled data.

    Args:
        run: a run, as for `load`, or a folder of runs.
        file: labelled examples in any sentiment format, or a corpus such as `arts_laptop`.
        out: the folder for `result.json`, which `report` reads, and for the wrong examples. It
            takes the layout of a folder of runs, and those that it holds already are skipped.
        overwrite: also replace files in `out` that absc did not write.
        split: of a corpus, `test` (the default) or `validation`.
        labels, columns, offsets, skip_invalid: as the `data` settings of these names.
        device, trees, trust_provider: as for `load`.
        scheme: as for `load`. A corpus that the run learnt from is scored with its own by default.

    Returns:
        The evaluation of a run, or a list of them for a folder of runs.
    """
    root, out = locate_run(run), Path(out).expanduser() if out else None
    trees = Path(trees).expanduser() if trees else None
    source = Source(
        file, split, labels, skip_invalid=skip_invalid, columns=columns, offsets=offsets
    )
    jobs = []
    for folder, trained in _trained_runs(root).items():
        data = source.for_run(trained)
        data.require_known(trained.predictions.labels, folder)
        if target := out and out / folder.relative_to(root):
            _require_output(target, [data.path, trees], overwrite)
        jobs.append((folder, trained, data, target))

    given, evaluations = {"trees": file_sha256(trees)} if trees else {}, []
    if scheme:
        given["scheme"] = scheme
    for number, (folder, trained, data, target) in enumerate(jobs, start=1):
        identity = digest(
            [trained.identity, trained.scores, data.fingerprint, source.heading, given]
        )
        result, wrong = find_result(target) if target and (target / WRONG).exists() else None, None
        if folder != root and result and result.identity == identity:
            log.info("%s is already scored, so skipped.", folder)
        else:
            if len(jobs) > 1:
                log.info("Run %d of %d: %s", number, len(jobs), folder)
            model = load(
                folder, device=device, trees=trees, trust_provider=trust_provider, scheme=scheme
            )
            model.scheme = scheme or source.scheme_in(trained)
            result, wrong = _evaluate(folder, model, trained, source, data)
            result.identity, result.inputs = identity, result.inputs | given
            if trees:
                result.row["trees"] += f">{trees.name}"
            if target:
                _write(target, result, wrong)
        evaluations.append(
            Evaluation(folder, result.scores, result.caveats, result.details, wrong, target)
        )
    return evaluations[0] if evaluations[0].run == root else evaluations


def _evaluate(
    folder: Path, model: Predictor, run: Result, source: Source, data: Labelled
) -> _Scored:
    """Score one run, with a caveat for any text that it has seen."""
    is_trained_file = data.file_hash in run.data_hashes.values()
    if source.corpus or (is_trained_file and run.config.get("by_sentence", False) is False):
        model.runtime.keep_whole(data.texts)  # As training parsed them.
    hashes = _sentence_hashes(folder)
    # A published split may repeat a few test sentences in training, which has its own caveat.
    excused = hashes.get("train") if source.corpus else None
    model.runtime.require_unseen(t for t in data.texts if not (excused and excused.overlaps(t)))
    result, wrong = _score(model, data, run)
    result.evaluated = source.heading
    result.caveats += _overlap_caveats(hashes, _scored_texts(model, data), source.split)
    return result, wrong


def _write(target: Path, result: Result, wrong: list[dict[str, Any]]) -> None:
    """An earlier evaluation stays whole until both of the new one's files are."""
    with atomic_path(target / WRONG) as table:
        write_table(table, _WRONG_COLUMNS, _long_texts_once(wrong))
        with atomic_path(target / RESULT) as scores:
            result.write(target, scores.name)
            (target / WRONG).unlink(missing_ok=True)  # It never stands beside another's result.
    record_output(target / RESULT, target / WRONG)


def _trained_runs(root: Path) -> dict[Path, Result]:
    """The runs that can be scored, with their own results. Others are named in a warning."""
    runs, unusable = {}, []
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    if is_exported(root):
        return {root: read_result(root, RUN_RESULT)}
    for folder in [root] if (root / MODEL).is_file() else find_runs(root):
        result = read_result(folder) if (folder / RESULT).is_file() else None
        if result is None:
            unusable.append(f"{folder} has not finished")
        elif result.task == "sentiment" and (folder / MODEL).is_file():
            runs[folder] = result
        elif result.task == "sentiment":
            unusable.append(f"{folder} kept no model")
    if not runs:
        cause = f": {unusable[0]}" if unusable else ""
        raise InputError(f"{root} holds no trained model to score{cause}.")
    for line in unusable:
        log.warning("%s, so it is left out.", line)
    return runs


def _scored_texts(model: Predictor, data: Labelled) -> list[str]:
    """A text with no example counts only for a model that finds aspects."""
    texts = data.texts if model.finds_aspects else (example.text for example in data.examples)
    return list(dict.fromkeys(texts))


def _score(model: Predictor, data: Labelled, run: Result) -> _Scored:
    """The result, which keeps the run's settings and row for a report, and the mistakes."""
    labels, examples, texts = model.labels, data.examples, _scored_texts(model, data)
    stream = (o for _, opinions in model.predict_documents(data.documents) for o in opinions)
    opinions = list(tqdm(stream, "Predicting", len(examples), unit=" examples", delay=1))
    gold, predicted = ([labels.index(str(x.label)) for x in side] for side in (examples, opinions))
    counts = {}
    if data.rewrites:  # Only a target is labelled, so finding the other aspects would cost points.
        counts = data.robustness(np.equal(gold, predicted).tolist())
    elif model.finds_aspects:
        raw = map(Document, texts)
        extracted = {d.text: group for d, group in model.predict_documents(raw, extract=True)}
        counts = extraction_counts(
            [d for d in data.documents if d.sentence], extracted, model.layers
        )
    predictions = Predictions(
        labels=labels,
        gold=gold,
        predicted=predicted,
        sentence=data.sentences,
        rewrite=data.rewrites,
        counts=counts,
    ).with_traits(examples)

    result = run.model_copy(
        update={"task": EVALUATION, "predictions": predictions, "corpora": None}, deep=True
    )
    result.scores = classification_scores(predicted, gold) | ratios(counts)
    result.data_hashes["evaluated"] = data.fingerprint
    result.details = ({"validation": run.validation} if run.validation else {}) | {
        "examples": len(examples),
        "texts": len(texts),
        "by_class": predictions.class_scores(),
        "confusion": predictions.confusion().tolist(),
        "slices": predictions.slice_scores(),
        "alarms": predictions.alarms(),
    }
    for alarm in result.details["alarms"]:
        log.warning("This model %s.", alarm)
    of_its_splits = overlap_caveats(run.details.get("overlap", {}))
    result.caveats = [caveat for caveat in run.caveats if caveat not in of_its_splits]
    for number in np.setdiff1d(predicted, gold):
        result.caveats.append(f"no example is {labels[number]!r}, which counts as 0 in macro-F1")
    if foreign := sum(map(bool, model.reasons_to_skip(texts))):
        share = f"{foreign} of the {len(texts)} texts"
        result.caveats.append(f"{share} are in a language that the run was not trained on")
    return result, _mistakes(examples, opinions)


def _mistakes(examples: Sequence[Example], opinions: list[Opinion]) -> list[dict[str, Any]]:
    """The most confident come first, since wrong labels in the data are likeliest there."""
    pairs = [(e, o) for e, o in zip(examples, opinions, strict=True) if e.label != o.label]
    rows = []
    for example, o in sorted(pairs, key=lambda pair: -max(pair[1].probabilities.values())):
        aspect, probability = example.text[o.start : o.end], round(max(o.probabilities.values()), 4)
        cells = o.line, example.text, aspect, o.start, o.end, example.label, o.label, probability
        rows.append(dict(zip(_WRONG_COLUMNS, cells, strict=True)))
    return rows


def _long_texts_once(rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """As in `absc predict`, or the file would grow with a review's length times its aspects."""
    written = set()
    for row in rows:
        yield row | {"text": None} if row["text"] in written else row
        if len(row["text"]) > LONG_CELL:
            written.add(row["text"])


def _sentence_hashes(folder: Path) -> dict[str, SentenceHashes]:
    """Those of the run's `train` and `dev`. The first releases stored none."""
    if is_exported(folder):
        return read_hashes(folder)
    from absc.runs.saved_model import load_model  # It imports torch, which an export spares.

    return load_model(folder).sentence_hashes


def _overlap_caveats(
    hashes: dict[str, SentenceHashes], texts: list[str], split: str | None
) -> list[str]:
    shared = {name: known.count(texts) for name, known in hashes.items()}
    caveats = [] if hashes else ["the run is too old to show whether it learnt from this text"]
    if shared.get("dev") and split != "validation":
        caveats.append(f"the run's validation set also holds {shared['dev']} of these sentences")
    if shared.get("train"):
        trained_on = "the model was trained on examples that it is scored on here"
        caveats.append(f"{trained_on} (shared sentences: {shared['train']})")
    return caveats


def _require_output(target: Path, inputs: list[Path | None], overwrite: bool) -> None:
    if target.is_file():
        raise InputError(f"The output must be a folder, and {target} is a file.")
    if (target / STATUS).exists() or (target / MODEL).exists():
        raise InputError(f"{target} is a job's folder, not from an evaluation. Choose another.")
    # An evaluation says what it is, even if it was moved or is older than the records of output.
    is_earlier = getattr(find_result(target), "task", None) == EVALUATION
    files = target / RESULT, target / WRONG
    require_writable(*files, inputs=inputs, overwrite=overwrite or is_earlier)
