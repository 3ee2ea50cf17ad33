"""Opinions for new text, from a training run's folder."""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from absc.config.encoders import ENCODER_FOLDER
from absc.data.corpus import Split
from absc.data.labels import CONFLICT
from absc.data.languages import other_languages
from absc.data.offsets import Annotation, find_aspect
from absc.data.read_log import ReadLog
from absc.data.reading import SentimentFile
from absc.document import Document, Example, Opinion
from absc.inference.progress import Progress
from absc.inference.rows import Results
from absc.models.base import WEIGHTS, Extractor
from absc.runs.result import MODEL, package_versions
from absc.runs.saved_model import load_model
from trees.encoder.checkpoint import pick_device
from trees.errors import InputError, first_line, require_choice
from trees.io.storage import digest, file_sha256, folder_digest

log = logging.getLogger(__name__)

_CHUNK = 256
_CHUNK_CHARACTERS = 50_000
_LONG_TEXT = 5000
_SKIPPED_FOR_LANGUAGE = (
    "skipped: in another language, which --any-language or any_language=True would label"
)
_HUB_NAME = re.compile(r"(?P<name>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(@(?P<revision>\S+))?")
_RUN_FILES = ["*.json", WEIGHTS, f"{ENCODER_FOLDER}/*", "inputs/*"]


def locate_run(run: str | Path) -> Path:
    """A run's folder. `OWNER/NAME[@REVISION]` is on the hub, unless a folder `OWNER` is here."""
    named = _HUB_NAME.fullmatch(run) if isinstance(run, str) else None
    if not named or Path(named["owner"]).exists():
        return Path(run).expanduser()
    from huggingface_hub import snapshot_download

    try:
        name, revision = named["name"], named["revision"]
        return Path(snapshot_download(name, revision=revision, allow_patterns=_RUN_FILES))
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        cause = f"cannot be fetched from the Hugging Face hub: {first_line(error)}"
        raise InputError(f"{run} is not a folder, and {cause}") from error


