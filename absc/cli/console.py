"""Messages go to standard error as plain lines, so standard output holds only results."""

import logging
import sys

from absc.output.escaping import terminal


class Abort(BaseException):
    """Carries its cause past Hydra, which adds a preamble to errors, or only warns of them."""


class _PlainHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        print(prefix + terminal(record.getMessage()), file=sys.stderr)


def show_messages() -> None:
    for name in ("absc", "trees"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [_PlainHandler()], False
        logger.setLevel(logging.INFO)
