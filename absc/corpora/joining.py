"""Training on a second corpus, while the first alone is scored."""

from dataclasses import replace

from absc.corpora.corpus import Corpus
from absc.corpora.overlap import without_scored


def with_training_data(corpus: Corpus, other: Corpus) -> Corpus:
    """Add the other's training sentences, apart from those that `corpus` is scored on."""
    documents = {**corpus.documents, "train": other.documents["train"]}
    added = without_scored(replace(corpus, train=other.train, documents=documents), "also_train")
    return replace(
        added,
        train=corpus.train + added.train,
        labels=sorted({*corpus.labels, *other.labels}),
        hashes={**corpus.hashes, "also_train": other.hashes["train"]},
        documents={**documents, "train": corpus.documents["train"] + added.documents["train"]},
    )
