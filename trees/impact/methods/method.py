"""What an impact method says of itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from trees.encoder.alignment import Subwords
    from trees.impact.readout import Readout


@dataclass(frozen=True)
class Method(ABC):
    """
    Attributes:
        name: its value of `impact.method`.
        title: what a picture calls it.
        caveat: what must be said beside scores that rest on it.
        mark: what a report adds to the name of the trees.
        needs_tuned_path: it opens up the layers, so it takes only BERT and RoBERTa.
        suits_spans: it may be advised between spans, where estimates are unmeasured.
        refine: the setting of that name, which each method reads in its own way.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    caveat: ClassVar[str | None] = None
    mark: ClassVar[str | None] = None
    needs_tuned_path: ClassVar[bool] = False
    suits_spans: ClassVar[bool] = False

    refine: int = 0

    def recipe(self) -> dict[str, Any]:
        """Its part of the cache key. Whatever changes its matrices must change this."""
        return {"method": self.name, "refine": self.refine}

    @abstractmethod
    def cost(self, pieces: "Subwords") -> int:
        """How many pieces go through the whole encoder, which is what time follows."""

    @abstractmethod
    def measure(self, encoder: Any, readouts: list["Readout"], memory: int) -> None:
        """Fill the readouts, using about `memory` bytes for a batch.

        Their texts have the same number of pieces, and two units or more.
        """
