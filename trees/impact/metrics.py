"""The impact metrics. Settings read this table, so it does not import torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Metric:
    """A value of `impact.metric`: what is read at a masked subword, and how a change is measured.

    Attributes:
        size: Turns a change of features [rows, features] into its impact [rows, 1].
        score: Turns the head's logits [subwords, vocabulary] into scores of the same shape. The
            true subword's score is the one feature. Without it, the features are hidden states.
        mark: What a report adds to the name of the trees.
    """

    size: Callable[["Tensor"], "Tensor"]
    score: Callable[["Tensor"], "Tensor"] | None = None
    mark: str | None = None

    @property
    def needs_head(self) -> bool:
        """Whether it reads the language-model head."""
        return self.score is not None

    def of_true_subword(self, logits: "Tensor", true_ids: "Tensor") -> "Tensor":
        """Pick the scores [subwords, 1] of `true_ids` from `logits` [subwords, vocabulary]."""
        assert self.score is not None
        return self.score(logits).gather(1, true_ids[:, None])


METRICS = {
    "dist": Metric(size=lambda change: change.norm(dim=1, keepdim=True)),
    "prob": Metric(size=lambda drop: drop, score=lambda logits: logits.softmax(-1), mark="prob"),
    "logit": Metric(size=lambda drop: drop, score=lambda logits: logits, mark="logit"),
}
