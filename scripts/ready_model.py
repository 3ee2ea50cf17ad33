"""Build data/ready, the ready model: python -m scripts.ready_model [STAGE...]

The stages are `encoder`, `run1` to `run6`, `export` and `card`. Each run goes on from the one
before it, for one epoch on a fresh sample of the corpora. A finished run is skipped.
"""

import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

import yaml

import absc
from absc.cli.main import main as command
from absc.corpora import statements
from absc.document import Document
from absc.exporting.calibration import for_given_aspects
from absc.inference import exported
from absc.inference.onnx_runtime import OnnxRuntime
from absc.runs.card import CARD
from absc.runs.result import read_result
from benchmarks import ready_scores
from scripts import ready_encoder
from scripts.ready_corpora import corpora, own, public, texts_by_language, with_mentions
from trees.io.storage import write_json

WORK, READY = Path("outputs/ready"), Path("data/ready")
# Each annotation scheme has its own heads. The first is the one that ships.
SCHEMES = {
    "statements": (
        *("statements", "sought", "written", "written_abroad", "retyped", "emoji", "dimabsa"),
        *("relabelled", "sought_later", "written_more"),
    ),
    "semeval16": ("semeval16",),
    "m_absa": ("m_absa",),
    "reviews": ("memd", "rewrites", "dmaste"),
    "mams": ("mams",),
    "mentions": ("mentions", "aspect_terms"),
}
# The share of each corpus in each run.
SHARES = {
    "statements": (1.0, 1.0, 1.0, 0.4, 0.6, 0.9),
    "sought": (0.0, 0.0, 1.0, 1.0, 1.0, 1.0),
    "written": (0.5, 1.0, 0.7, 0.2, 0.3, 0.4),
    "written_abroad": (0.0, 1.0, 0.8, 0.4, 0.4, 0.5),
    "retyped": (0.04, 0.04, 0.03, 0.03, 0.03, 0.03),
    "emoji": (0.5, 0.6, 0.7, 0.3, 0.4, 0.7),
    "dimabsa": (0.25, 0.15, 0.06, 0.0, 0.0, 0.0),
    "relabelled": (0.0, 0.0, 0.0, 1.0, 1.0, 1.0),
    "sought_later": (0.0, 0.0, 0.0, 0.0, 1.0, 1.0),
    "written_more": (0.0, 0.0, 0.0, 1.0, 1.0, 1.0),
    "semeval16": (1.0, 1.0, 1.0, 0.15, 0.25, 0.45),
    "m_absa": (0.08, 0.03, 0.01, 0.003, 0.003, 0.003),
    "memd": (0.45, 0.3, 0.45, 0.05, 0.05, 0.05),
    "rewrites": (0.2, 0.2, 0.2, 0.1, 0.1, 0.1),
    "dmaste": (0.15, 0.05, 0.0, 0.0, 0.0, 0.0),
    "mams": (1.0, 0.7, 0.25, 0.15, 0.2, 0.25),
    "mentions": (0.4, 0.4, 0.5, 0.0, 0.0, 0.0),
    "aspect_terms": (0.0, 0.0, 0.0, 1.0, 1.0, 1.0),
}
RUNS = [
    ["fit.learning_rate=2e-4"],
    ["fit.learning_rate=1.6e-4"],
    ["fit.learning_rate=1.2e-4", "data_weights=[1.35,1,1,1,1,1]"],
    ["fit.learning_rate=1.4e-4"],
    ["fit.learning_rate=1.4e-4"],
    ["fit.learning_rate=1e-4"],
]
LAST = WORK / f"run{len(RUNS)}"
_WATCHED = 160  # Validation sentences of each scheme. They only show how a run goes.


def validation_documents() -> dict[str, list[Document]]:
    memd = public("memd/.*/Dev.json")
    return {
        "statements": own("validation"),
        "semeval16": public("semeval16/.*/dev.xml"),
        "m_absa": public("m-absa/.*/en/dev.txt"),
        "reviews": memd,
        "mams": public("mams/val.xml"),
        "mentions": list(with_mentions(memd)),
    }


def encoder() -> None:
    if not (WORK / "run0" / "tokenizer.json").is_file():
        ready_encoder.build(WORK / "run0", texts_by_language())


