"""result.json: scores with all that is needed to compare them, and no text or absolute path."""

import os
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from absc.config.settings import Settings, without
from absc.metrics import Predictions
from absc.runs import migrate
from trees.errors import InputError
from trees.io.storage import reading, write_json

RESULT, STATUS, MODEL = "result.json", "job.json", "model.json"
EVALUATION = "evaluation"  # The task of a result that `absc evaluate` wrote.
_PACKAGES = ("absc", "torch", "transformers", "pytorch-lightning", "spacy", "numpy")
StoredPath = Path | zipfile.Path  # A report also reads results inside an archive.


class CorpusResult(BaseModel):
    """A run's scores on one of its corpora, and the test predictions behind them."""

    scores: dict[str, float]
    validation: dict[str, float]
    predictions: Predictions


class Result(BaseModel):
    """What a job or an evaluation found. `docs/formats.md` describes each field."""

    format: int = migrate.FORMAT
    task: str
    evaluated: dict[str, str] | None = None
    names: dict[str, str]
    row: dict[str, str]
    scores: dict[str, float]
    caveats: list[str]
    details: dict[str, Any]
    config: Settings
    seeded: list[str]
    templates: dict[str, str] | None = None
    ignored: list[str]
    versions: dict[str, str | None] = {}
    commits: dict[str, str] = {}
    data_hashes: dict[str, str]
    inputs: dict[str, str | None]
    identity: str
    predictions: Predictions = Predictions()
    corpora: dict[str, CorpusResult] | None = None
    validation_caveat: str | None = None

    @property
    def validation(self) -> dict[str, float]:
        """The scores on validation data, if there was any."""
        return self.details.get("validation") or {}

    @property
    def finds_aspects(self) -> bool:
        """Whether its model finds aspects, for which it was then scored."""
        return "span_f1" in self.scores

    @property
    def experiment(self) -> Settings:
        """The settings that could change its scores."""
        return without(self.config, self.ignored)

    @property
    def corpus_settings(self) -> dict[str, Settings]:
        """The `data` settings of each of its corpora, by name."""
        first = self.names["data"].partition("+")[0]
        return {first: self.config["data"], **self.config.get("other_data", {})}

    def by_corpus(self) -> list["Result"]:
        """A result for each of its corpora, as if that had been the first."""
        if not self.corpora:
            return [self]
        first, *_ = settings = self.corpus_settings
        hashes = {
            k if "/" in k or k == "examples" else f"{first}/{k}": v
            for k, v in self.data_hashes.items()
        }
        results = []
        for name, corpus in self.corpora.items():
            others = {other: data for other, data in settings.items() if other != name}
            changes = {
                "names": self.names | {"data": name, "trained_on": self.names["data"]},
                "scores": corpus.scores,
                "details": self.details | {"validation": corpus.validation},
                "config": self.config | {"data": settings[name], "other_data": others},
                "data_hashes": {k.removeprefix(f"{name}/"): v for k, v in hashes.items()},
                "predictions": corpus.predictions,
                "corpora": None,
            }
            results.append(self.model_copy(update=changes))
        return results

    def write(self, folder: Path, name: str = RESULT) -> None:
        content = self.model_dump(exclude_none=True, exclude={"predictions"})
        if predictions := self.predictions.model_dump(exclude_defaults=True):
            content["predictions"] = predictions
        write_json(folder / name, content)


def read_result(folder: StoredPath, name: str = RESULT) -> Result:
    """The result in a folder's file of that name, whichever release wrote it."""
    with reading(folder / name, migrate.FORMAT) as content:
        return Result.model_validate(migrate.result(content))


def find_result(folder: Path) -> Result | None:
    """The result in a folder, or None if it has no readable one."""
    with suppress(InputError, FileNotFoundError):
        return read_result(folder)
    return None


def read_status(folder: StoredPath) -> dict[str, Any]:
    """What job.json says, or nothing if it is absent or damaged."""
    with (
        suppress(InputError, FileNotFoundError),
        reading(folder / STATUS, migrate.FORMAT) as content,
    ):
        return content if content.keys() >= {"title", "seed", "settings"} else {}
    return {}


def find_runs(root: Path) -> list[Path]:
    """Every folder below `root` that holds a result, or a job that was planned."""
    runs = []
    for folder, children, files in os.walk(root):
        children[:] = sorted(name for name in children if name[0] != "." and name != "wandb")
        if RESULT in files or STATUS in files:
            runs.append(Path(folder))
    return runs


def package_versions() -> dict[str, str | None]:
    """Of the packages that a score may depend on. In a bare checkout, absc itself has none."""
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in _PACKAGES}
    return {name: package.version if package else None for name, package in installed.items()}
