"""Build data/ready, the ready model: python -m scripts.ready_model [STAGE...] [SETTING=VALUE...]

Eight layers of a MiniLM first learn four corpora. Meanwhile a RoBERTa teacher learns two of them,
and labels new sentences. The student then goes on with all of those, and is exported. Finished
stages are skipped, and settings change the student's job.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

import transformers
import yaml

import absc
from absc.cli.main import main as command
from absc.config.compose import from_mapping, from_overrides, resolve
from absc.document import Document
from absc.jobs.runner import create_job
from absc.jobs.train import training_corpora
from absc.metrics import SCORE_NAMES
from absc.output.tables import markdown_table
from absc.runs.card import CARD
from absc.scheme import Scheme
from scripts.ready_examples import mention_rows, variants, write_csv

WORK, READY, RESULTS = Path("outputs/ready"), Path("data/ready"), Path("outputs/results/ready")
TEACHER, STUDENT = "FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L12-v2"
LAYERS = 8  # All twelve are too slow, and too large.
FIRST = f"MiniLM-L{LAYERS}"  # The first run's folder, which reports call the student's encoder.

Corpora = dict[str, tuple[float, str]]  # Each corpus with its weight and its scheme.
REVIEWS: Corpora = {"dmaste": (1.0, "reviews"), "memd": (1.0, "reviews")}
OTHERS: Corpora = {"oats": (0.25, "oats"), "mams": (1.0, "mams")}
# A weight of 0 keeps SemEval's sentences out of training.
UNSEEN: Corpora = {"restaurant_xml": (0.0, "unseen"), "laptop_xml": (0.0, "unseen")}
SMALL = "model.rewrites=0.1", "fit.batch_size=32", "fit.learning_rate=1.5e-4"

SCORES = "accuracy", "pair_f1", "triplet_f1", "ars"
TEST_SETS = [
    *(f"dmaste_{domain}" for domain in ("book", "grocery", "pet", "toy")),
    *(f"memd_{domain}" for domain in ("books", "clothing", "hotel", "laptop", "restaurant")),
    *("restaurant_xml", "laptop_xml", "arts_restaurant", "arts_laptop"),
]
CARD_SECTION = """
## The ready model

This is the model that absc uses when no run is named. It reads English reviews of products and
services, one sentence at a time. Do not trust it on other languages, or on news, tweets or other
kinds of text. Neutral is its least reliable label.

It is built on `{student}` (Apache 2.0).
Two of its corpora are model-labelled or rule-labelled. `silver` holds a RoBERTa's labels for OATS's
sentences and for variants of DMASTE's. `mentions` holds MEMD's sentences, with common aspects that
were left unmarked there as neutral. The others were labelled by the people who published them.

These are the int8 export's scores. It learnt no text of SemEval, which ARTS is made from, and none
of these four domains of DMASTE. It did learn from MEMD's training sets.

