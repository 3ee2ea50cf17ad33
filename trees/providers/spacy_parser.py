"""Trees from a spaCy pipeline, over the corpus's own words."""

from functools import cache
from pathlib import Path
from typing import Any

from trees.errors import InputError, first_line
from trees.io.storage import folder_digest
from trees.tree import ROOT, Sentences, Tree

_UNUSED = ("ner", "lemmatizer")


def load_pipeline(name: str) -> tuple[Any, str]:
    """Load a spaCy pipeline, once in a process.

    Args:
        name: An installed spaCy package, or a folder.

    Returns:
        The pipeline and its fingerprint. That is a package's name and version, or a hash of a
        folder's files, since self-trained pipelines share a version.
    """
    folder = Path(name).expanduser()
    if folder.is_dir():
        content = folder_digest(folder)
        return _load(str(folder.resolve()), content), content
    nlp = _load(name)
    return nlp, "{lang}_{name}-{version}".format(**nlp.meta)


@cache
def _load(name: str, _content: str = "") -> Any:
    import spacy

    try:
        return spacy.load(name, exclude=_UNUSED)
    except OSError as error:
        if "[E050]" not in str(error):
            raise InputError(
                f"Cannot load the spaCy pipeline {name!r}: {first_line(error)}"
            ) from error
        raise InputError(
            f"The spaCy pipeline {name!r} is not installed. Run `python -m spacy download {name}`, "
            f"or `conda install -c conda-forge spacy-model-{name}`."
        ) from error


class SpacyTrees:
    """Labelled dependency trees from a spaCy pipeline.

    Args:
        pipeline: An installed spaCy package, or a folder. It must have a dependency parser.
    """

    def __init__(self, pipeline: str = "en_core_web_sm") -> None:
        self._nlp, self.fingerprint = load_pipeline(pipeline)
        if not any(
            "token.head" in self._nlp.get_pipe_meta(p).assigns for p in self._nlp.pipe_names
        ):
            raise InputError(f"The spaCy pipeline {pipeline!r} has no dependency parser.")

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Parse each list of words as one sentence, without spaCy's tokeniser.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence. Where spaCy gives several roots, the first heads the others.
        """
        from spacy.tokens import Doc

        docs = (
            Doc(self._nlp.vocab, list(words), sent_starts=[i == 0 for i in range(len(words))])
            for words in sentences
        )
        return [
            Tree.of_forest([ROOT if t.head == t else t.head.i for t in doc], [t.dep_ for t in doc])
            for doc in self._nlp.pipe(docs)
        ]