def train(number: int) -> None:
    """One run, which goes on from the one before it."""
    folder, generator = WORK / f"corpora{number}", random.Random(number)
    for scheme, watched in validation_documents().items():
        watched = generator.sample([d for d in watched if not d.skipped], _WATCHED)
        splits = {"train": [], "dev": watched[::2], "test": watched[1::2]}
        for name in SCHEMES[scheme]:
            documents = corpora()[name]
            count = round(SHARES[name][number - 1] * len(documents))
            splits["train"] += generator.sample(documents, count)
        files = {split: folder / f"{scheme}_{split}.jsonl" for split in splits}
        for split, documents in splits.items():
            statements.write_documents(
                files[split], (Document(d.text, d.opinions) for d in documents)
            )
        config = {"defaults": ["custom", "_self_"], "skip_invalid": True}
        config |= {split: str(path) for split, path in files.items()}
        (folder / "data").mkdir(exist_ok=True)
        (folder / "data" / f"{scheme}_mix.yaml").write_text(yaml.safe_dump(config))
    command(
        [
            *("train", "model=span", "model.categories=false", "model.confidence=true"),
            f"model.keep_heads={number > 1}",
            f"model.encoder={WORK / f'run{number - 1}'}",
            f"data=[{','.join(f'{scheme}_mix' for scheme in SCHEMES)}]",
            f"data_schemes=[{','.join(SCHEMES)}]",
            *("fit.batch_size=32", "fit.warmup=0.06", "trainer.max_epochs=1", *RUNS[number - 1]),
            *("logger=csv", f"output_dir={WORK / f'run{number}'}", f"--config-dir={folder}"),
        ]
    )


def export() -> None:
    validation = statements.fetch("statements/validation")
    absc.export(LAST, READY, calibrate=validation, overwrite=True)
    model = exported.read_export(READY)
    assert model.scheme.calibration
    # Our own corpus has no neutral aspect, and the classifier is too sure of those that it learnt.
    # So the two numbers for given aspects are fitted mostly on a corpus that it never saw.
    others = public(r"semeval14/.*_Train\.xml")[::4] + public("mams/val.xml")[::10]
    given = for_given_aspects(OnnxRuntime(READY), others)
    calibration = model.scheme.calibration.model_copy(update=given)
    model.scheme = model.scheme.model_copy(update={"calibration": calibration})
    model.languages = list(ready_encoder.LANGUAGES)  # A run names only its commonest.
    exported.write_export(READY, model)
    result = read_result(READY, exported.RUN_RESULT)
    result.row["model"] = "ready"
    write_json(READY / exported.RUN_RESULT, result.model_dump())


def semeval16() -> ready_scores.Table:
    absc.export(LAST, WORK / "semeval16", scheme="semeval16", overwrite=True)
    scores = {}
    for language in ("es", "fr", "nl", "ru"):
        evaluation = absc.evaluate(WORK / "semeval16", f"semeval16_{language}")
        assert isinstance(evaluation, absc.Evaluation)
        scores[language] = evaluation.scores["pair_f1"]
    scores["Mean"] = fmean(scores.values())
    yield "", *scores
    yield "Aspect-and-label F1", *(f"{100 * score:.1f}" for score in scores.values())


def card() -> None:
    tables = {name: part(READY) for name, part in ready_scores.PARTS.items()}
    text = Path(__file__).with_name("ready_card.md").read_text(encoding="utf-8")
    text = text.format(
        base=ready_encoder.BASE,
        layers=ready_encoder.LAYERS,
        vocabulary=ready_encoder.VOCABULARY,
        size=sum(file.stat().st_size for file in READY.iterdir()) / 1e6,
        semeval16=ready_scores.markdown(semeval16()),
        **{name: ready_scores.markdown(table) for name, table in tables.items()},
    )
    (READY / CARD).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    runs = {f"run{number}": partial(train, number) for number in range(1, len(RUNS) + 1)}
    stages: dict[str, Callable[[], None]] = {
        "encoder": encoder,
        **runs,
        "export": export,
        "card": card,
    }
    for name in sys.argv[1:] or stages:
        stages[name]()
