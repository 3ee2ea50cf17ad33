"""Three lines an example: the sentence with `$T$`, the aspect, the label."""

from collections.abc import Iterator

from absc.corpora.example import Example, Tally
from trees.errors import excerpt

MARKER = "$T$"


def read(tally: Tally) -> Iterator[Example]:
    lines = tally.file.lines()
    for number, sentence in lines:
        if not sentence.strip():
            continue
        aspect, label = (next(lines, (0, ""))[1].strip() for _ in range(2))
        if not aspect:
            raise tally.file.error(number + 1, "expected the aspect, but the line is empty.")
        for offset, (role, found) in enumerate([("aspect", aspect), ("label", label)], start=1):
            if MARKER in found:
                cause = f"expected the {role}, found the sentence {excerpt(found)}."
                raise tally.file.error(number + offset, f"{cause} An example has three lines.")
        if MARKER not in sentence:
            tally.reject(number, f"no {MARKER}", f"{excerpt(sentence)} has no {MARKER} marker.")
            continue
        before, _, after = sentence.partition(MARKER)
        words = before.split()
        span = (len(words), len(words) + len(aspect.split()))
        words += aspect.split() + after.replace(MARKER, f" {aspect} ").split()
        yield Example(tuple(words), span, label or None, number)
