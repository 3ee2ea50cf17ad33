"""A `topics.yaml`: the user's topics with their examples, and perhaps saved themes."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import yaml

from absc.analysis.grouping.topics import OTHER, OVERALL
from absc.analysis.grouping.vectors import Lemmas, WordVectors
from absc.analysis.sentiments import SENTIMENTS
from trees.errors import InputError, excerpt
from trees.io.storage import atomic_path
from trees.io.textfile import TextFile, line_error

FORMAT = 1
_EXAMPLES = "examples"
_LAYOUT = "Each line names a topic and lists its example words, as in `price: [cost, expensive]`."


@dataclass
class TopicFile:
    """Topics and themes, each with example words or phrases.

    Attributes:
        examples: those of each topic. The examples of `overall` are the product's own names.
        themes: by its topic, its name and its sentiment's number, those of each theme.
    """

    examples: dict[str, list[str]] = field(default_factory=dict)
    themes: dict[tuple[str, str, int], list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, given: str | Path | Mapping[str, Any], vectors: WordVectors) -> Self:
        """Read a file, or the mapping that one holds. `no` and `007` stay text."""
        if isinstance(given, Mapping):
            path, source = Path("topics"), json.dumps(dict(given), default=list, ensure_ascii=False)
        else:
            path, source = Path(given), TextFile(given).read().replace("\t", "  ")
        read, seen, owners = cls(), set(), dict[Lemmas, str]()
        for key, value in _entries(path, source):
            error = partial(line_error, path, key.start_mark.line + 1)
            topic = key.value.strip()
            if topic == "format" and str(value.value).isdecimal():
                if int(value.value) > FORMAT:
                    raise error(f"it has format {value.value}, from a later absc. Upgrade.")
                continue
            if not topic or topic.casefold() in seen:
                raise error(f"the topic {excerpt(topic)} needs a name of its own.")
            seen.add(topic.casefold())
            topic = topic.casefold() if topic.casefold() in (OTHER, OVERALL) else topic
            read._add(topic, value, partial(_examples, source, error), error)
            for word in read.examples.get(topic, ()):
                if not (lemmas := vectors.lemmas(word)):
                    raise error(f"the example {excerpt(word)} has no content word.")
                if owners.setdefault(lemmas, topic) != topic:
                    both = f"{excerpt(owners[lemmas])} and {excerpt(topic)}"
                    raise error(f"{excerpt(word)} is an example of both {both}.")
        return read

    def write(self, path: Path) -> None:
        """Write it so that `read` gives it back. A person can rename and move its themes."""
        content: dict[str, Any] = {topic: {_EXAMPLES: e} for topic, e in self.examples.items()}
        for (topic, name, sentiment), examples in self.themes.items():
            content.setdefault(topic, {}).setdefault(SENTIMENTS[sentiment], {})[name] = examples
        text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_style='"')
        with atomic_path(path) as scratch:
            scratch.write_text(f"format: {FORMAT}\n{text}", "utf-8", "backslashreplace")

    def topic_examples(self) -> dict[str, list[str]]:
        """Every topic but `overall`, with its examples. A topic's name is one itself."""
        listed: dict[str, list[str]] = {topic: [] for topic, _, _ in self.themes}
        return {topic: e for topic, e in (listed | self.examples).items() if topic != OVERALL}

    def product(self, vectors: WordVectors) -> set[str] | None:
        """The words for the product itself, if the file gives them."""
        names = self.examples.get(OVERALL)
        return None if names is None else {word for name in names for word in vectors.lemmas(name)}

    def _add(
        self,
        topic: str,
        node: yaml.Node,
        examples: Callable[[yaml.Node], list[str]],
        error: Callable[[str], InputError],
    ) -> None:
        if not isinstance(node, yaml.MappingNode):
            self.examples[topic] = examples(node)
            if not self.examples[topic]:
                raise error(f"the topic {excerpt(topic)} has no example. {_LAYOUT}")
            return
        for key, value in node.value:
            if key.value == _EXAMPLES:
                self.examples[topic] = examples(value)
            elif key.value in SENTIMENTS and isinstance(value, yaml.MappingNode):
                for name, phrases in ((str(n.value), p) for n, p in value.value):
                    self.themes[topic, name, SENTIMENTS.index(key.value)] = examples(phrases) or [
                        name
                    ]
            else:
                kinds = ", ".join(SENTIMENTS)
                raise error(f"a topic must hold a plain list of words, or themes under {kinds}.")


def _entries(path: Path, source: str) -> Iterator[tuple[yaml.ScalarNode, yaml.Node]]:
    try:
        root = yaml.compose(source, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = (error.context_mark or error.problem_mark).line + 1
        cause = f"this is not valid YAML ({error.problem}). {_LAYOUT}"
        raise line_error(path, line, cause) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML. {_LAYOUT}") from error
    entries = root.value if isinstance(root, yaml.MappingNode) else []
    if not entries or not all(isinstance(key, yaml.ScalarNode) for key, _ in entries):
        raise InputError(f"{path} names no topic. {_LAYOUT}")
    yield from entries


def _examples(source: str, error: Callable[[str], InputError], node: yaml.Node) -> list[str]:
    """Unless it is quoted, an item also ends at a comma, a semicolon or a line break."""
    found = []
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if not isinstance(item, yaml.ScalarNode):
            raise error(f"a topic must hold a plain list of words. {_LAYOUT}")
        typed = item.value if item.style else source[item.start_mark.index : item.end_mark.index]
        found += [typed] if item.style and item is not node else re.split(r"[,;\n]", typed)
    return [words.strip() for words in found if words.strip()]
