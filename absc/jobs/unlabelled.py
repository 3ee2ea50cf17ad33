"""Unlabelled text to learn from, with none of the sentences that will be scored."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from absc.config.data import CorpusConfig, TreebankConfig
from absc.corpora.corpus import files_hash, load_corpus, open_split
from absc.data.overlap import text_hash
from absc.document import Document
from absc.probes.treebank import load_treebank
from trees.errors import InputError
from trees.io.storage import digest
from trees.text.sentences import sentence_spans
from trees.text.words import split_words

log = logging.getLogger(__name__)


class _Text(NamedTuple):
    train: Sequence[Document]
    scored: Sequence[Document]
    hashes: dict[str, str]


def training_text(data: CorpusConfig) -> tuple[list[tuple[str, ...]], dict[str, str]]:
    """The training file's text. Of a labelled corpus, it is only what `absc train` trains on.

    Returns:
        Each document as its sentences, and the hashes of the files and of that text.
    """
    train, scored, hashes = _read(data)
    withheld = _keys(scored)
    read = [_sentences(text) for text in dict.fromkeys(row.text for row in train)]
    kept = [tuple(s for s in sentences if text_hash(s) not in withheld) for sentences in read]
    _report(sum(map(len, read)), sum(map(len, kept)))
    documents = [sentences for sentences in kept if sentences]
    return documents, {**hashes, "text": digest(documents)}


def training_sentences(data: Sequence[CorpusConfig | TreebankConfig]) -> list[tuple[str, ...]]:
    """The words of each distinct training sentence of these corpora and treebanks."""
    texts = list(map(_read, data))
    withheld = _keys(row for text in texts for row in text.scored)
    read = dict.fromkeys(words for text in texts for row in text.train for words in _words(row))
    kept = [words for words in read if text_hash(" ".join(words)) not in withheld]
    _report(len(read), len(kept))
    return kept


def _read(data: CorpusConfig | TreebankConfig) -> _Text:
    if isinstance(data, TreebankConfig):
        return _Text(
            [Document(" ".join(w), tokenised=True) for w in load_treebank(data).texts], [], {}
        )
    files = {split: [open_split(data, n) for n in names] for split, names in data.files().items()}
    rows = {s: [row for file in group for row in file.documents()] for s, group in files.items()}
    if "train" not in rows or any(o.label for row in rows["train"] for o in row.aspects):
        corpus = load_corpus(data)  # It also says what to do about a missing training set.
        scored = [*corpus.dev.documents, *corpus.test.documents]
        return _Text(corpus.train.documents, scored, corpus.hashes)
    hashes = {split: files_hash([file.path for file in group]) for split, group in files.items()}
    return _Text(rows.pop("train"), list(chain(*rows.values())), hashes)


def _report(read: int, kept: int) -> None:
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
    return {text_hash(text) for row in rows for text in (row.text, *_sentences(row.text))}
