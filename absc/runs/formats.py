"""Reading this project's own versioned JSON files."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from trees.errors import InputError

FORMAT = 1  # Of result.json, job.json and model.json.


def read_versioned(path: Path, required: Collection[str]) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: it is not valid JSON.") from error
    version = content.get("format") if isinstance(content, dict) else None
    if type(version) is int and version > FORMAT:
        raise InputError(f"{path} has format {version}, from a later absc. Upgrade to read it.")
    if version != FORMAT or not content.keys() >= set(required):
        raise InputError(f"{path} is damaged, or was not written by absc.")
    return content
