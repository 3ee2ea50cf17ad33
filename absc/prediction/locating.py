"""A run by its folder, or by its name on the Hugging Face hub."""

import re
from pathlib import Path

from trees.errors import InputError, first_line

_HUB_NAME = re.compile(r"(?P<name>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(@(?P<revision>\S+))?")
_RUN_FILES = ["*.json", "weights.pt", "encoder/*", "inputs/*"]


def locate_run(run: str | Path) -> Path:
    """`OWNER/NAME`, or `OWNER/NAME@REVISION`, is on the hub unless a folder `OWNER` is here."""
    named = _HUB_NAME.fullmatch(run) if isinstance(run, str) else None
    if not named or Path(named["owner"]).exists():
        return Path(run).expanduser()

    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(named["name"], revision=named["revision"], allow_patterns=_RUN_FILES)
        )
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        raise InputError(
            f"{run} is not a folder, and cannot be fetched from the Hugging Face hub: "
            f"{first_line(error)}"
        ) from error
