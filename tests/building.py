"""Short ways to build what a job would build from its settings."""

import re
from pathlib import Path

from absc.config.data import CorpusConfig, TreebankConfig
from absc.corpora.corpus import load_corpus
from absc.data.offsets import Annotation, find_aspect
from absc.data.read_log import ReadLog
from absc.document import Document, Opinion
from absc.probes.treebank import load_treebank


def corpus_of(protocol="heldout", **data):
    data = {key: str(value) if isinstance(value, Path) else value for key, value in data.items()}
    return load_corpus(CorpusConfig.read(data, "data"), protocol)


def treebank_of(path=None, **data):
    return load_treebank(TreebankConfig.read({"path": path and str(path), **data}, "data"))


def locate(text, aspect, start=None, ordinal=None):
    """The example for one text and aspect."""
    offsets = find_aspect(Annotation(text, aspect, start), ordinal)
    return Document(text, (Opinion(*offsets),)).examples()[0]


def marked(text, *tuples):
    """A document from (aspect, opinion, label[, category]) by their words. None is implicit."""

    def span(words):
        return re.search(rf"\b{words}\b", text).span()

    opinions = (
        Opinion(
            *(span(aspect) if aspect else (None, None)),
            label,
            opinion_spans=(span(words),) if words else (),
            category=next(iter(category), None),
        )
        for aspect, words, label, *category in tuples
    )
    return ReadLog(Path()).merge_repeats(Document(text, tuple(opinions)))
