"""From a `data` setting to the items that a probe scores."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from absc.corpora import downloads
from absc.probes import penn, treebanks
from trees.errors import InputError, require_choice, require_integer
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)
_TASKS = {
    "conllu": "dependency",
    "wsj10_u": "dependency",
    "scidtb": "discourse",
    "penn": "constituency",
}
_NEEDS = {
    "conllu": "a CoNLL-U file",
    "wsj10_u": "the Penn Treebank, converted to one CoNLL-U file by CoreNLP",
    "scidtb": "a folder of SciDTB .dep files",
    "penn": "the parsed/mrg/wsj folder of the Penn Treebank (LDC99T42, which needs a licence)",
}


@dataclass(frozen=True)
class Treebank:
    task: str
    items: list[Any]  # GoldBrackets for constituency, and GoldTree otherwise.
    hashes: dict[str, str]

    @property
    def texts(self) -> list[tuple[str, ...]]:
        return [item.words for item in self.items]


def load_treebank(
    *,
    format: str,
    path: str | None = None,
    public: str | None = None,
    every: int = 1,
    section: int | None = None,
    longest: int | None = None,
    published_size: int | None = None,
) -> Treebank:
    """Read `path`, or else the `public` download, and keep every k-th item from the first."""
    require_choice("data.format", format, _TASKS)
    require_integer("data.every", every, least=1)
    if path is not None:
        location = Path(str(path)).expanduser()
    elif public is not None:
        location = downloads.fetch(public)
    else:
        raise InputError(f"This treebank cannot be downloaded. Set data.path to {_NEEDS[format]}.")
    if not location.exists():
        raise InputError(f"{location} does not exist. Set data.path to {_NEEDS[format]}.")

    read: Any = treebanks.read_wsj10_u if format == "wsj10_u" else treebanks.read_treebank
    files = [location]
    if format == "penn":
        read = penn.read_brackets
        files = penn.treebank_files(location, section) if location.is_dir() else files
    elif format == "scidtb":
        read = treebanks.read_scidtb
        files = treebanks.scidtb_files(location) if location.is_dir() else files
    items = [item for file in files for item in read(file)]
    items = [item for item in items if longest is None or len(item.words) <= longest]
    if not items:
        length = f" of at most {longest} words" if longest else ""
        raise InputError(f"{location} has no sentence{length}. It should be {_NEEDS[format]}.")
    if published_size not in (None, len(items)):
        log.warning(
            "%s gives %d sentences and the published set has %d, so their scores do not compare.",
            location.name, len(items), published_size,
        )  # fmt: skip
    hashes = [file_sha256(file) for file in files]
    return Treebank(
        _TASKS[format], items[::every], {"test": hashes[0] if len(files) == 1 else digest(hashes)}
    )
