"""The examples in the docs, as tests run them."""

import re

from tests import ROOT


def section(page, heading=""):
    return (ROOT / "docs" / page).read_text().partition(heading or "# ")[2]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def files(text):
    """The blocks that follow a file's name, by that name."""
    return dict(re.findall(r"`([\w/]+\.\w+)`:\n\n```\w+\n(.*?)```", text, re.DOTALL))
