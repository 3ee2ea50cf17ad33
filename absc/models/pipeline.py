"""From examples to a network's inputs, in one way for training and for prediction."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any

from pydantic import PlainValidator

from absc.config.base import Config, Count
from absc.config.encoders import EncoderConfig
from absc.config.plugins import code_fingerprint, import_target
from absc.config.trees import TreeConfig, provider_fingerprint, require_parser
from absc.corpora.corpus import Split
from absc.data.overlap import text_hash
from absc.document import Example
from absc.models.asgcn import Asgcn
from absc.models.base import Encoded, Model
from absc.models.bert import Bert
from absc.models.lstm import Lstm
from absc.models.on_encoder import OnEncoder
from absc.models.pwcn import Pwcn
from absc.models.rgat import Rgat
from absc.models.sources import Sources
from absc.models.span import SpanModel
from absc.vectors.config import AnyVectors, Contextual
from trees.errors import InputError, require_choice
from trees.providers.conllu_file import GivenTrees
from trees.tree import AspectTreeProvider

MODELS: dict[str, type[Model]] = {
    "asgcn": Asgcn,
    "bert": Bert,
    "lstm": Lstm,
    "pwcn": Pwcn,
    "rgat": Rgat,
    "span": SpanModel,
}


def read_model(settings: Any) -> Model:
    """The model that the `model` settings describe, built in or from outside."""
    settings = settings if isinstance(settings, dict) else {"name": settings}
    if "_target_" not in settings:
        require_choice("model.name", settings.get("name"), MODELS)
        return MODELS[settings["name"]].read(settings, "model")
    kind = import_target(str(settings["_target_"]), "model")
    if not isinstance(kind, type) or not issubclass(kind, Model):
        raise InputError(f"The model {settings['_target_']} must be a subclass of absc.Model.")
    if kind.__abstractmethods__:
        raise InputError(f"The model {kind.__name__} needs a network method.")
    return kind.read(settings, "model")


AnyModel = Annotated[Model, PlainValidator(read_model)]


class PipelineConfig(Config):
    """The part of a training job's settings that prediction needs too.

    Attributes:
        tokenizer: every tree source gets text that fits this encoder, so that they compare.
        by_sentence: whether each sentence of a text is parsed alone. With None it is, unless the
            text is among `whole_texts` or has at most `whole_up_to` words.
        whole_texts: the hashes of the texts that a named corpus gives as one sentence.
    """

    model: AnyModel
    max_words: Count
    vectors: AnyVectors | None = None
    trees: TreeConfig | None = None
    tokenizer: EncoderConfig | None = None
    by_sentence: bool | None = False
    whole_texts: list[str] = []
    whole_up_to: int = 0


class Pipeline:
    """A model with the vectors, tree source and truncation that feed it.

    Attributes:
        model: that of the config, on top of the encoder if the vectors are fine-tuned.
        fingerprints: what decides the trees, the vectors and an outside model beyond the settings.
        width: that of the word vectors, or 0 if the model reads none.
    """

    def __init__(self, config: PipelineConfig) -> None:
        self.config, self.model = config, config.model
        self.whole_texts = set(config.whole_texts)
        self.fingerprints: dict[str, str | None] = {}
        provider = vectors = None
        if config.trees:
            provider = require_parser(config.trees.build())
            self.fingerprints["trees"] = provider_fingerprint(provider)
        if code := list(map(code_fingerprint, self.model.outside_code())):
            self.fingerprints["model"] = "+".join(code)
        encoders = [config.tokenizer.checkpoint] if config.tokenizer else []
        encoders += config.vectors.length_limits() if config.vectors else []
        self.width = 0
        if isinstance(config.vectors, Contextual) and config.vectors.fine_tune:
            self.model = OnEncoder.of(config.model, config.vectors)
            self.width = self.model.states.width
        elif config.vectors:
            vectors = config.vectors.build()
            self.fingerprints["vectors"], self.width = vectors.fingerprint, vectors.size
        self._truncator = self.model.truncator(config.max_words, list(dict.fromkeys(encoders)))

        self._by_sentence = config.by_sentence
        if not config.trees or isinstance(provider, GivenTrees | AspectTreeProvider):
            self._by_sentence = False
        elif config.trees.treebank_settings():  # A file's trees are looked up by the whole text.
            self._by_sentence = bool(config.by_sentence)
        self.sources = Sources(vectors, provider, self._is_split, config.model.reads_graphs)

    def keep_whole(self, texts: Iterable[str]) -> None:
        """Have each of these texts parsed as one sentence, unless `by_sentence` is true."""
        if self._by_sentence is None:
            self.whole_texts.update(map(text_hash, texts))

    def truncate(self, split: Split) -> Split:
        if not self._truncator:
            return split
        return replace(split, examples=list(map(self._truncator.truncate, split.examples)))

    def report_truncation(self) -> int:
        """Warn of the examples that were truncated since the last call, and count them."""
        return self._truncator.report() if self._truncator else 0

    def encode(self, *splits: Split, is_corpus: bool = False) -> list[Encoded]:
        """The network's inputs for each split, which must be truncated already."""
        return self.model.prepare(splits, self.sources, is_corpus)

    def _is_split(self, example: Example) -> bool:
        if self._by_sentence is not None:
            return self._by_sentence
        is_long = any(islice(re.finditer(r"\S+", example.text), self.config.whole_up_to, None))
        return is_long and text_hash(example.text) not in self.whole_texts
