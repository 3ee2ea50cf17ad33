"""`absc evaluate`: from runs and labelled data to results, and their folders."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from absc.corpora.overlap import overlap_caveats
from absc.evaluation.labelled import Labelled, Source
from absc.evaluation.scoring import score
from absc.output.paths import record_output, require_writable
from absc.output.tables import write_table
from absc.prediction.predictor import Prediction, Predictor
from absc.runs.finding import find_runs
from absc.runs.folder import RESULT, STATUS
from absc.runs.result import EVALUATION, Outcome, Result, read_result
from absc.runs.saved_model import MODEL
from trees.errors import InputError
from trees.io.storage import digest, file_sha256, write_json

log = logging.getLogger(__name__)
WRONG = "wrong.csv"
_WRONG_COLUMNS = ("line", "text", "aspect", "start", "end", "gold", "predicted", "probability")


class Scored(NamedTuple):
    """`wrong` is None if an earlier evaluation was kept, and `out` if nothing was written."""

    run: Path
    result: Result
    wrong: list[dict[str, object]] | None
    out: Path | None


def trained_runs(root: Path) -> dict[Path, Result]:
    """The runs that can be scored, with their own results. Others are named in a warning."""
    runs, unusable = {}, []
    for folder in [root] if (root / MODEL).is_file() else find_runs(root):
        result = read_result(folder / RESULT) if (folder / RESULT).is_file() else None
        if result is None:
            unusable.append(f"{folder} has not finished")
        elif result["task"] == "sentiment" and (folder / MODEL).is_file():
            runs[folder] = result
        elif result["task"] == "sentiment":
            unusable.append(f"{folder} kept no model")
    if not runs:
        cause = f": {unusable[0]}" if unusable else ""
        raise InputError(f"{root} holds no trained model to score{cause}.")
    for line in unusable:
        log.warning("%s, so it is left out.", line)
    return runs


def evaluate_runs(
    root: Path,
    source: Source,
    out: Path | None,
    load: Callable[[Path], Predictor],
    trees: Path | None,
    *,
    overwrite: bool = False,
) -> list[Scored]:
    """Every run is checked before any is scored. `out` takes the layout of `root`.

    Of a folder of runs, those that `out` holds already are skipped. With `overwrite`, files in
    `out` that are not an earlier evaluation's are replaced too, but never a run's or an input.
    """
    jobs = []
    for folder, run in trained_runs(root).items():
        data = source.for_run(run)
        data.require_known(run["predictions"]["labels"], folder)
        target = out and out / folder.relative_to(root)
        if target:
            _require_output(target, [data.path, trees], overwrite)
        jobs.append((folder, run, data, target))

    given = {"trees": file_sha256(trees)} if trees else {}
    done = []
    for number, (folder, run, data, target) in enumerate(jobs, start=1):
        identity = digest([run, data.fingerprint, source.heading, given])
        if folder != root and target and (result := _finished(target, identity)):
            log.info("%s is already scored, so skipped.", folder)
            done.append(Scored(folder, result, None, target))
            continue
        if len(jobs) > 1:
            log.info("Run %d of %d: %s", number, len(jobs), folder)
        model = load(folder)
        if source.is_named or _was_parsed_whole(data, run):
            model._pipeline.keep_whole(data.texts)
        outcome, predictions = score(model, data)
        result = _result(folder, run, outcome, data, source) | {"identity": identity}
        if trees:
            result["inputs"] = run["inputs"] | given
            result["row"] = run["row"] | {"trees": f"{run['row']['trees']}>{trees.name}"}
        for alarm in outcome.details["alarms"]:
            log.warning("This model %s.", alarm)
        wrong = _wrong(data, predictions)
        if target:
            (target / WRONG).unlink(missing_ok=True)  # It never stands beside another's result.
            write_json(target / RESULT, result)
            write_table(target / WRONG, _WRONG_COLUMNS, wrong)
            record_output(target / RESULT, target / WRONG)
        done.append(Scored(folder, result, wrong, target))
    return done


def _was_parsed_whole(data: Labelled, run: Result) -> bool:
    """Whether this is a file of the run's own, which it did not split into sentences."""
    is_whole = run["config"].get("by_sentence", False) is False
    return is_whole and file_sha256(data.path) in run["data_hashes"].values()


def _overlap_caveats(folder: Path, run: Result, data: Labelled, source: Source) -> list[str]:
    trained_on = "the model was trained on examples that it is scored on here"
    counts = data.overlap(folder, run)
    caveats = []
    if counts and counts["dev"] and source.split != "validation":
        caveats.append(f"the run's validation set also holds {counts['dev']} of these sentences")
    if counts and counts["train"]:
        caveats.append(f"{trained_on} (shared sentences: {counts['train']})")
    elif "overlap" not in run["details"] and data.was_trained_on(run):
        caveats.append(trained_on)
    return caveats


def _result(folder: Path, run: Result, outcome: Outcome, data: Labelled, source: Source) -> Result:
    """It keeps the run's settings and row, so that a report can name and group it."""
    of_its_splits = overlap_caveats(run["details"].get("overlap", {}))
    caveats = [caveat for caveat in run["caveats"] if caveat not in of_its_splits]
    caveats += [*outcome.caveats, *_overlap_caveats(folder, run, data, source)]
    kept = {name: run["details"][name] for name in ("validation",) if name in run["details"]}
    return {
        **run,
        "task": outcome.task,
        "evaluated": source.heading,
        "scores": outcome.scores,
        "caveats": caveats,
        "details": kept | outcome.details,
        "data_hashes": run["data_hashes"] | {"evaluated": data.fingerprint},
        "predictions": outcome.predictions,
    }


def _wrong(data: Labelled, predictions: list[Prediction]) -> list[dict[str, object]]:
    """The surest mistakes come first, since wrong labels in the data are likeliest there."""
    pairs = [(e, p) for e, p in zip(data.examples, predictions, strict=True) if e.label != p.label]
    pairs.sort(key=lambda pair: -max(pair[1].probabilities.values()))
    rows = (
        (e.line, e.text, e.text[slice(*e.offsets)], *e.offsets, e.label, p.label,
         round(p.probabilities[p.label], 4))
        for e, p in pairs
    )  # fmt: skip
    return [dict(zip(_WRONG_COLUMNS, row, strict=True)) for row in rows]


def _require_output(target: Path, inputs: list[Path | None], overwrite: bool) -> None:
    if target.is_file():
        raise InputError(f"The output must be a folder, and {target} is a file.")
    if (target / STATUS).exists() or (target / MODEL).exists():
        raise InputError(f"{target} is a job's folder, not from an evaluation. Choose another.")
    # An evaluation says what it is, even if it was moved or is older than the records of output.
    is_earlier = _earlier(target) is not None
    files = target / RESULT, target / WRONG
    require_writable(*files, inputs=inputs, overwrite=overwrite or is_earlier)


def _earlier(target: Path) -> Result | None:
    with suppress(InputError, FileNotFoundError):
        if (result := read_result(target / RESULT))["task"] == EVALUATION:
            return result
    return None


def _finished(target: Path, identity: str) -> Result | None:
    result = _earlier(target)
    return (
        result if result and result["identity"] == identity and (target / WRONG).exists() else None
    )
