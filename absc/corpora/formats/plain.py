"""Plain text: one raw review a line."""

from collections.abc import Iterator

from absc.corpora.document import Document
from trees.io.textfile import TextFile


def read(file: TextFile) -> Iterator[Document]:
    for number, line in file.lines():
        if line.strip():
            yield Document(line, (), {"text": line}, number)
