"""The base class of the impact methods."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from trees.encoder.alignment import Subwords
    from trees.impact.readout import Readout


@dataclass(frozen=True)
class Method(ABC):
    """A way to fill an impact matrix.

    Attributes:
        name: Its value of `impact.method`.
        title: Its name in a plot.
        caveat: What must be said beside scores that rest on it.
        mark: What a report adds to the name of the trees.
        needs_optimised_encoder: Whether it runs layers in steps, and so needs BERT or RoBERTa.
        refine: The setting of that name, which each method reads in its own way.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    caveat: ClassVar[str | None] = None
    mark: ClassVar[str | None] = None
    needs_optimised_encoder: ClassVar[bool] = False

    refine: int = 0

    def recipe(self) -> dict[str, Any]:
        """Its part of the cache key. Whatever changes its matrices must change this."""
        return {"method": self.name, "refine": self.refine}

    @abstractmethod
    def cost(self, subwords: "Subwords") -> int:
        """Estimate the work for a text, as the number of subwords that the encoder processes."""

    @abstractmethod
    def measure(self, encoder: Any, readouts: list["Readout"], memory: int) -> None:
        """Fill the matrices of some texts.

        Args:
            encoder: An `Encoder`, which is optimised if the method needs that.
            readouts: The texts, which have the same number of subwords, and two units or more.
            memory: The working memory of a batch, in bytes.
        """
