import pytest

from absc.data.reading import SentimentFile, read_documents
from absc.document import examples_of
from trees import InputError


def marked(example):
    start, end = example.aspect
    words = example.words
    return " ".join([*words[:start], f"[{' '.join(words[start:end])}]", *words[end:]])


def survives_damage(folder, content, at, noise):
    """Whether the damaged file gives sound examples, or an error that names it."""
    at %= len(content)
    path = folder / "damaged"
    path.write_bytes(content[:at] + noise + content[at + 2 :])
    try:
        return all(0 <= e.aspect[0] < e.aspect[1] <= len(e.words) for e in SentimentFile(path))
    except InputError as error:
        return str(path) in str(error)


@pytest.fixture
def read(write):
    """Each example of some content, as its words with the aspect in brackets, and its label."""

    def read_content(content, labels=None, skip_invalid=False, columns=None, name="file.txt"):
        file = SentimentFile(write(name, content), skip_invalid, columns)
        (documents,) = read_documents([file], labels)
        read_content.format, read_content.notes = file.format, "\n".join(file.read_log.lines())
        read_content.documents = documents
        return [(marked(example), example.label) for example in examples_of(documents)]

    return read_content
