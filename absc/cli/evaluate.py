"""`absc evaluate`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import absc
from absc.cli.file_options import add_file_options, mapping
from absc.output.escaping import terminal
from absc.output.grids import aligned
from absc.output.scores import describe
from absc.reports.report import summarise
from absc.runs.slices import SLICE_NAMES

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
    add("--trees", type=Path, metavar="CONLLU", help="trees for this text")
    add("--trust-provider", action="store_true", help="import an outside provider or model")
    add("--device", default="auto")


def run(options: Namespace) -> None:
    found = absc.evaluate(
        options.run,
        options.file,
        out=options.out,
        split=options.split,
        labels=mapping("--labels", options.labels) if options.labels else None,
        columns=mapping("--columns", ",".join(options.columns)) if options.columns else None,
        skip_invalid=options.skip_invalid,
        device=options.device,
        trees=options.trees,
        trust_provider=options.trust_provider,
    )
    if not isinstance(found, list):
        print("\n\n".join("\n".join(map(terminal, block)) for block in _blocks(found)))
    elif options.out:
        print(summarise(own.folder for own in found if own.folder), end="")
    else:
        print("\n".join(terminal(f"{own.run}: {_headline(own)}") for own in found))
    if options.out:
        log.info("Saved in %s", options.out)


def _headline(found: absc.Evaluation) -> str:
    return describe(found.scores) + "".join(f" ({caveat})" for caveat in found.caveats)


def _blocks(found: absc.Evaluation) -> list[list[str]]:
    details, labels = found.details, list(found.details["by_class"])
    by_class = [["Class", "Examples", "Precision", "Recall", "F1"]]
    for label, own in details["by_class"].items():
        by_class.append([label, *_cells(own, "precision", "recall", "f1")])
    confusion = [["Gold \\ predicted", *labels]]
    for label, row in zip(labels, details["confusion"], strict=True):
        confusion.append([label, *map(str, row)])
    by_slice = [["Slice", "Examples", "Accuracy", "Macro-F1"]]
    for name, own in details["slices"].items():
        by_slice.append([SLICE_NAMES[name], *_cells(own, "accuracy", "macro_f1")])
    blocks = [
        [f"{details['examples']} examples: {_headline(found)}"],
        *map(aligned, (by_class, confusion, by_slice)),
    ]
    if found.wrong:
        names = ["line", "aspect", "gold", "predicted", "text"]
        rows = [[_brief(row[name]) for name in names] for row in found.wrong[:_SHOWN_MISTAKES]]
        title = f"{len(found.wrong)} wrong, the surest first:"
        blocks.append([title, *aligned([list(map(str.capitalize, names)), *rows])])
    return blocks


def _cells(scores: dict[str, float], *names: str) -> list[str]:
    return [str(scores["examples"]), *(f"{100 * scores[name]:.1f}" for name in names)]


def _brief(cell: object) -> str:
    text = str(cell)
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
