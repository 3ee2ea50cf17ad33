"""`absc.analyze`: the one way from reviews to opinions, counts and a report."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from datetime import date
from inspect import signature
from pathlib import Path
from typing import Any, TextIO

from absc.analysis.outputs import Outputs
from absc.analysis.predicting import Predictions, predicting
from absc.analysis.result import Analysis
from absc.analysis.sentiments import require_sentiments
from absc.analysis.summary import Summarizer
from absc.data.columns import ColumnMap
from absc.data.formats.frames import Records, as_records
from absc.data.reading import SentimentFile, read_opinions
from absc.inference.loading import load
from absc.inference.predictor import Predictor
from absc.inference.progress import keeping_progress, progress_folder
from absc.inference.rows import RowLayout
from absc.install import naming_the_install
from absc.output.tables import SUFFIXES
from trees.errors import InputError, require_choice
from trees.io.storage import digest


@naming_the_install()
def analyze(
    reviews: Any,
    *,
    text: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    over: str | None = None,
    rating: str | bool | None = None,
    topics: str | Path | Mapping[str, Any] | None = None,
    model: str | Path | Predictor | None = None,
    out: str | Path | TextIO | None = None,
    counts: str | Path | None = None,
    report: str | Path | None = None,
    save_themes: str | Path | None = None,
    overwrite: bool = False,
    dates: str | None = None,
    as_of: str | date | None = None,
    labelled: bool | None = None,
    skip_invalid: bool = False,
    columns: ColumnMap | None = None,
    offsets: str | None = None,
    explain: bool = False,
    **loading: Any,
) -> Analysis:
    """Find the opinions in reviews, and count them by theme, topic, group and time.

    Args:
        reviews: a path, a list of texts or a pandas table. Several tables of opinions may be
            given as a list of paths.
        text: the column or columns of the reviews, if absc is not to choose them.
        by: the column or columns whose groups are compared.
        over: the column of dates, perhaps with a unit, as in `date:month`. A date or a
            version in the unit's place compares before and after.
        rating: the column of ratings. By default it is one that plainly is, and with False none.
        topics: your topics, each with example words, or a YAML file of them or of saved themes.
        model: a loaded model, or a run as for `absc.load`. The default is the ready model.
        out, counts, report: the files of the opinions, the counts and the page. With any of them,
            an interrupted call continues where it stopped. `out` may also be an open text stream.
        save_themes: the YAML file for the topics and themes that are found.
        overwrite: also replace files that absc did not write.
        dates, as_of, skip_invalid, columns, offsets, explain: as the options of `absc predict`.
        labelled: the reviews have their opinions already, so no model is needed. By default, that
            holds for a table that absc wrote.
        loading: the other arguments of `absc.load`, such as `any_language`.

    Returns:
        The analysis, with its `opinions`, its `counts` and `write_report`.
    """
    for name in loading:
        require_choice("A further argument", name, list(signature(load).parameters)[1:])
    if loading and isinstance(model, Predictor):
        raise InputError(f"The model is loaded already, so give {', '.join(loading)} to absc.load.")
    files = _files(reviews)
    given: Sequence[Path | Records] = files or [as_records(reviews)]
    named = (topics, model, loading.get("trees"))
    inputs = [*files, *(Path(name) for name in named if isinstance(name, str | Path))]
    if labelled is None:
        labelled = not (text or columns or model) and (len(given) > 1 or _is_predicted(given[0]))
    has_topics = bool(labelled or topics or by or over or rating)
    outputs = Outputs.of(out, counts, report, has_topics, overwrite, save_themes)
    outputs.check(inputs)
    summarizer = Summarizer(
        topics, [by] if isinstance(by, str) else by or (), over, rating, dates, as_of
    )
    if labelled:
        analysis = Analysis([read_opinions(g, skip_invalid) for g in given], summarizer, inputs)
        analysis.summary  # noqa: B018  A bad row is an error now, and not at some later use.
        analysis.write(outputs)
        return analysis
    if len(given) > 1:
        raise InputError("Reviews are predicted one file at a time. Their tables can be joined.")

    # All that can be wrong with the file is found before the model is loaded.
    folder = progress_folder(outputs.paths[0]) if outputs.paths else None
    columns = {**(columns or {}), **({"text": text} if text else {})}
    file = SentimentFile(given[0], skip_invalid, columns, offsets)
    layout = RowLayout(file, not file.names_aspects, explain, summarizer.checking)
    predictor = model if isinstance(model, Predictor) else load(model, **loading)
    if outputs.is_summed_up:
        require_sentiments(predictor.labels)
    settings = [columns, skip_invalid, offsets, explain, loading.get("device")]
    with (
        keeping_progress(folder, digest([predictor.identity(), file.identity(), settings]))
        if folder
        else nullcontext()
    ) as progress:
        results = predicting(predictor, file, layout, progress)
        predictions = Predictions(results, layout, predictor, file.read_log)
        if not outputs.stream:  # A stream takes each row as soon as it is there.
            predictions.finish()
        analysis = Analysis([predictions], summarizer, inputs)
        analysis.write(outputs)
    return analysis


def _files(reviews: object) -> list[Path]:
    """The paths that `reviews` is or lists. Listed strings are texts, unless all name tables."""
    if isinstance(reviews, str) and ("\n" in reviews or len(reviews) > 255):
        raise InputError("A string is taken for a path. Give texts as a list.")
    if isinstance(reviews, str | os.PathLike):
        return [Path(reviews).expanduser()]
    items = reviews if isinstance(reviews, list | tuple) else []
    are_files = all(
        isinstance(item, os.PathLike) or (isinstance(item, str) and item.lower().endswith(SUFFIXES))
        for item in items
    )
    return [Path(item).expanduser() for item in items] if are_files else []


def _is_predicted(reviews: Path | Records) -> bool:
    with suppress(InputError):
        return bool(read_opinions(reviews).predicted)
    return False
