"""Build data/ready, the ready model: python scripts/ready_model.py [STAGE...] [SETTING=VALUE...]

With no stage, a six-layer MiniLM learns four corpora and is exported, in about an hour on one core.
Settings change its job. The stages `teacher sentences labels encoder student` take a GPU. There a
RoBERTa teacher labels new sentences, which a masked language model makes from the training ones,
and an eight-layer student learns those too. Finished work is skipped.
"""

import csv
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import torch
import transformers

from absc.cli.main import main as absc
from absc.config.compose import from_mapping
from absc.document import Document
from absc.jobs.runner import create_job
from absc.jobs.train import training_corpora
from trees.encoder.checkpoint import pick_device
from trees.io.storage import atomic_path
from trees.sentences import sentence_spans
from trees.words import word_spans

WORK, READY = Path("outputs/ready"), Path("data/ready")
TEACHER, STUDENT = "FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L12-v2"
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
KEPT_LAYERS = (0, 1, 2, 3, 4, 5, 6, 7)
# Each corpus with its weight and its scheme. A weight of 0 keeps SemEval's sentences out.
CORPORA = {
    "dmaste": (1.0, "reviews"),
    "memd": (1.0, "reviews"),
    "oats": (0.5, "oats"),
    "mams": (1.0, "mams"),
    "restaurant_xml": (0.0, "unseen"),
    "laptop_xml": (0.0, "unseen"),
}
RECIPE = ["model=span", "model.categories=false", "model.rewrites=0.1", "logger=csv"]
# How often a word is replaced, if it is in an aspect, in an opinion, or in neither.
REPLACED = 0.6, 0.3, 0.1


def train(folder: str, corpora: dict[str, tuple[float, str]], *settings: str) -> None:
    weights, schemes = (",".join(map(str, part)) for part in zip(*corpora.values(), strict=True))
    data = f"data=[{','.join(corpora)}]", f"data_weights=[{weights}]", f"data_schemes=[{schemes}]"
    absc(["train", *RECIPE, *data, f"output_dir={WORK / folder}", *settings])


def train_and_export(folder: str, corpora: dict[str, tuple[float, str]], *settings: str) -> None:
    train(folder, corpora, *settings)
    absc(["export", str(WORK / folder), "--out", str(READY), "--overwrite"])


def direct(*changes: str) -> None:
    settings = "fit.batch_size=32", "fit.learning_rate=1.5e-4", "trainer.max_epochs=3"
    corpora = CORPORA | {"oats": (0.25, "oats")}
    if any(change.startswith("data.train=") for change in changes):  # The user's own labels.
        corpora |= {"custom": (3.0, "reviews")}
    train_and_export("direct", corpora, f"model.encoder={SMALL}", *settings, *changes)


def teacher() -> None:
    settings = "fit.batch_size=96", "fit.learning_rate=7e-5", "trainer.max_epochs=3"
    train("teacher", CORPORA, f"model.encoder={TEACHER}", *settings)


def sentences() -> None:
    """Write the teacher's input: a variant of each sentence, and the texts of other schemes."""
    if (WORK / "sentences.csv").exists():
        return
    weights = [weight for weight, _ in CORPORA.values()]
    settings = {"model": "span", "data": list(CORPORA), "data_weights": weights}
    mixture = training_corpora(create_job("train", from_mapping("train", settings), True))
    generator, masked, plain = random.Random(0), list[list[str | None]](), list[str]()
    for member in mixture.members:
        documents = member.corpus.train.documents
        masked += chain.from_iterable(masked_sentences(d, generator) for d in documents)
        if CORPORA[member.name][1] != "reviews":
            plain += member.corpus.train.texts
    texts = dict.fromkeys([*plain, *filled(masked)])
    with atomic_path(WORK / "sentences.csv") as path, path.open("w", encoding="utf-8") as file:
        csv.writer(file).writerows([text] for text in ["text", *texts])


def masked_sentences(document: Document, generator: random.Random) -> Iterator[list[str | None]]:
    """The words of each sentence, with None for those that are to be replaced."""
    text, aspects = document.text, [opinion.offsets for opinion in document.aspects]
    opinions = [span for opinion in document.opinions for span in opinion.opinion_spans]

    def chance(place: int) -> float:
        layers = zip((aspects, opinions, [(0, len(text))]), REPLACED, strict=True)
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
def filled(masked: Sequence[list[str | None]]) -> Iterator[str]:
    """Each sentence, with whole words drawn from the masked language model in its gaps."""
    torch.manual_seed(0)
    device, tokenizer = pick_device("auto"), transformers.AutoTokenizer.from_pretrained(TEACHER)
    model = transformers.AutoModelForMaskedLM.from_pretrained(TEACHER).to(device)
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    is_word = [token[0] == "Ġ" and token[1:].isalpha() and token[1:].isascii() for token in tokens]
    barred = ~torch.tensor(is_word, device=device)
    ordered = sorted(masked, key=len)
    for start in range(0, len(ordered), 256):
        batch = ordered[start : start + 256]
        texts = [" ".join(word or tokenizer.mask_token for word in words) for words in batch]
        inputs = tokenizer(texts, padding=True, return_tensors="pt").to(device)
        states = model.roberta(**inputs).last_hidden_state
        logits = model.lm_head(states[inputs["input_ids"] == tokenizer.mask_token_id])
        choices = logits.masked_fill(barred, -torch.inf).topk(30)
        # A high temperature, as the likeliest word is often the one that was there.
        drawn = choices.indices.gather(1, (choices.values / 1.5).softmax(dim=1).multinomial(1))
        new = (tokens[number][1:] for number in drawn.flatten().tolist())
        yield from (" ".join(word or next(new) for word in words) for words in batch)


def labels() -> None:
    if not (WORK / "silver.csv").exists():
        files = str(WORK / "teacher"), str(WORK / "sentences.csv")
        absc(["predict", *files, "--any-language", "--out", str(WORK / "silver.csv")])


def encoder() -> None:
    """Save the student's encoder, cut to the layers that are fast enough."""
    if (WORK / "encoder").exists():
        return
    model = transformers.AutoModel.from_pretrained(STUDENT)
    model.encoder.layer = torch.nn.ModuleList(model.encoder.layer[n] for n in KEPT_LAYERS)
    model.config.num_hidden_layers = len(KEPT_LAYERS)
    model.save_pretrained(WORK / "encoder")
    transformers.AutoTokenizer.from_pretrained(STUDENT).save_pretrained(WORK / "encoder")


def student(*changes: str) -> None:
    silver = f"data.train={WORK / 'silver.csv'}", "data.held_out=0.01"
    settings = "fit.batch_size=128", "fit.learning_rate=3e-4", "trainer.max_epochs=6"
    corpora = CORPORA | {"custom": (0.7, "reviews")}
    train_and_export(
        "student", corpora, f"model.encoder={WORK / 'encoder'}", *silver, *settings, *changes
    )


def main(words: list[str]) -> None:
    stages: dict[str, Callable[[], None]] = {
        stage.__name__: stage for stage in (teacher, sentences, labels, encoder)
    }
    changes = [word for word in words if "=" in word]
    stages |= {stage.__name__: partial(stage, *changes) for stage in (direct, student)}
    WORK.mkdir(parents=True, exist_ok=True)
    for name in [word for word in words if "=" not in word] or ["direct"]:
        stages[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
