"""The `absc` command. Heavy libraries load only inside the command that needs them."""

import argparse
import io
import logging
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from absc.cli.console import show_messages
from trees.errors import InputError

log = logging.getLogger(__name__)
_HYDRA_COMMANDS = {
    "train": "train a classifier, and score it on the test set",
    "probe": "score a tree source on a treebank",
    "induce": "fill the impact cache, and write trees",
}


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    show_messages()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Results are UTF-8 in any locale.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        is_hydra = bool(arguments) and arguments[0] in _HYDRA_COMMANDS
        if is_hydra and arguments[1:] in (["--help"], ["-h"]):
            from absc.cli.hydra_help import print_help

            print_help(arguments[0])
        elif is_hydra:
            from absc.cli.hydra_app import launch

            launch(arguments[0], arguments[1:])
        else:
            options = _parser().parse_args(arguments)
            import_module(f"absc.cli.{options.command}").run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # As in `absc inspect FILE | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except (InputError, OSError) as error:
        if os.environ.get("ABSC_DEBUG"):
            raise
        log.error("%s", error)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        log.error("Interrupted. The same command continues where this one stopped.")
        raise SystemExit(128 + signal.SIGINT) from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="absc", description="Aspect-based sentiment classification with interchangeable trees."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in _HYDRA_COMMANDS.items():
        commands.add_parser(name, help=f"{purpose} (Hydra overrides, -m)")
    skip_help = "skip and count unusable examples"

    report = commands.add_parser("report", help="make tables from the results under a folder")
    report.add_argument("folder", type=Path)
    report.add_argument("--baseline", metavar="ROW", help="the row to compare with (position)")
    report.add_argument("--format", choices=["text", "markdown", "latex", "csv"], default="text")
    report.add_argument("--plot", type=Path, metavar="PICTURE", help="also draw the tables")
    report.add_argument("--out", type=Path, metavar="FOLDER", help="also write every format here")

    predict = commands.add_parser("predict", help="label a file or a text with a trained run")
    predict.add_argument("run", type=Path, help="a training run's folder")
    predict.add_argument("file", type=Path, nargs="?", help="examples in any sentiment format")
    predict.add_argument("--text", help="one text, in place of a file")
    predict.add_argument("--aspect", help="the aspect's words in that text")
    predict.add_argument("--start", type=int, help="the aspect's first character, from 0")
    predict.add_argument("--ordinal", type=int, help="which occurrence of the aspect, from 0")
    predict.add_argument("--draw", type=Path, metavar="PICTURE", help="draw its tree and weights")
    predict.add_argument(
        "--out", type=Path, help="write a .csv or .jsonl file in place of printing"
    )
    predict.add_argument("--skip-invalid", action="store_true", help=skip_help)
    predict.add_argument("--trees", type=Path, metavar="CONLLU", help="trees for the new text")
    predict.add_argument("--trust-provider", action="store_true", help="import an outside provider")
    predict.add_argument("--device", default="auto")

    show = commands.add_parser("show", help="draw a sentence's impact map and induced tree")
    show.add_argument("text")
    show.add_argument("--out", type=Path, default=Path("map.png"), help=".png, .svg or .pdf")
    show.add_argument(
        "--model", default="google-bert/bert-base-uncased", help="name, folder or run"
    )
    show.add_argument("--method", choices=["exact", "fast"], default="exact")
    show.add_argument("--metric", choices=["dist", "prob"], default="dist")
    show.add_argument("--layer", type=int, default=-1)
    show.add_argument("--decoder", choices=["eisner", "cle"], default="eisner")
    show.add_argument("--root", default="most_affected", help="or most_influential, or free")
    show.add_argument("--device", default="auto")

    inspect = commands.add_parser("inspect", help="show how a sentiment file is read")
    inspect.add_argument("file", type=Path)
    inspect.add_argument(
        "--labels", metavar="MAPPING", help="as in 0=negative,1=neutral,2=positive"
    )
    inspect.add_argument("--skip-invalid", action="store_true", help=skip_help)
    return parser
