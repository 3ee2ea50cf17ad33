"""What is read at a masked piece, and how its change becomes an impact. Imports no torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Metric:
    """
    Attributes:
        size: a change of features [rows, features] -> its impact [rows, 1].
        score: the head's logits [pieces, vocabulary] -> scores of the same shape, of which the
            true piece's is the one feature. Without it, the features are the hidden states.
        mark: what a report adds to the name of the trees.
    """

    size: Callable[["Tensor"], "Tensor"]
    score: Callable[["Tensor"], "Tensor"] | None = None
    mark: str | None = None

    @property
    def needs_head(self) -> bool:
        return self.score is not None

    def of_true_piece(self, logits: "Tensor", true_ids: "Tensor") -> "Tensor":
        """[pieces, vocabulary] and [pieces] -> [pieces, 1]."""
        assert self.score is not None
        return self.score(logits).gather(1, true_ids[:, None])


METRICS = {
    "dist": Metric(size=lambda change: change.norm(dim=1, keepdim=True)),
    "prob": Metric(size=lambda drop: drop, score=lambda logits: logits.softmax(-1), mark="prob"),
    "logit": Metric(size=lambda drop: drop, score=lambda logits: logits, mark="logit"),
}
