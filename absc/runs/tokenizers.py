"""The tokenizers of a job's local encoders, whose files an encoder's fingerprint leaves out."""

import json
from pathlib import Path
from typing import Any

from absc.config.component import Component
from absc.config.encoders import ENCODER_FOLDER, input_location
from trees.errors import InputError
from trees.io.storage import digest, file_sha256

_FILES = (
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "*vocab.*",
    "merges.txt",
    "*.model",
    "bpe.codes",
    "dict.txt",
)


def local_encoders(settings: Component) -> dict[str, Path]:
    """The folder of each encoder on this disk, by the name of the setting that leads to it."""
    folders = {name: input_location(value) for name, value in settings.locations()}
    for name, folder in folders.items():
        is_moved = f"{name.removesuffix('path')}encoder" in folders
        if (folder / "parser.json").is_file() and not is_moved:
            from trees.distill.saved import read_recipe

            folders[name] = Path(read_recipe(folder).encoder)
    return {name: folder for name, folder in folders.items() if (folder / "config.json").is_file()}


def tokenizer_digest(encoder: Path) -> str:
    files = sorted({file for pattern in _FILES for file in encoder.glob(pattern) if file.is_file()})
    return digest([(file.name, file_sha256(file)) for file in files])


def differs_from_copies(encoder: Path, run: Path) -> bool:
    """Whether a finished run keeps tokenizers, and none of them is this encoder's."""
    homes = [run, run / ENCODER_FOLDER, *run.glob("inputs/*/*")]
    copies = [home for home in homes if (home / "config.json").is_file()]
    if not copies or tokenizer_digest(encoder) in map(tokenizer_digest, copies):
        return False
    # A tokenizer that was loaded and saved again has other files, and the same rules.
    return _rules(encoder) not in map(_rules, copies)


def _rules(encoder: Path) -> Any:
    from trees.encoder.checkpoint import Checkpoint

    try:
        tokenizer = Checkpoint(encoder).tokenizer
    except InputError:
        return None
    if not tokenizer.is_fast:
        return tokenizer.get_vocab()
    return json.loads(tokenizer.backend_tokenizer.to_str()) | {"truncation": None, "padding": None}
