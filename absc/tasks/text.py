"""Unlabelled text to learn from, with none of the sentences that will be scored."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from absc.config.data import CorpusSettings, TreebankSettings
from absc.corpora.corpus import load_corpus, locate_file
from absc.corpora.document import Document
from absc.corpora.reading import SentimentFile
from absc.corpora.words import sentence_spans, split_words
from absc.probes.dataset import load_treebank
from trees.errors import InputError
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingText:
    documents: list[tuple[str, ...]]  # Each as its sentences.
    hashes: dict[str, str]


@dataclass(frozen=True)
class _Source:
    learnt: list[Document]
    scored: list[Document]
    hashes: dict[str, str]


def training_text(data: CorpusSettings) -> TrainingText:
    """The training file's text. Of a labelled corpus, only what `absc train` would train on."""
    source = _read_corpus(data)
    withheld = _keys(source.scored)
    read = [_sentences(text) for text in dict.fromkeys(row.text for row in source.learnt)]
    kept = [tuple(s for s in sentences if _key(s) not in withheld) for sentences in read]
    _account(sum(map(len, read)), sum(map(len, kept)))
    documents = [sentences for sentences in kept if sentences]
    return TrainingText(documents, {**source.hashes, "text": digest(documents)})


def training_sentences(data: Sequence[CorpusSettings | TreebankSettings]) -> list[tuple[str, ...]]:
    """The same text as words, each sentence once. A treebank gives its words alone."""
    sources = [_read_corpus(d) if isinstance(d, CorpusSettings) else _read_words(d) for d in data]
    withheld = _keys(row for source in sources for row in source.scored)
    read = dict.fromkeys(words for s in sources for row in s.learnt for words in _words(row))
    kept = [words for words in read if _key(" ".join(words)) not in withheld]
    _account(len(read), len(kept))
    return kept


def _read_corpus(data: CorpusSettings) -> _Source:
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
    hashes = {split: file_sha256(file.path) for split, file in files.items()}
    return _Source(splits["train"], [*splits.get("dev", []), *splits.get("test", [])], hashes)


def _read_words(data: TreebankSettings) -> _Source:
    treebank = load_treebank(**data.model_dump())
    rows = [Document(" ".join(words), tokenised=True) for words in treebank.texts]
    return _Source(rows, [], treebank.hashes)


def _account(read: int, kept: int) -> None:
    if read > kept:
        log.info("Left out %d sentences that validation or test data also has.", read - kept)
    if not kept:
        raise InputError("The training data has no text to learn from.")


def _sentences(text: str) -> tuple[str, ...]:
    return tuple(text[slice(*span)] for span in sentence_spans(text))


def _words(row: Document) -> list[tuple[str, ...]]:
    """A file that split the words has split the sentences too."""
    parts = [row.text.split()] if row.tokenised else map(split_words, _sentences(row.text))
    return [tuple(words) for words in parts if words]


def _keys(rows: Iterable[Document]) -> set[str]:
    return {_key(text) for row in rows for text in (row.text, *_sentences(row.text))}


def _key(sentence: str) -> str:
    return Document(sentence).sentence
