"""The settings of `absc train`, and the checks that they fit together."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from absc.config.base import Count, Name, Role
from absc.config.compose import Composed, distinct_corpora
from absc.config.data import XML_CORPORA, XML_FILES, SentimentData
from absc.config.settings import flatten, put, stated
from absc.config.trees import ImpactConfig, TreeConfig
from absc.corpora.corpus import SPLITS
from absc.models.base import Extractor
from absc.models.pipeline import AnyModel, read_model
from absc.runs.job import JobConfig
from absc.runs.result import Result
from absc.training.classifier import FitConfig
from absc.training.trainer import TrainerConfig
from absc.vectors.config import AnyVectors
from trees.errors import InputError, require_integer

_PAPER_CAVEAT = "paper protocol: chosen on the test set, so the scores are optimistic"


class TrainConfig(JobConfig):
    """The settings that `configs/train.yaml` explains."""

    data: SentimentData
    other_data: dict[str, SentimentData] = {}  # Those after the first of `data=[a,b,c]`.
    data_weights: list[Annotated[float, Field(ge=0, le=100)]] | None = None
    data_schemes: list[Name] | None = None
    fold: int | None = None
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    model: AnyModel
    vectors: AnyVectors
    trees: TreeConfig | None
    impact: Annotated[ImpactConfig, Role.MACHINE]  # It counts where `trees` refers to it.
    protocol: Literal["heldout", "paper"]
    max_words: Count
    by_sentence: bool | None = None
    fit: FitConfig
    trainer: TrainerConfig
    save_model: Annotated[bool, Role.MACHINE] = True
    copy_inputs: Annotated[bool, Role.MACHINE] = True

    @model_validator(mode="after")
    def _check_needs(self) -> Self:
        if self.trees is None and "trees" in self.model.needs():
            raise InputError("This model needs trees, so trees=none will not do. Try position.")
        if self.trees and "trees" not in self.unused():
            self.trees.check()
        return self

    @model_validator(mode="after")
    def _check_corpora(self) -> Self:
        count = 1 + len(self.other_data)
        for name in ("data_weights", "data_schemes"):
            if (values := getattr(self, name)) is not None and len(values) != count:
                raise InputError(f"{name} needs one value for each corpus, and data has {count}.")
        if self.data_weights and not self.data_weights[0]:
            raise InputError("The first corpus of data must have a weight above 0.")
        return self

    @model_validator(mode="after")
    def _check_fold(self) -> Self:
        counts = [data.folds for data in (self.data, *self.other_data.values()) if data.folds]
        if counts and self.fold is None:
            raise InputError(
                f"data.folds needs a fold. For all of them, add -m 'fold=range({counts[0]})'."
            )
        if self.fold is not None:
            if not counts:
                raise InputError("fold needs data.folds, the number of folds.")
            require_integer("fold", self.fold, least=0, most=min(counts) - 1)
        return self

    @classmethod
    def settle(cls, composed: Composed) -> None:
        """Fine-tuned vectors bring their schedule. For a model that finds aspects,
        `data=restaurant` is the job `data=restaurant_xml`.
        """
        settings = composed.settings
        if dict(flatten(settings)).get("vectors.fine_tune") is True:
            _schedule_fine_tuning(composed)
        if not isinstance(read_model(settings["model"]), Extractor):
            return
        names = composed.choices["data"].split("+")
        corpora = [settings["data"], *settings.get("other_data", {}).values()]
        for place, data in enumerate(corpora):
            if names[place] in XML_CORPORA and data["source"] == "public":
                names[place] = XML_CORPORA[names[place]]
                data |= {split: XML_FILES.get(str(data[split]), data[split]) for split in SPLITS}
        composed.choices["data"] = "+".join(distinct_corpora(names))
        if "other_data" in settings:
            settings["other_data"] = dict(zip(names[1:], corpora[1:], strict=True))

    def unused(self) -> set[str]:
        taken = {name for name in self.model.takes() if getattr(self, name)}
        unused = {"trees", "vectors"} - self.model.needs() - taken
        return unused | ({"by_sentence"} if "trees" in unused else set())

    def ignored(self) -> set[str]:
        is_named = all(data.is_named for data in (self.data, *self.other_data.values()))
        if is_named and not self.by_sentence:  # Null and false then train the same model.
            return super().ignored() | {"by_sentence"}
        return super().ignored()

    def caveats(self) -> list[str]:
        caveats = super().caveats()
        return [_PAPER_CAVEAT, *caveats] if self.protocol == "paper" else caveats

    def objective(self, result: Result) -> float | None:
        corpora = [each.validation for each in result.by_corpus() if each.validation]
        return self.model.objective(corpora) if corpora else None


def _schedule_fine_tuning(composed: Composed) -> None:
    """Change each setting that the user has neither named nor moved from its default."""
    current = dict(flatten(composed.settings))
    usual = (
        stated("", "train") | stated("schedule", current["protocol"]) | stated("vectors", "bert")
    )
    for name, value in stated("", "fine_tune").items():
        if name not in composed.named and current.get(name) == usual.get(name):
            put(composed.settings, name, value)
