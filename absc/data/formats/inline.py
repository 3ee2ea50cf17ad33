"""PyABSA's inline tags: `The [B-ASP]soup[E-ASP] was cold . $LABEL$ Negative`."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from absc.data.labels import as_written
from absc.data.offsets import Annotation, checked, find_aspect, same_words
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.io.textfile import TextFile
from trees.tree import Span

_TAG = re.compile(r"(\[(?:[BE]-)?ASP\])")
_LABELS = re.compile(r"\$LABEL\$|!sent!")


class Tagged(NamedTuple):
    """A text without its tags, and what they said."""

    text: str
    spans: list[Span]
    labels: list[str]

    def opinions(self, line: int, term: str = "", label: str = "") -> tuple[Opinion, ...]:
        """In a table, the row's own `term` picks among the spans, and its `label` comes first."""
        pairs = list(zip(self.spans, self.labels, strict=True))
        if term.strip():
            pairs = [pair for pair in pairs if same_words(self.text[slice(*pair[0])], term)]
            pairs = pairs if len(pairs) == 1 else [(find_aspect(Annotation(self.text, term)), "")]
        return tuple(
            Opinion(*span, as_written(label) or as_written(tagged), line) for span, tagged in pairs
        )


def has_tags(text: str) -> bool:
    return bool(_TAG.search(text))


def untag(text: str) -> Tagged:
    """The text without its tags, with the offsets and labels of the tagged aspects."""
    if not has_tags(text):
        return Tagged(text, [], [])
    text, *tail = _LABELS.split(text, maxsplit=1)
    parts = _TAG.split(text.rstrip() if tail else text)
    stretches, tags = parts[::2], parts[1::2]
    if not tags or len(tags) % 2 or "[E-ASP]" in tags[::2] or "[B-ASP]" in tags[1::2]:
        raise AspectError("unpaired tags", "the aspect's tags do not pair up.")
    plain, edges = "".join(stretches), list(accumulate(map(len, stretches)))
    spans = [checked(plain, span) for span in zip(edges[::2], edges[1::2], strict=False)]
    labels = tail[0].split(",") if tail and tail[0].strip() else [""] * len(spans)
    if len(labels) != len(spans):
        message = f"there are {len(spans)} tagged aspects, but {len(labels)} labels."
        raise AspectError("labels that do not match the tags", message)
    return Tagged(plain, spans, labels)


def without_markup(sample: str) -> str:
    return "\n".join(_LABELS.split(line)[0] for line in _TAG.sub("", sample).split("\n"))


def read(file: TextFile, read_log: ReadLog, tokenised: bool) -> Iterator[Document]:
    """A document for each line."""
    for number, line in file.lines():
        if not line.strip():
            continue
        try:
            tagged = untag(line)
            if not tagged.spans:
                raise AspectError("no aspect", "no aspect is tagged with [B-ASP] and [E-ASP].")
        except AspectError as error:
            skipped = read_log.reject(number, error.kind, str(error))
            yield Document(line, (), {"text": line}, number, skipped)
        else:
            fields = {"text": tagged.text}
            yield Document(tagged.text, tagged.opinions(number), fields, number, None, tokenised)
