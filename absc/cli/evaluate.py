"""`absc evaluate`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import absc
from absc.cli.options import (
    add_file_options,
    add_model_options,
    add_overwrite_option,
    file_options,
    mapping,
    model_options,
)
from absc.comparison.report import compare_runs
from absc.metrics import BREAKDOWN_NAMES, SLICE_NAMES, describe
from absc.output.escaping import terminal
from absc.output.tables import text_table

log = logging.getLogger(__name__)
_SHOWN_MISTAKES, _SHOWN_CHARACTERS = 5, 80


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", help="a training run's folder, a folder of runs, or a name on the Hugging Face hub")
    add("file", help="labelled examples in any sentiment format, or a corpus such as arts_laptop")
    add("--split", choices=["test", "validation"], help="which split of the corpus (test)")
    add("--out", type=Path, metavar="DIR", help="write result.json and wrong.csv for each run")
    add("--labels", metavar="MAPPING", help="as in 0=negative,1=positive (as in training)")
    add_file_options(parser)
    add_model_options(parser)
    add_overwrite_option(parser)


def run(options: Namespace) -> None:
    scored = absc.evaluate(
        options.run,
        options.file,
        out=options.out,
        overwrite=options.overwrite,
        split=options.split,
        labels=mapping("--labels", options.labels),
        **file_options(options),
        **model_options(options),
    )
    if not isinstance(scored, list):
        print("\n\n".join("\n".join(map(terminal, block)) for block in _blocks(scored)))
    elif options.out:
        print(compare_runs(each.folder for each in scored if each.folder), end="")
    else:
        print("\n".join(terminal(f"{each.run}: {_headline(each)}") for each in scored))
    if options.out:
        log.info("Saved in %s", options.out)


def _headline(evaluation: absc.Evaluation) -> str:
    return describe(evaluation.scores) + "".join(f" ({caveat})" for caveat in evaluation.caveats)


def _blocks(evaluation: absc.Evaluation) -> list[list[str]]:
    details, labels = evaluation.details, list(evaluation.details["by_class"])
    by_class = [["Class", "Examples", "Precision", "Recall", "F1"]]
    for label, scores in details["by_class"].items():
        by_class.append([label, *_cells(scores, "precision", "recall", "f1")])
    confusion = [["Gold \\ predicted", *labels]]
    for label, row in zip(labels, details["confusion"], strict=True):
        confusion.append([label, *map(str, row)])
    by_slice = [["Slice", "Examples", "Accuracy", "Macro-F1"]]
    for name, scores in details["slices"].items():
        by_slice.append([SLICE_NAMES[name], *_cells(scores, "accuracy", "macro_f1")])
    blocks = [
        [f"{details['examples']} examples in {details['texts']} texts: {_headline(evaluation)}"],
        *map(text_table, (by_class, confusion, by_slice)),
    ]
    if breakdown := [name for name in BREAKDOWN_NAMES if name in evaluation.scores]:
        rows = [[BREAKDOWN_NAMES[n], f"{100 * evaluation.scores[n]:.1f}"] for n in breakdown]
        blocks.append(text_table([["Score", "Value"], *rows]))
    if evaluation.wrong:
        table = first_rows(evaluation.wrong, ["line", "aspect", "gold", "predicted", "text"])
        blocks.append([f"{len(evaluation.wrong)} wrong, the most confident first:", *table])
    return blocks


def first_rows(rows: list[dict[str, object]], names: list[str]) -> list[str]:
    """The lines of a short table of some examples, in those columns."""
    cells = [[_brief(row[name]) for name in names] for row in rows[:_SHOWN_MISTAKES]]
    return text_table([list(map(str.capitalize, names)), *cells])


def _cells(scores: dict[str, float], *names: str) -> list[str]:
    return [str(scores["examples"]), *(f"{100 * scores[name]:.1f}" for name in names)]


def _brief(cell: object) -> str:
    text = str(cell)
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
