"""Training on a share of the data."""

from dataclasses import replace

from absc.corpora.corpus import Corpus
from trees.errors import InputError
from trees.io.storage import digest


def with_share(corpus: Corpus, share: float) -> Corpus:
    """Whole sentences, ranked by hash: every seed gets the same, and a larger share holds them."""
    if share == 1:
        return corpus
    ranked = sorted({example.sentence for example in corpus.train}, key=digest)
    last = digest(ranked[max(1, round(share * len(ranked))) - 1])
    examples = [example for example in corpus.train if digest(example.sentence) <= last]
    if absent := sorted(set(corpus.labels) - {example.label for example in examples}):
        raise InputError(f"train_share={share} leaves no example of the label {absent[0]!r}.")
    documents = [d for d in corpus.documents["train"] if digest(d.sentence) <= last]
    return replace(corpus, train=examples, documents={**corpus.documents, "train": documents})
