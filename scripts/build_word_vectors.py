"""Build the word vectors that topics and themes are grouped with. It takes a few minutes.

python -m scripts.build_word_vectors [--held-out FOLDER]

A sentence encoder reads each common word alone, as in Model2Vec. Themes use its vectors, with less
weight for commoner words. They tell which words belong to one scene, though, so "waiter" is nearer
to "restaurant" than to "staff". For topics, a linear map therefore narrows them. It learns from
MEMD's training sets to bring phrases of one category together while other words stay as far apart
as they were. It also learns each word's weight in a phrase.

The gist has a weight for each of these words, so run `scripts.build_gist` afterwards.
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
from wordfreq import top_n_list, word_frequency

from absc.analysis.grouping.vectors import SHIPPED, Lemmas, WordVectors
from absc.corpora import downloads
from absc.data.reading import SentimentFile
from benchmarks.topics import DOMAINS, read_mentions

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
TEXTS = [
    *(f"memd/{domain}/Train.json" for domain in DOMAINS),
    *(f"dmaste/{domain}/train.txt" for domain in ("beauty", "electronics", "fashion", "home")),
]
COMMON_WORDS, MEANING_WIDTH = 40_000, 224
HALF_WEIGHT_AT = 1e-3  # The frequency of a word that has half the weight of a rare one.
# Words of customers' feedback that general text seldom has.
ADDED = "checkin legroom paywall widget popup uninstall uninstalled laggy unresponsive".split()  # noqa: SIM905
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


def vocabulary() -> tuple[list[str], dict[str, str]]:
    """Common words, with the commonest in reviews first, and the singular of each plural."""
    counts: Counter[str] = Counter()
    for name in TEXTS:
        for document in SentimentFile(downloads.fetch(name), skip_invalid=True).documents():
            counts.update(re.findall("[a-z]{2,}", document.text.lower()))
    common = {word for word in top_n_list("en", COMMON_WORDS) if re.fullmatch("[a-z]{2,}", word)}
    words = [
        word
        for word in sorted({*common, *counts, *ADDED}, key=lambda word: (-counts[word], word))
        if counts[word] >= (1 if word in common else 3) or word in ADDED or _is_english(word)
    ]
    singular = {w: simplemma.lemmatize(w, "en").lower() if w.endswith("s") else w for w in words}
    return list(dict.fromkeys(singular.values())), {w: s for w, s in singular.items() if w != s}


def _is_english(word: str) -> bool:
    """The dictionary also lists names, and words that English only quotes."""
    is_borrowed = any(
        word_frequency(word, code) > 30 * word_frequency(word, "en") for code in ("de", "es", "fr")
    )
    return (
        simplemma.is_known(word, "en")
        and simplemma.lemmatize(word, "en").islower()
        and not is_borrowed
    )


@torch.no_grad()
def encode(words: Sequence[str], name: str = ENCODER) -> torch.Tensor:
    """An encoder's vector of each word, centred, (words, the encoder's width)."""
    tokenizer, encoder = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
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
    """The `narrowing` of unit vectors, (words, width). It starts as their first components."""
    torch.manual_seed(0)
    axes = torch.eye(states.shape[1])[:, :WIDTH].contiguous()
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
    return torch.cat([axes, 3 * weighting], dim=1).detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--held-out",
        type=Path,
        metavar="FOLDER",
        help="also build them without each domain, for benchmarks/topics.py",
    )
    options = parser.parse_args()
    words, plurals = vocabulary()
    states = encode(words)
    states = functional.normalize(states @ torch.linalg.svd(states, False).Vh[:MEANING_WIDTH].T)
    frequencies = torch.tensor([[word_frequency(word, "en")] for word in words])
    meanings = (states * HALF_WEIGHT_AT / (HALF_WEIGHT_AT + frequencies)).numpy()
    known = WordVectors(words, meanings, meanings[:0], plurals)
    domains = dict(zip(DOMAINS, read_domains(DOMAINS, known), strict=True))
    paths: dict[str | None, Path] = {None: SHIPPED}
    if options.held_out:
        options.held_out.mkdir(parents=True, exist_ok=True)
        paths |= {name: options.held_out / f"{name}.npz" for name in DOMAINS}
    for left_out, path in paths.items():
        learnt = [domain for name, domain in domains.items() if name != left_out]
        WordVectors(words, meanings, narrow(states, learnt).numpy(), plurals).save(path)


if __name__ == "__main__":
    main()
