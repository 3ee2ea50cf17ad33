"""Build the word vectors that `absc summarize` groups aspects with. It takes a few minutes.

python -m scripts.build_word_vectors [--held-out FOLDER]

A sentence encoder reads each common word alone, as in Model2Vec. Its vectors tell which words
belong to one scene, so "waiter" is nearer to "restaurant" than to "staff". A linear map therefore
narrows them, and learns from MEMD's training sets to bring phrases of one category together while
other words stay as far apart as they were. It also learns each word's weight in a phrase.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import simplemma
import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from absc.analysis.vectors import SHIPPED, Lemmas, WordVectors, lemma
from absc.corpora import downloads
from absc.data.reading import SentimentFile
from benchmarks.topics import DOMAINS, read_mentions

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
TEXTS = [
    *(f"memd/{domain}/Train.json" for domain in DOMAINS),
    *(f"dmaste/{domain}/train.txt" for domain in ("beauty", "electronics", "fashion", "home")),
]
WIDTH, STEPS, BATCH, LEARNING_RATE = 128, 400, 128, 3e-3
# The weight of keeping the encoder's cosines. On the validation sets, 3 did best of 3, 10, 30 and
# 100 on the domains that were learnt, and as well as any on a domain that was left out.
ANCHOR = 3
ANCHORED_WORDS = 6000
SHARPNESS, MARGIN = 8, 0.35  # They turn a cosine into the log odds of sharing a category.


class Domain(NamedTuple):
    """A domain's distinct phrases.

    Attributes:
        rows, factors: (phrases, longest), the words that add up to each, padded with zeros.
        categories: (phrases, categories), the share of its mentions in each.
        sampling: (phrases,), weights that favour rare phrases and small categories in a draw.
    """

    rows: torch.Tensor
    factors: torch.Tensor
    categories: torch.Tensor
    sampling: torch.Tensor


def vocabulary() -> list[str]:
    """The encoder's whole words and the words of reviews, with the commonest in reviews first."""
    counts: Counter[str] = Counter()
    for name in TEXTS:
        for document in SentimentFile(downloads.fetch(name), skip_invalid=True).documents():
            counts.update(re.findall("[a-z]{2,}", document.text.lower()))
    whole = {w for w in AutoTokenizer.from_pretrained(ENCODER).vocab if re.fullmatch("[a-z]+", w)}
    words = [
        word
        for word in sorted({*whole, *counts}, key=lambda word: (-counts[word], word))
        if counts[word] >= (1 if word in whole else 3) or simplemma.is_known(word, "en")
    ]
    return list(dict.fromkeys(lemma(word) if word.endswith("s") else word for word in words))


@torch.no_grad()
def encode(words: Sequence[str]) -> torch.Tensor:
    """The encoder's vector of each word, centred, (words, the encoder's width)."""
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    by_length = defaultdict(list)
    for row, subwords in enumerate(tokenizer(list(words))["input_ids"]):
        by_length[len(subwords)].append((row, subwords))
    states = torch.zeros(len(words), encoder.config.hidden_size)
    for group in by_length.values():
        rows, subwords = map(torch.tensor, zip(*group, strict=True))
        for part, batch in zip(rows.split(256), subwords.split(256), strict=True):
            states[part] = encoder(input_ids=batch).last_hidden_state.mean(dim=1)
    states = functional.normalize(states)
    return states - states.mean(dim=0)


def read_domains(names: Sequence[str], known: WordVectors) -> Iterator[Domain]:
    for name in names:
        counts: defaultdict[Lemmas, Counter[str]] = defaultdict(Counter)
        for phrase, category in read_mentions(name, "Train"):
            if known.weights(term := known.lemmas(phrase.aspect or phrase.opinion)):
                counts[term][category] += 1
        weights = [known.weights(term) for term in counts]
        rows = [torch.tensor(list(each)) for each in weights]
        factors = [torch.tensor(list(each.values())) for each in weights]
        columns = sorted({category for each in counts.values() for category in each})
        table = torch.tensor([[each[c] for c in columns] for each in counts.values()]).float()
        shares, sampling = functional.normalize(table, p=1), table.sum(dim=1).sqrt()
        sampling = sampling / (shares @ (shares.T @ sampling)).sqrt()
        pad = torch.nn.utils.rnn.pad_sequence
        yield Domain(pad(rows, batch_first=True), pad(factors, batch_first=True), shares, sampling)


def narrow(states: torch.Tensor, domains: Sequence[Domain]) -> torch.Tensor:
    """The words' final vectors, (words, WIDTH). The map starts as the principal components."""
    torch.manual_seed(0)
    axes = torch.linalg.svd(states, full_matrices=False).Vh[:WIDTH].T.contiguous()
    before = functional.normalize(states @ axes)
    axes.requires_grad_()
    weighting = torch.zeros(states.shape[1], 1, requires_grad=True)

    def vectors(rows: torch.Tensor) -> torch.Tensor:
        lengths = torch.exp(3 * states[rows] @ weighting)
        return functional.normalize(states[rows] @ axes, dim=-1) * lengths

    optimiser = torch.optim.Adam([axes, weighting], LEARNING_RATE)
    for step in range(STEPS):
        rows, factors, categories, sampling = domains[step % len(domains)]
        drawn = torch.multinomial(sampling, BATCH, replacement=True)
        phrases = functional.normalize((vectors(rows[drawn]) * factors[drawn, :, None]).sum(dim=1))
        loss = functional.binary_cross_entropy_with_logits(
            SHARPNESS * (phrases @ phrases.T - MARGIN), categories[drawn] @ categories[drawn].T
        )
        drawn = torch.randint(ANCHORED_WORDS, (2 * BATCH,))
        after = functional.normalize(vectors(drawn))
        loss += ANCHOR * functional.mse_loss(after @ after.T, before[drawn] @ before[drawn].T)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return vectors(torch.arange(len(states))).detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--held-out",
        type=Path,
        metavar="FOLDER",
        help="also build them without each domain, for benchmarks/topics.py",
    )
    options = parser.parse_args()
    words = vocabulary()
    states = encode(words)
    domains = dict(
        zip(DOMAINS, read_domains(DOMAINS, WordVectors(words, states.numpy())), strict=True)
    )
    WordVectors(words, narrow(states, list(domains.values())).numpy()).save(SHIPPED)
    if not options.held_out:
        return
    options.held_out.mkdir(parents=True, exist_ok=True)
    for left_out in DOMAINS:
        others = [domain for name, domain in domains.items() if name != left_out]
        WordVectors(words, narrow(states, others).numpy()).save(
            options.held_out / f"{left_out}.npz"
        )


if __name__ == "__main__":
    main()
