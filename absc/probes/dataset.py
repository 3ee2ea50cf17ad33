"""From a `data` setting to the items that a probe scores."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from absc.corpora import downloads
from absc.probes.constituency import Constituency
from absc.probes.dependency import Dependency
from absc.probes.discourse import Discourse
from absc.probes.kind import Findings, Kind, Rules
from absc.probes.opinions import Opinions
from trees.errors import InputError, require_choice, require_integer
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)
_KINDS = (Dependency(), Discourse(), Constituency(), Opinions())
_KIND_OF_FORMAT = {name: kind for kind in _KINDS for name in kind.formats}


@dataclass(frozen=True)
class Treebank:
    kind: Kind
    items: list[Any]
    hashes: dict[str, str]

    def probe(self, provider: Any, rules: Rules) -> Findings:
        return self.kind.probe(self.items, provider, rules)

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
    require_choice("data.format", format, _KIND_OF_FORMAT)
    require_integer("data.every", every, least=1)
    kind = _KIND_OF_FORMAT[format]
    form = kind.formats[format]
    if path is not None:
        location = Path(str(path)).expanduser()
    elif public is not None:
        location = downloads.fetch(public)
    else:
        raise InputError(f"This treebank cannot be downloaded. Set data.path to {form.needs}.")
    if not location.exists():
        raise InputError(f"{location} does not exist. Set data.path to {form.needs}.")

    files = form.files_in(location, section) if form.files_in and location.is_dir() else [location]
    items = [item for file in files for item in form.read(file)]
    items = [item for item in items if longest is None or len(item.words) <= longest]
    if not items:
        length = f" of at most {longest} words" if longest else ""
        raise InputError(f"{location} has no sentence{length}. It should be {form.needs}.")
    if published_size not in (None, len(items)):
        log.warning(
            "%s gives %d sentences and the published set has %d, so their scores do not compare.",
            location.name, len(items), published_size,
        )  # fmt: skip
    hashes = [file_sha256(file) for file in files]
    return Treebank(
        kind, items[::every], {"test": hashes[0] if len(files) == 1 else digest(hashes)}
    )
