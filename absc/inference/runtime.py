"""What a `Predictor` needs of a loaded model, whichever library runs it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from absc.document import Document, Opinion
from absc.scheme import Scheme

Groups = list[list[Opinion]]  # The opinions of each of some documents.


class Runtime(ABC):
    """A model in memory. A `scheme` that it does not know stands for its default.

    Attributes:
        labels: those that it knows.
        languages: the ISO 639 codes of its training text, or None if unknown.
        schemes: the annotation schemes that it can follow.
        finds_aspects: whether `extract` works.
    """

    labels: list[str]
    languages: list[str] | None
    schemes: Sequence[Scheme]
    finds_aspects: bool

    @abstractmethod
    def classify(self, documents: Sequence[Document], scheme: str | None) -> Groups:
        """An opinion on each aspect of each document, apart from those that are dropped."""

    @abstractmethod
    def extract(self, texts: Sequence[str], scheme: str | None) -> Groups:
        """The opinions that it finds in each text, in reading order."""

    @abstractmethod
    def explain(
        self, documents: Sequence[Document], groups: Groups, scheme: str | None, is_given: bool
    ) -> Groups:
        """The opinions from `classify` if `is_given`, or else `extract`, with their evidence."""

    @abstractmethod
    def identity(self) -> object:
        """All of the model that its predictions depend on, as a JSON value."""

    def keep_whole(self, texts: Iterable[str]) -> None:  # noqa: B027
        """If it parses texts, have each of these parsed as one sentence."""

    def require_unseen(self, texts: Iterable[str]) -> None:  # noqa: B027
        """If its trees come from a trained model, refuse to score what that model learnt from."""

    def report_truncation(self) -> None:  # noqa: B027
        """If it truncates texts, warn of those that it has since the last call."""
