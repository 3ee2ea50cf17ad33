"""The examples and the results in the docs, as tests use them."""

import json
import re
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from tests import ROOT


def section(page, heading=None):
    """A page of the manual, or its part from `heading` to the next second-level heading."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    if heading is None:
        return text
    return text[text.index(heading) :].partition("\n## ")[0]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def files(text):
    """The blocks that follow a file's name, by that name."""
    return dict(re.findall(r"`([\w/]+\.\w+)`:\n\n```\w+\n(.*?)```", text, re.DOTALL))


def archived_results():
    """A folder with the content of results/results.zip. Tests share it, and must not change it."""
    return Path(_unpacked_archive().name)


def archived_score(folder, name):
    """A test score of the one run in that folder of the archive."""
    (path,) = (archived_results() / folder).rglob("result.json")
    return json.loads(path.read_text())["scores"][name]


@cache  # This keeps the folder until the process ends.
def _unpacked_archive():
    folder = tempfile.TemporaryDirectory()
    with zipfile.ZipFile(ROOT / "results/results.zip") as archive:
        archive.extractall(folder.name)
    return folder
