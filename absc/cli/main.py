"""The `absc` command. Heavy libraries load only inside the command that needs them."""

import argparse
import gc
import io
import logging
import os
import signal
import sys
from importlib import import_module

import absc
from absc.cli.console import show_messages
from absc.install import NotInstalled, naming_the_install
from trees.errors import InputError

log = logging.getLogger(__name__)

_HYDRA_COMMANDS = {
    "train": "train a classifier, and score it on the test set",
    "probe": "score a tree source on a treebank",
    "induce": "fill the impact cache, and write trees",
    "distill": "train a small, fast parser on another source's trees",
    "adapt": "continue an encoder's pre-training on the text of a domain",
}
_PLAIN_COMMANDS = {
    "evaluate": "score trained runs on a labelled file or a corpus",
    "report": "make tables from the results under a folder",
    "compare": "show the test examples that one run fixed and broke, against another",
    "predict": "label a file or a text with the ready model or a trained run",
    "summarize": "sum predicted opinions up by topic, group and time",
    "sample": "save a sample of reviews to try these on",
    "export": "save a span run as a small, fast model that needs no torch",
    "show": "draw a sentence's impact map and tree, or the evidence for its labels",
    "inspect": "show how a sentiment file is read",
}


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    show_messages()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Results are UTF-8 in any locale.
        sys.stdout.reconfigure(encoding="utf-8")
    # As an exception, SIGTERM lets a launcher stop its workers, and writers drop their scratch.
    on_sigterm = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # Imports and summaries make millions of objects that never die.
    try:
        _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # As in `absc inspect FILE | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except (InputError, OSError, NotInstalled) as error:
        if os.environ.get("ABSC_DEBUG"):
            raise
        if isinstance(error, OSError) and error.filename and error.strerror:
            log.error("%s: %s.", error.filename, error.strerror)
        else:
            log.error("%s", error)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        log.error("Interrupted. %s", _after_interruption(arguments))
        raise SystemExit(128 + signal.SIGINT) from None
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)
        gc.set_threshold(*thresholds)


@naming_the_install()
def _run(arguments: list[str]) -> None:
    is_hydra = bool(arguments) and arguments[0] in _HYDRA_COMMANDS
    if is_hydra and arguments[1:] in (["--help"], ["-h"]):
        from absc.cli.hydra_app import print_help

        print_help(arguments[0])
    elif is_hydra:
        from absc.cli.hydra_app import launch

        launch(arguments[0], arguments[1:])
    else:
        options = _parser(arguments[:1]).parse_args(arguments)
        import_module(f"absc.cli.{options.command}").run(options)


def _after_interruption(arguments: list[str]) -> str:
    """What running the same command again will do."""
    command = arguments[0] if arguments else None
    has_out = any(argument.partition("=")[0] == "--out" for argument in arguments)
    if "rerun=true" in map(str.lower, arguments):
        return "Without rerun=true, the same command keeps the work that was saved."
    if command in ("train", "adapt", "distill") or command == "predict":
        return "The same command continues from the last work that was saved."
    if command in ("probe", "induce"):
        return "The same command starts again, and reuses what is in the cache."
    if command == "evaluate" and has_out:
        return "The same command starts again. Of a folder of runs, it skips those that are scored."
    return "The same command starts again."


def _parser(chosen: list[str]) -> argparse.ArgumentParser:
    """Only the `chosen` command's module is imported, for its arguments."""
    parser = argparse.ArgumentParser(
        prog="absc", description="Aspect-based sentiment classification with interchangeable trees."
    )
    parser.add_argument("--version", action="version", version=f"absc {absc.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in _HYDRA_COMMANDS.items():
        commands.add_parser(name, help=f"{purpose} (Hydra overrides, -m)")
    for name, purpose in _PLAIN_COMMANDS.items():
        command = commands.add_parser(name, help=purpose)
        if name in chosen:
            import_module(f"absc.cli.{name}").add_arguments(command)
    return parser
