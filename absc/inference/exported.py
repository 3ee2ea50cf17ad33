"""An exported model's folder. Reading it needs no torch."""

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from absc import paths
from absc.data.overlap import SentenceHashes
from absc.scheme import Scheme
from trees.errors import InputError
from trees.io.storage import digest, reading, write_json

FORMAT = 2  # Version 1 has no checksum of export.json itself.
READY = (paths.BUNDLED / "ready").resolve()
EXPORT, RUN_RESULT, HASHES, TOKENIZER = "export.json", "run.json", "sentences.npz", "tokenizer.json"
ENCODER, TAGGER, CLASSIFIER, LINKER = (
    f"{name}.onnx" for name in ("encoder", "tagger", "classifier", "linker")
)
FILES = EXPORT, RUN_RESULT, HASHES, TOKENIZER, ENCODER, TAGGER, CLASSIFIER, LINKER


class Agreement(BaseModel):
    """How closely an exported model follows its run.

    Attributes:
        on, texts: the name of the file that both read, and how many of its texts.
        opinions, exported_opinions: how many the run found, and how many the export did.
        same_opinions: those that both found, alike in aspect, label, opinion words and category.
        aspects, same_labels: the aspects that both were given, and those that they labelled alike.
    """

    on: str
    texts: int
    opinions: int
    exported_opinions: int
    same_opinions: int
    aspects: int
    same_labels: int

    def describe(self) -> str:
        """The agreement in two sentences."""
        return (
            f"On {self.texts} texts of {self.on}, the export gives "
            f"{_share(self.same_opinions, self.opinions)} of the run's opinions exactly, and "
            f"{self.exported_opinions - self.same_opinions} others. Given the aspects, it gives "
            f"{_share(self.same_labels, self.aspects)} of the run's labels."
        )


class ExportedModel(BaseModel):
    """What export.json holds.

    Attributes:
        scheme: the one annotation scheme whose heads were kept.
        languages: as in the run.
        before, after: the ids of the special tokens around a passage.
        unknown, mask: the ids of those two subwords.
        room: the most subwords in a passage.
        checksums: the SHA-256 of each file that is not text.
    """

    format: int = FORMAT
    labels: list[str]
    scheme: Scheme
    languages: list[str] | None
    before: list[int]
    after: list[int]
    unknown: int
    mask: int
    room: int
    checksums: dict[str, str]
    agreement: Agreement | None = None

    def read(self, folder: Path, name: str) -> bytes:
        """The content of one of its files, which must be as it was written."""
        if not (folder / name).is_file():
            raise InputError(f"{folder} is incomplete: it lacks {name}.")
        content = (folder / name).read_bytes()
        if checksum(content) != self.checksums.get(name):
            raise _changed(folder / name)
        return content

    def parts(self, folder: Path) -> dict[str, bytes]:
        """The content of each file that prediction needs."""
        linker = [LINKER] if self.scheme.layers else []
        return {n: self.read(folder, n) for n in (TOKENIZER, ENCODER, TAGGER, CLASSIFIER, *linker)}


def is_exported(folder: Path) -> bool:
    """Whether `absc export` wrote this folder."""
    return (folder / EXPORT).is_file()


def checksum(content: bytes) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def read_export(folder: Path) -> ExportedModel:
    """Read a folder's export.json."""
    with reading(folder / EXPORT, FORMAT) as content:
        stored = content.pop("checksum", None)
        if (stored or content["format"] != 1) and stored != digest(content):
            raise _changed(folder / EXPORT)
        return ExportedModel.model_validate(content)


def write_export(folder: Path, model: ExportedModel) -> None:
    """Write a folder's export.json, with a checksum of all that it holds."""
    content = model.model_dump(mode="json") | {"format": FORMAT}
    write_json(folder / EXPORT, content | {"checksum": digest(content)})


def pack_hashes(splits: Mapping[str, SentenceHashes]) -> bytes:
    """The file of each split's hashes, at eight bytes for each."""
    arrays = {
        f"{split}.{kind}": np.array(sorted(int(key, 16) for key in keys), dtype=np.uint64)
        for split, hashes in splits.items()
        for kind, keys in hashes
    }
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def read_hashes(folder: Path) -> dict[str, SentenceHashes]:
    """The hashes of the `train` and `dev` sentences of the run that was exported."""
    splits: dict[str, dict[str, frozenset[str]]] = {}
    for name, numbers in np.load(io.BytesIO(read_export(folder).read(folder, HASHES))).items():
        split, kind = name.split(".")
        splits.setdefault(split, {})[kind] = frozenset(f"{n:016x}" for n in numbers.tolist())
    return {split: SentenceHashes(**kinds) for split, kinds in splits.items()}


def _changed(path: Path) -> InputError:
    return InputError(f"{path} is damaged: it has changed since it was exported.")


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "0 of 0"
