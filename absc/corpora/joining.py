"""Training on a second corpus, while the first alone is scored."""

from dataclasses import replace

from absc.corpora.corpus import Corpus


def with_training_data(corpus: Corpus, other: Corpus) -> Corpus:
    """Add the other's training sentences, apart from those that `corpus` is scored on."""
    scored = {d.sentence for split in ("dev", "test") for d in corpus.documents[split]}
    examples = [example for example in other.train if example.sentence not in scored]
    documents = [d for d in other.documents["train"] if d.sentence not in scored]
    return replace(
        corpus,
        train=corpus.train + examples,
        labels=sorted({*corpus.labels, *other.labels}),
        hashes={**corpus.hashes, "also_train": other.hashes["train"]},
        documents={**corpus.documents, "train": corpus.documents["train"] + documents},
    )
