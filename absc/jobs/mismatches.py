"""Parts of a job that do not fit its data: tools for another language, and an unread encoder."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import trees
from absc.config.base import Config
from absc.config.encoders import BERT
from absc.config.trees import ImpactConfig, TreeConfig
from absc.data.languages import language_name, other_languages, training_languages
from absc.inference.exported import is_exported, read_export
from absc.inference.loading import locate_run
from absc.runs.job import JobConfig
from absc.runs.opinion_trees import OpinionTrees
from absc.runs.saved_model import load_model
from absc.vectors.config import File, Glove, Spacy
from trees.distill import saved
from trees.encoder.checkpoint import Checkpoint
from trees.errors import InputError
from trees.providers.spacy_parser import load_pipeline

_SAMPLE_TEXTS, _SAMPLE_WORDS, _WORDS_IN_A_GUESS = 200, 2000, 20
_MOST_FOREIGN = 0.2  # Real corpora have stray texts, and short ones are sometimes misjudged.
_SPACY_CODES = {"nb": ["no"], "xx": []}  # Those that the language identifier spells otherwise.
_MULTILINGUAL = "Set it to a multilingual encoder, such as FacebookAI/xlm-roberta-base"
_OWN_PARSER = "Set trees.path to a parser that `absc distill` made from such text"


class _Tool(NamedTuple):
    setting: str
    languages: Sequence[str]  # Empty if it serves many, or does not say.
    advice: str = "Change that setting"


def language_caveats(config: JobConfig, groups: Iterable[Sequence[str]]) -> list[str]:
    """Refuse each tree source, encoder or set of vectors that is for another language.

    Args:
        groups: the job's texts, by corpus and split. Each group may have its own language.

    Returns:
        A caveat for each such tool, if `any_language` allows them.
    """
    tools = [tool for prefix, part in config.walk() for tool in _tools(prefix, part)]
    samples = [texts[:: 1 + len(texts) // _SAMPLE_TEXTS] for texts in groups]
    foreign = {known: _foreign(samples, known) for known in {tuple(t.languages) for t in tools}}
    faults = {
        f"{setting} is for {_named(known)}, and the data has text in {_named([language])}": advice
        for setting, known, advice in tools
        if (language := foreign[tuple(known)])
    }
    if faults and not config.any_language:
        causes = " ".join(f"{cause}. {advice}." for cause, advice in faults.items())
        raise InputError(f"{causes} To run it as it is, with a caveat, set any_language=true.")
    return list(faults)


def _named(languages: Iterable[str]) -> str:
    return " or ".join(map(language_name, languages))


def require_encoder_read(source: TreeConfig | None, impact: ImpactConfig) -> None:
    """Refuse an `impact.model` beside a distilled parser that reads another encoder."""
    if source is None or impact.model == BERT or source.factory is not trees.DistilledTrees:
        return
    recipe = _recipe(source)
    if impact.checkpoint.fingerprint != recipe.encoder_fingerprint:
        raise InputError(
            f"This distilled parser reads {recipe.encoder}, so impact.model={impact.model} would "
            "change no tree. Leave it out, or run `absc distill` with it and set trees.path."
        )


def _foreign(samples: list[Sequence[str]], known: Sequence[str]) -> str | None:
    """The main other language of the first sample that has too much of such text."""
    for sample in samples if known else ():
        counts = Counter(filter(None, other_languages(sample, known)))
        if counts.total() > _MOST_FOREIGN * len(sample):
            return counts.most_common(1)[0][0]
    return None


def _tools(prefix: str, part: Config) -> Iterator[_Tool]:
    if checkpoint := part.encoder_checkpoint():
        name = "model.encoder" if prefix == "model." else f"{prefix.split('.')[-2]}.model"
        yield _Tool(name, _encoder_language(checkpoint), _MULTILINGUAL)
    elif isinstance(part, Spacy):
        yield _Tool("vectors.pipeline", _pipeline_language(part.pipeline))
    elif isinstance(part, Glove) and part.path is None:
        yield _Tool("vectors=glove", ["en"], "Use vectors=file or vectors=spacy")
    elif isinstance(part, Glove | File):
        yield _Tool("vectors.path", _only_language(part.build().first_words(_SAMPLE_WORDS)))
    elif isinstance(part, TreeConfig):
        yield from _source_tools(prefix, part)


def _source_tools(prefix: str, source: TreeConfig) -> Iterator[_Tool]:
    factory, arguments = source.factory, source.arguments
    if factory in (trees.ContentTrees, trees.ContentControl):
        code = arguments.get("language", "en")
        yield _Tool(f"{prefix}language", _SPACY_CODES.get(code, [code]))
    elif factory is trees.SpacyTrees:
        pipeline = arguments.get("pipeline", "en_core_web_sm")
        yield _Tool(f"{prefix}pipeline", _pipeline_language(pipeline))
    elif factory is trees.DistilledTrees:
        # Parsers that do not record their text's languages go by their teacher's grammar.
        made_from = _recipe(source).made_from
        grammar = made_from.get("trees", {}).get("language", "en")
        yield _Tool("the distilled parser", made_from.get("languages", [grammar]), _OWN_PARSER)
    elif factory is OpinionTrees:
        folder = locate_run(arguments.get("run") and str(arguments["run"]))
        model = read_export(folder) if is_exported(folder) else load_model(folder)
        yield _Tool(f"{prefix}run", model.languages or [])


def _recipe(source: TreeConfig) -> saved.Recipe:
    return saved.read_recipe(saved.locate(*map(source.arguments.get, ("path", "small"))))


def _pipeline_language(pipeline: str | Path) -> list[str]:
    code = load_pipeline(str(pipeline))[0].lang
    return _SPACY_CODES.get(code, [code])


def _encoder_language(checkpoint: Checkpoint) -> list[str]:
    """By its vocabulary, which a folder has too, and which training on other text never changes."""
    size = len(checkpoint.tokenizer)
    spread = [[number] for number in range(0, size, 1 + size // _SAMPLE_WORDS)]
    return _only_language(checkpoint.tokenizer.batch_decode(spread))


def _only_language(vocabulary: Iterable[str]) -> list[str]:
    """The language of a vocabulary, or none if it mixes several."""
    words = [word for word in map(str.strip, vocabulary) if len(word) > 1 and word.isalpha()]
    starts = range(0, len(words) - _WORDS_IN_A_GUESS, _WORDS_IN_A_GUESS)
    languages = training_languages(" ".join(words[n : n + _WORDS_IN_A_GUESS]) for n in starts)
    return languages if len(languages) == 1 else []
