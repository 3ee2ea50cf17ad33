"""The examples that the ready model learns from beside its corpora, which they are made from."""

import csv
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch
import transformers

from absc.document import Document
from trees.encoder.checkpoint import pick_device
from trees.io.storage import atomic_path
from trees.providers.function_words import function_words
from trees.text.sentences import sentence_spans
from trees.text.words import word_spans

# How often a word is replaced, if it is in an aspect, in an opinion, or in neither.
_REPLACED = 0.6, 0.3, 0.1
_COMMON = 3  # A word must be an aspect so often to count as a mention elsewhere.


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def mention_rows(documents: Sequence[Document]) -> Iterator[Sequence[object]]:
    """A table of the texts in which a common aspect is left unmarked, with that one as neutral.

    Only MAMS marks aspects that carry no opinion, so a model would otherwise know neutral aspects
    in restaurants alone. The corpus must mark implicit opinions, so that unmarked means neutral.
    """
    counts = Counter(d.text[slice(*o.offsets)].lower() for d in documents for o in d.aspects)
    common = {word for word, count in counts.items() if count >= _COMMON}
    common -= function_words("en", stop_list=False)
    yield "text", "aspect", "start", "end", "label"
    for document in documents:
        text = document.text
        if any(opinion.start is None for opinion in document.opinions):
            continue  # The unmarked word may be what its implicit aspect stands for.
        labels = {opinion.offsets: opinion.label for opinion in document.aspects}
        marked = [*labels, *(span for o in document.opinions for span in o.opinion_spans)]
        named = {text[start:end].lower() for start, end in labels}
        mentions = {
            (start, end): "neutral"
            for start, end in word_spans(text)
            if (word := text[start:end].lower()) in common
            and word not in named
            and not any(first <= end + 1 and start <= last + 1 for first, last in marked)
        }
        if mentions:
            yield from ((text, text[a:b], a, b, y) for (a, b), y in (labels | mentions).items())


def variants(documents: Sequence[Document], encoder: str) -> Iterator[str]:
    """Each sentence with some words redrawn by a RoBERTa, and above all those of its aspects."""
    generator = random.Random(0)
    return _filled([words for d in documents for words in _masked_sentences(d, generator)], encoder)


def _masked_sentences(document: Document, generator: random.Random) -> Iterator[list[str | None]]:
    """The words of each sentence, with None for those that are to be replaced."""
    text, aspects = document.text, [opinion.offsets for opinion in document.aspects]
    opinions = [span for opinion in document.opinions for span in opinion.opinion_spans]

    def chance(place: int) -> float:
        layers = zip((aspects, opinions, [(0, len(text))]), _REPLACED, strict=True)
        return next(p for spans, p in layers if any(a <= place < b for a, b in spans))

    for first, last in sentence_spans(text):
        spans = [(first + start, first + end) for start, end in word_spans(text[first:last])]
        words = [
            None if text[a:b].isalpha() and generator.random() < chance(a) else text[a:b]
            for a, b in spans
        ]
        if None in words and len(words) <= 60:
            yield words


@torch.inference_mode()
def _filled(masked: Sequence[list[str | None]], encoder: str) -> Iterator[str]:
    """Each sentence, with whole words drawn from the masked language model in its gaps."""
    torch.manual_seed(0)
    device, tokenizer = pick_device("auto"), transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForMaskedLM.from_pretrained(encoder).to(device)
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    is_word = [token[0] == "Ġ" and token[1:].isalpha() and token[1:].isascii() for token in tokens]
    barred = ~torch.tensor(is_word, device=device)
    ordered = sorted(masked, key=len)
    for start in range(0, len(ordered), 64):
        batch = ordered[start : start + 64]
        texts = [" ".join(word or tokenizer.mask_token for word in words) for words in batch]
        inputs = tokenizer(texts, padding=True, return_tensors="pt").to(device)
        states = model.roberta(**inputs).last_hidden_state
        logits = model.lm_head(states[inputs["input_ids"] == tokenizer.mask_token_id])
        choices = logits.masked_fill(barred, -torch.inf).topk(30)
        # A high temperature, as the likeliest word is often the one that was there.
        drawn = choices.indices.gather(1, (choices.values / 1.5).softmax(dim=1).multinomial(1))
        new = (tokens[number][1:] for number in drawn.flatten().tolist())
        yield from (" ".join(word or next(new) for word in words) for words in batch)
