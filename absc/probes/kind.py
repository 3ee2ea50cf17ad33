"""What every kind of probe says of itself: its data, its work, its scores and its caveats."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from absc.probes.counts import Counts, ratios
from trees.errors import InputError
from trees.io.conll import write_conllu
from trees.providers.by_sentence import BySentence
from trees.tree import Sentences, TreeProvider, checked_parse


@dataclass(frozen=True)
class Format:
    """One value of `data.format`. `read` gives a file's items, each of which has `words`."""

    needs: str  # Ends the sentence "Set data.path to ...".
    read: Callable[[Path], Iterable[Any]]
    files_in: Callable[[Path, int | None], list[Path]] | None = None  # A folder, and its section.


@dataclass(frozen=True)
class Rules:
    paper: bool = False
    punctuation: bool = True


@dataclass(frozen=True)
class Findings:
    counts: Counts
    predicted: list[Any]  # As the kind's `save` takes them.
    details: dict[str, Any] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)

    @property
    def scores(self) -> dict[str, float]:
        return ratios(self.counts)


class Kind(ABC):
    """Unless it says otherwise, a kind takes dependency trees over words."""

    name: ClassVar[str]
    formats: ClassVar[Mapping[str, Format]]
    spans: ClassVar[bool] = False  # Whether its "words" are stretches of words.

    @abstractmethod
    def probe(self, gold: list[Any], provider: Any, rules: Rules) -> Findings: ...

    def require_fit(self, provider: object) -> None:
        if not isinstance(provider, TreeProvider):
            raise InputError(
                f"{type(provider).__name__} has no parse method, so it gives no dependency trees. "
                "Use a source such as trees=eisner."
            )

    def predict(self, provider: Any, texts: Sentences, by_sentence: bool = False) -> list[Any]:
        return checked_parse(BySentence(provider) if by_sentence else provider, texts)

    def save(self, path: Path, texts: Sentences, predicted: list[Any]) -> None:
        write_conllu(path, zip(texts, predicted, strict=True))