class Predictor:
    """A trained run, ready to predict. `absc.load` makes it, and explains the arguments.

    Attributes:
        labels: those that the run knows.
        scheme: the name of the annotation scheme that it follows, or None for its default.
    """

    def __init__(
        self,
        run: Path,
        device: str = "auto",
        trees: str | Path | None = None,
        trust_provider: bool = False,
        any_language: bool = False,
        scheme: str | None = None,
    ) -> None:
        saved = load_model(run, device)
        if trees is not None:
            if "trees" not in saved.recipe:
                raise InputError("This run's model uses no trees, so it cannot take yours.")
            saved.recipe["trees"] = {"_target_": "trees.ConlluTrees", "path": str(trees)}
            saved.recipe["by_sentence"] = False
        self.labels, self._run = saved.labels, run
        self._languages = None if any_language else saved.languages
        self.pipeline = saved.pipeline(trust_provider)
        here, trained = self.pipeline.fingerprints, saved.fingerprints
        if here.get("vectors") != trained.get("vectors"):
            raise InputError(
                f"The {saved.recipe['vectors']['name']} vectors here ({here.get('vectors')}) are "
                f"not those that {run} was trained on ({trained.get('vectors')})."
            )
        if trees is None and here.get("trees") != trained.get("trees"):
            log.warning("The tree source has changed since training, so labels may differ.")
        if here.get("model") != trained.get("model"):
            log.warning("The model's code has changed since training, so labels may differ.")
        self._model, self.scheme = self.pipeline.model, scheme
        if scheme is not None:
            require_choice(
                "The scheme", scheme, [each.name for each in self._model.schemes_learnt()]
            )
        self._network = self._model.load(self.pipeline.width, len(self.labels), run)
        self._network.to(pick_device(device)).eval()

    @property
    def finds_aspects(self) -> bool:
        """Whether the run can find aspects, and so has a working `extract`."""
        return isinstance(self._model, Extractor)

    @property
    def layers(self) -> frozenset[str]:
        """Which of `opinions` and `categories` it predicts, beside aspects and labels."""
        return self._model.scheme(self.scheme).layers

    def predict(
        self, text: str, aspect: str, *, start: int | None = None, ordinal: int | None = None
    ) -> Opinion:
        """Label one aspect of a text.

        Args:
            aspect: its words, as they stand in the text.
            start, ordinal: if they occur twice, their first character or which of them, from 0.

        Returns:
            The opinion, with its `label` and `probabilities`.
        """
        self._require_language(text)
        offsets = find_aspect(Annotation(text, aspect, start), ordinal)
        ((_, (opinion,)),) = self.predict_documents([Document(text, (Opinion(*offsets),))])
        return opinion

    def extract(self, text: str) -> list[Opinion]:
        """Find the aspects of a text of any length, and return an opinion on each, in order."""
        self._require_language(text)
        return self._extract([Document(text)])[0]

    def predict_file(
        self,
        path: str | Path,
        *,
        skip_invalid: bool = False,
        columns: Mapping[str, str | None] | None = None,
        offsets: str | None = None,
    ) -> Iterator[Opinion]:
        """Stream the opinions of a file in any sentiment format. Its own labels are ignored.

        Args:
            path: if the file names no aspects, the run finds them.
            skip_invalid, columns, offsets: as the `data` settings of these names.
        """
        file = SentimentFile(path, skip_invalid, columns, offsets)
        for _, opinions in self.predict_rows(file):
            yield from opinions
        file.read_log.warn()

    def predict_rows(self, file: SentimentFile, progress: Progress | None = None) -> Results:
        """`predict_documents` for a file, but text in another language is skipped and counted.

        Args:
            progress: keeps the finished work, and gives back what an earlier attempt finished.
        """
        if file.names_aspects:
            documents = file.annotated(keep_conflict=CONFLICT in self.labels)
        elif self.finds_aspects:
            documents = file.documents()
        else:
            raise InputError(f"{file.no_aspects} This run cannot find aspects; model=span can.")
        predict = self._classify if file.names_aspects else self._extract
        # A whole chunk is kept or none of it, so that a continued job has the same batches.
        for chunk in _chunks(documents):
            chunk = list(self._in_known_languages(chunk, file.read_log))
            opinions = progress.step(partial(predict, chunk)) if progress else predict(chunk)
            yield from zip(chunk, opinions, strict=True)
        self.pipeline.report_truncation()

    def predict_documents(self, documents: Iterable[Document], extract: bool = False) -> Results:
        """Each document with an opinion on each aspect. With `extract`, the model finds those."""
        for chunk in _chunks(documents):
            opinions = self._extract(chunk) if extract else self._classify(chunk)
            yield from zip(chunk, opinions, strict=True)
        self.pipeline.report_truncation()

    def identity(self) -> str:
        """A hash of all that the predictions depend on, apart from the text."""
        files = [file_sha256(self._run / name) for name in (MODEL, WEIGHTS)]
        files.append(folder_digest(self._run / ENCODER_FOLDER))
        settings = self.pipeline.fingerprints, self._languages, self.scheme
        return digest([package_versions(), files, *settings])

    def reasons_to_skip(self, texts: Sequence[str]) -> list[str | None]:
        """For each of a file's texts, None, or else that the run does not know its language."""
        if not self._languages:
            return [None] * len(texts)
        known, codes = ", ".join(self._languages), other_languages(texts, self._languages)
        return [code and f"another language ({code}; the run knows {known})" for code in codes]

    def _require_language(self, text: str) -> None:
        if reason := self.reasons_to_skip([text])[0]:
            advice = "To label it anyway, pass any_language=True to absc.load."
            raise InputError(f"This text is in {reason}. {advice}")

    def _in_known_languages(self, chunk: list[Document], read_log: ReadLog) -> Iterator[Document]:
        reasons = self.reasons_to_skip([document.text for document in chunk])
        for document, reason in zip(chunk, reasons, strict=True):
            if reason and not document.skipped:
                read_log.note(document.line, _SKIPPED_FOR_LANGUAGE)
                opinions = tuple(replace(o, dropped=o.dropped or reason) for o in document.opinions)
                document = replace(document, opinions=opinions, skipped=reason)
            yield document

    def _classify(self, documents: Sequence[Document]) -> list[list[Opinion]]:
        groups = [_examples(document, self.pipeline.config.max_words) for document in documents]
        if not (examples := list(chain(*groups))):
            return [[] for _ in documents]
        (encoded,) = self.pipeline.encode(
            self.pipeline.truncate(Split(examples, scheme=self.scheme))
        )
        opinions = self._model.predict(self._network, encoded, examples, self.labels)
        pending = (
            replace(opinion, aspect=" ".join(example.aspect_words), line=example.opinion.line)
            for example, opinion in zip(examples, opinions, strict=True)
        )
        return [list(islice(pending, len(group))) for group in groups]

    def _extract(self, documents: Sequence[Document]) -> list[list[Opinion]]:
        if not isinstance(self._model, Extractor):
            raise InputError(
                "This run cannot find aspects, so it must be given them: in an aspect column, or "
                "with --aspect. A run of model=span can find them."
            )
        texts = [Document("" if d.skipped else d.text, line=d.line) for d in documents]
        (encoded,) = self.pipeline.encode(Split(documents=texts, scheme=self.scheme))
        opinions = self._model.extract(self._network, encoded, self.labels)
        return [[replace(o, line=d.line) for o in opinions.get(d.text, [])] for d in texts]


def _examples(document: Document, max_words: int) -> list[Example]:
    """A document's examples, which in a long text hold only the words that truncation could keep.

    With all the words in each, time and memory would grow with length times aspects.
    """
    if len(document.text) <= _LONG_TEXT or len(document.opinions) < 2 or document.tree:
        return document.examples()
    text, examples = document.text, []
    starts = [start for start, _ in document.word_spans()]
    reach = max_words + 2  # The words at the edges may be split differently.
    for opinion in document.aspects:
        start, end = opinion.offsets
        first, last = bisect_left(starts, start) - reach, bisect_left(starts, end) + reach
        left = starts[first] if first > 0 else 0
        right = starts[last] if last < len(starts) else len(text)
        moved = replace(opinion, start=start - left, end=end - left)
        for example in replace(document, text=text[left:right], opinions=(moved,)).examples():
            examples.append(replace(example, text=text, opinion=opinion))
    return examples


def _chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Fewer documents at a time if they are long, so that memory is flat and progress shows."""
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        size += len(document.text)
        if len(chunk) == _CHUNK or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
