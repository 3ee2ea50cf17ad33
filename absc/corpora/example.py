"""One aspect of one text, in words."""

from dataclasses import dataclass, field

from trees.tree import Span, Tree


@dataclass(frozen=True, slots=True)
class Example:
    """`aspect` counts words, and `offsets` characters of the document's whole `text`.

    `tree` is the file's own tree over `words`, if it brings one. `edges` are the positions
    at which its sentences, or the parts of a run-on one, begin, and then the number of words. They
    follow the line breaks and block tags of the text, which `words` alone cannot show.
    """

    words: tuple[str, ...]
    aspect: Span
    label: str | None = None
    line: int = 0
    text: str = field(default="", compare=False)
    offsets: Span = field(default=(0, 0), compare=False)
    tree: Tree | None = field(default=None, compare=False)
    edges: tuple[int, ...] | None = field(default=None, compare=False)

    @property
    def aspect_words(self) -> tuple[str, ...]:
        return self.words[slice(*self.aspect)]

    @property
    def sentence(self) -> str:
        """The same for all examples of one text, however it was split or capitalised."""
        return "".join(self.words).casefold()