{scores}
"""


def train(folder: str, corpora: Corpora, *settings: str) -> None:
    corpora = corpora | UNSEEN
    weights, schemes = (",".join(map(str, part)) for part in zip(*corpora.values(), strict=True))
    data = f"data=[{','.join(corpora)}]", f"data_weights=[{weights}]", f"data_schemes=[{schemes}]"
    span = "model=span", "model.categories=false", "logger=csv", f"output_dir={WORK / folder}"
    command(["train", *span, *data, *settings, f"--config-dir={WORK / 'configs'}"])


def add_corpus(name: str) -> None:
    """Make NAME.csv in the work folder a choice of `data`."""
    config = {"defaults": ["custom", "_self_"], "train": f"{WORK / name}.csv", "held_out": 0.01}
    (WORK / "configs" / "data" / f"{name}.yaml").write_text(yaml.safe_dump(config))


@cache
def training_documents() -> dict[str, list[Document]]:
    """Those of each corpus, without any sentence that a corpus holds out."""
    corpora = REVIEWS | OTHERS | UNSEEN
    weights = [weight for weight, _ in corpora.values()]
    settings = {"model": "span", "data": list(corpora), "data_weights": weights}
    mixture = training_corpora(create_job("train", from_mapping("train", settings), True))
    return {member.name: list(member.corpus.train.documents) for member in mixture.members}


def write_once(name: str, rows: Callable[[], Iterable[Sequence[object]]]) -> None:
    if not (WORK / name).exists():
        write_csv(WORK / name, rows())


def first() -> None:
    """The student's first training, on people's labels and on mentions without an opinion."""
    if not (WORK / "encoder").exists():
        model = transformers.AutoModel.from_pretrained(STUDENT, num_hidden_layers=LAYERS)
        model.save_pretrained(WORK / "encoder")
        transformers.AutoTokenizer.from_pretrained(STUDENT).save_pretrained(WORK / "encoder")
    write_once("mentions.csv", lambda: mention_rows(training_documents()["memd"]))
    add_corpus("mentions")
    encoder = f"model.encoder={WORK / 'encoder'}"
    corpora = REVIEWS | OTHERS | {"mentions": (0.4, "mentions")}
    train(FIRST, corpora, encoder, *SMALL, "trainer.max_epochs=4")


def teacher() -> None:
    settings = "fit.learning_rate=6e-5", "trainer.max_epochs=1"
    train("teacher", REVIEWS, f"model.encoder={TEACHER}", *settings)


def silver() -> None:
    """The teacher's labels for variants of DMASTE's sentences, and for OATS's as they are."""

    def texts() -> Iterable[list[str]]:
        documents = training_documents()
        plain = (document.text for document in documents["oats"])
        made = variants(documents["dmaste"], TEACHER)
        return [[text] for text in dict.fromkeys(["text", *plain, *made])]

    write_once("unlabelled.csv", texts)
    if not (WORK / "silver.csv").exists():
        files = str(WORK / "teacher"), str(WORK / "unlabelled.csv")
        command(["predict", *files, "--any-language", "--out", str(WORK / "silver.csv")])
    add_corpus("silver")


def marks_opinions(changes: Sequence[str]) -> bool:
    """Whether the user's file does. If not, it must not teach the taggers that there are none."""
    config = from_overrides("train", ["model=span", "data=custom", *changes])
    mixture = training_corpora(create_job("train", resolve(config, config.hydra), True))
    return Scheme.of(mixture.whole.train.documents).opinions


def student(*changes: str) -> None:
    # With the first run's share of mentions, a model says neutral too often on validation data.
    corpora = REVIEWS | OTHERS | {"mentions": (0.05, "mentions"), "silver": (1.0, "reviews")}
    if any(change.startswith("data.train=") for change in changes):  # The user's own labels.
        corpora |= {"custom": (3.0, "reviews" if marks_opinions(changes) else "custom")}
    # The last weights are kept, as the made corpora hold out too little to choose a checkpoint.
    epochs = "trainer.max_epochs=2", "+trainer.check_val_every_n_epoch=2"
    train("student", corpora, f"model.encoder={WORK / FIRST}", *SMALL, *epochs, *changes)
    absc.export(WORK / "student", READY, overwrite=True)


def card() -> None:
    """Score the export on every test set, and add that and its limits to its card."""
    rows = [["Test set", *(SCORE_NAMES[name] for name in SCORES)]]
    for corpus in TEST_SETS:
        evaluation = absc.evaluate(READY, corpus, out=RESULTS / corpus, overwrite=True)
        assert isinstance(evaluation, absc.Evaluation)
        figures = [evaluation.scores.get(name) for name in SCORES]
        rows.append([corpus, *("" if f is None else f"{100 * f:.1f}" for f in figures)])
    section = CARD_SECTION.format(student=STUDENT, scores="\n".join(markdown_table(rows)))
    text = (READY / CARD).read_text(encoding="utf-8")
    head, rest = text.split("\n## Export\n")
    head = head.partition(CARD_SECTION.partition(".")[0])[0]  # Without the last such section.
    (READY / CARD).write_text(f"{head}{section}\n## Export\n{rest}", encoding="utf-8")


def main(words: list[str]) -> None:
    stages: dict[str, Callable[[], None]] = {s.__name__: s for s in (first, teacher, silver)}
    stages["student"] = partial(student, *(word for word in words if "=" in word))
    stages["card"] = card
    (WORK / "configs" / "data").mkdir(parents=True, exist_ok=True)
    for name in [word for word in words if "=" not in word] or stages:
        stages[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
