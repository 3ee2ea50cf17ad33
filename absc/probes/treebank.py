"""From a `data` setting to the items that a probe scores."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from absc.config.data import TreebankConfig
from absc.corpora import downloads
from absc.probes.base import Probe
from absc.probes.constituency import Constituency, read_brackets, treebank_files
from absc.probes.dependency import Dependency, read_treebank, read_wsj10_u
from absc.probes.discourse import Discourse, read_scidtb, scidtb_files
from absc.probes.opinions import Opinions, read_pairs
from trees.errors import InputError
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)


class _Format(NamedTuple):
    probe: Probe
    read: Callable[[Path], Iterable[Any]]
    needs: str  # Ends the sentence "Set data.path to ...".


_PENN = "the parsed/mrg/wsj folder of the Penn Treebank (LDC99T42, which needs a licence)"
_CONVERTED = "the Penn Treebank, converted to one CoNLL-U file by CoreNLP"
_TRIPLETS = "a file of ASTE triplets, which link each aspect to its opinion words"
_FORMATS = {
    "conllu": _Format(Dependency(), read_treebank, "a CoNLL-U file"),
    "wsj10_u": _Format(Dependency(), read_wsj10_u, _CONVERTED),
    "scidtb": _Format(Discourse(), read_scidtb, "a folder of SciDTB .dep files"),
    "penn": _Format(Constituency(), read_brackets, _PENN),
    "aste": _Format(Opinions(), read_pairs, _TRIPLETS),
}


@dataclass(frozen=True)
class Treebank:
    """Gold items, each of which has `words`, with the probe that scores them."""

    probe: Probe
    items: list[Any]
    hashes: dict[str, str]

    @property
    def texts(self) -> list[tuple[str, ...]]:
        return [item.words for item in self.items]


def load_treebank(data: TreebankConfig) -> Treebank:
    """Read the treebank at `data.path`, or else the `data.public` download."""
    probe, read, needs = _FORMATS[data.format]
    if data.path is not None:
        location = Path(data.path).expanduser()
    elif data.public is not None:
        location = downloads.fetch(data.public)
    else:
        raise InputError(f"This treebank cannot be downloaded. Set data.path to {needs}.")
    if not location.exists():
        raise InputError(f"{location} does not exist. Set data.path to {needs}.")
    files = [location]
    if location.is_dir() and data.format == "penn":
        files = treebank_files(location, data.section)
    elif location.is_dir() and data.format == "scidtb":
        files = scidtb_files(location)

    items = [item for file in files for item in read(file)]
    items = [item for item in items if data.longest is None or len(item.words) <= data.longest]
    if not items:
        length = f" of at most {data.longest} words" if data.longest else ""
        raise InputError(f"{location} has no sentence{length}. It should be {needs}.")
    if data.published_size not in (None, len(items)):
        log.warning(
            "%s gives %d sentences and the published set has %d, so their scores do not compare.",
            location.name, len(items), data.published_size,
        )  # fmt: skip
    hashes = [file_sha256(file) for file in files]
    content = hashes[0] if len(files) == 1 else digest(hashes)
    return Treebank(probe, items[:: data.every], {"test": content})
