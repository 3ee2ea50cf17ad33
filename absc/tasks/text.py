"""Unlabelled text to learn from, with none of the sentences that will be scored."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from absc.config.data import CorpusSettings
from absc.corpora.corpus import load_corpus, locate_file
from absc.corpora.document import Document
from absc.corpora.reading import SentimentFile
from absc.corpora.words import sentence_spans
from trees.errors import InputError
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingText:
    documents: list[tuple[str, ...]]  # Each as its sentences.
    hashes: dict[str, str]


def training_text(data: CorpusSettings) -> TrainingText:
    """The training file's text. Of a labelled corpus, only what `absc train` would train on."""
    names = {"train": data.train, "dev": data.dev, "test": data.test}
    files = {
        split: SentimentFile(locate_file(data.source, name), data.skip_invalid, data.columns)
        for split, name in names.items()
        if name is not None
    }
    if any(aspect.label for row in files["train"].documents() for aspect in row.aspects):
        splits = load_corpus("heldout", **data.model_dump()).documents
    else:
        splits = {split: list(file.documents()) for split, file in files.items()}

    scored = [*splits.get("dev", []), *splits.get("test", [])]
    withheld = {_key(sentence) for sentences in _sentences(scored) for sentence in sentences}
    read = _sentences(splits["train"])
    kept = [tuple(s for s in sentences if _key(s) not in withheld) for sentences in read]
    if left_out := sum(map(len, read)) - sum(map(len, kept)):
        log.info("Left out %d sentences that validation or test data also has.", left_out)
    if not (documents := [sentences for sentences in kept if sentences]):
        raise InputError(f"{files['train'].path} has no text to learn from.")
    hashes = {split: file_sha256(file.path) for split, file in files.items()}
    return TrainingText(documents, {**hashes, "text": digest(documents)})


def _sentences(documents: Iterable[Document]) -> list[tuple[str, ...]]:
    texts = dict.fromkeys(document.text for document in documents)
    return [tuple(text[slice(*span)] for span in sentence_spans(text)) for text in texts]


def _key(sentence: str) -> str:
    return Document(sentence).sentence
