"""A trained model in its run's folder: model.json, its weights, and copies of local inputs."""

import logging
import shutil
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from torch import nn

from absc.config.encoders import ENCODER_FOLDER, input_location
from absc.config.settings import Settings, flatten, put, without
from absc.corpora.corpus import Corpus
from absc.data.languages import training_languages
from absc.data.overlap import SentenceHashes
from absc.models.base import WEIGHTS, is_whole_archive
from absc.models.fine_tuned import is_whole_encoder
from absc.models.pipeline import Pipeline, PipelineConfig
from absc.models.pwcn import WEIGHTINGS
from absc.runs import migrate
from absc.runs.result import MODEL, find_result
from trees.errors import InputError
from trees.io.storage import atomic_path, file_sha256, reading, write_json

log = logging.getLogger(__name__)

# model.json names a built-in tree source by its key here, which outlives any move of its class.
TREE_SOURCES = {
    "attention": "trees.AttentionTrees",
    "by_sentence": "trees.BySentence",
    "conllu": "trees.ConlluTrees",
    "content": "trees.ContentTrees",
    "content_control": "trees.ContentControl",
    "distilled": "trees.DistilledTrees",
    "ensemble": "trees.Ensemble",
    "given": "trees.GivenTrees",
    "gold_opinions": "absc.models.sources.GoldOpinionTrees",
    "impact_graph": "trees.ImpactGraph",
    "induced": "trees.InducedTrees",
    "left_chain": "trees.LeftChain",
    "noise": "trees.NoiseTrees",
    "opinions": "absc.runs.opinion_trees.OpinionTrees",
    "random": "trees.RandomTrees",
    "right_chain": "trees.RightChain",
    "spacy": "trees.SpacyTrees",
}
_SOURCE = "tree_source"
_IN_RUN = "in_run"  # {"in_run": "inputs/0/vectors.txt"} stands for a path inside the folder.
_WITHHELD = "withheld"  # {"withheld": "parsed.conllu"} stands for text that a run must not copy.
_LARGE_BYTES = 10**9
_WEIGHT_PATTERNS = ("*.safetensors", "*.bin", "*.h5", "*.msgpack", "*.onnx")
_CORPUS_SUFFIXES = (
    ".conllu",
    ".conll",
    ".mrg",
    ".csv",
    ".tsv",
    ".xlsx",
    ".parquet",
    ".seg",
    ".raw",
)


class SavedModel(BaseModel):
    """What model.json holds.

    Attributes:
        recipe: the settings of a `PipelineConfig`.
        fingerprints: those that the pipeline had in training.
        languages: the ISO 639 codes of the training text's languages, or None if unknown.
        sentence_hashes: those of `train` and `dev`, from which an evaluation finds overlap.
    """

    format: int = migrate.FORMAT
    labels: list[str]
    recipe: Settings
    fingerprints: dict[str, str | None]
    languages: list[str] | None = None
    sentence_hashes: dict[str, SentenceHashes] = {}

    def pipeline(self, trust: bool) -> Pipeline:
        """Build the pipeline. Code from outside absc is imported only with `trust`."""
        for name, value in flatten(self.recipe):
            if name.endswith(f".{_WITHHELD}"):
                raise InputError(
                    f"This run took its trees from {value}, and keeps no copy of that text. Give "
                    "the trees of the text to label with --trees FILE.conllu, or trees= in Python."
                )
            is_class = name.endswith("._target_") and value not in TREE_SOURCES.values()
            is_function = name == "model.weighting" and value not in WEIGHTINGS
            if (is_class or is_function) and not trust:
                raise InputError(
                    f"This run's {name.split('.')[0]} setting names {value!r}, which is not part "
                    "of absc, and loading it runs its code. If you trust it, pass "
                    "--trust-provider or trust_provider=True."
                )
        return Pipeline(PipelineConfig.read(self.recipe))


def save_model(
    folder: Path,
    network: nn.Module,
    pipeline: Pipeline,
    recipe: Settings,
    corpus: Corpus,
    copy_inputs: bool,
) -> None:
    """Write all that `load_model` needs.

    Args:
        recipe: the pipeline's settings, as they were written.
        copy_inputs: copy local encoders, vectors and parsers, in place of referring to them.
    """
    recipe, config = _with_stable_names(recipe), pipeline.config
    recipe["whole_texts"] = sorted(pipeline.whole_texts)
    for name, commit in config.commits().items():
        put(recipe, name, commit)
    moved = pipeline.model.save(network, folder)
    saved = {key if "." in key else f"model.{key}": path for key, path in moved.items()}
    for name, path in saved.items():
        put(recipe, name, path and {_IN_RUN: path.relative_to(folder).as_posix()})

    treebanks = {f"trees.{n}" for n in config.trees.treebank_settings()} if config.trees else set()
    copies: dict[Path, str] = {}
    # `tokenizer` needs no weights. It comes last, and so shares a full copy if there is one.
    for name, value in config.locations():
        # `trees.run` needs a whole run, where the other settings read only its encoder.
        source = (
            Path(value).expanduser().resolve() if name.endswith(".run") else input_location(value)
        )
        if name in saved or not source.exists():
            continue
        if not copy_inputs or folder.resolve().is_relative_to(source):
            put(recipe, name, str(source))
        elif name in treebanks or (name.startswith("trees.") and _holds_text(source, corpus)):
            put(recipe, name, {_WITHHELD: source.name})
        else:
            if source not in copies:
                copies[source] = f"inputs/{len(copies)}/{source.name}"
                _copy(source, folder / copies[source], name != "tokenizer.model", corpus)
            put(recipe, name, {_IN_RUN: copies[source]})

    model = SavedModel(
        labels=corpus.labels,
        recipe=recipe,
        fingerprints=pipeline.fingerprints,
        languages=training_languages(corpus.train.texts),
        sentence_hashes={"train": corpus.train.hashes, "dev": corpus.dev.hashes},
    )
    if start := pipeline.model.start():
        model.languages = start.languages_with(model.languages or [])
        model.sentence_hashes = start.hashes_with(model.sentence_hashes)
    write_json(folder / MODEL, model.model_dump())


def load_model(folder: Path, device: str = "auto") -> SavedModel:
    """Read a run's model.json, whichever release wrote it, with this machine's paths and device."""
    if not (folder / MODEL).is_file():
        nested = next(chain(folder.glob(f"[!.]*/*/{MODEL}"), folder.glob(f"*/{MODEL}")), None)
        hint = f" Did you mean {nested.parent}?" if nested else ""
        raise InputError(f"{folder} is not a finished training run: it has no {MODEL}.{hint}")

    def restore(key: str, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"device": device, "memory_mb": None}.get(key, value)
        if _IN_RUN in value:
            if not (folder / value[_IN_RUN]).exists():
                raise InputError(f"{folder} is incomplete: it lacks {value[_IN_RUN]}.")
            return str(folder / value[_IN_RUN])
        if _SOURCE in value and "_target_" not in value:
            value["_target_"] = TREE_SOURCES[value.pop(_SOURCE)]
        return {inner: restore(inner, item) for inner, item in value.items()}

    with reading(folder / MODEL, migrate.FORMAT) as content:
        content = migrate.model(content, lambda: getattr(find_result(folder), "config", {}))
        if "model" not in content["recipe"]:
            raise InputError(f"{folder / MODEL} is damaged: it has no recipe.")
        return SavedModel.model_validate(content | {"recipe": restore("", content["recipe"])})


def damage(folder: Path) -> str | None:
    """What keeps the saved model from loading, if anything does."""
    try:
        load_model(folder)
    except InputError as error:
        return str(error)
    if (folder / ENCODER_FOLDER).is_dir() and not is_whole_encoder(folder / ENCODER_FOLDER):
        return f"{folder / ENCODER_FOLDER} is incomplete or damaged."
    is_whole = is_whole_archive(folder / WEIGHTS)
    return None if is_whole else f"{folder / WEIGHTS} is missing or damaged."


def _with_stable_names(settings: Settings) -> Settings:
    named = {k: _with_stable_names(v) if isinstance(v, dict) else v for k, v in settings.items()}
    for name, target in TREE_SOURCES.items():
        if named.get("_target_") == target:
            return {_SOURCE: name, **without(named, {"_target_"})}
    return named


def _holds_text(path: Path, corpus: Corpus) -> bool:
    """Whether this is a file in a corpus's format, or the job's own data under any name."""
    if not path.is_file() or any(map(path.match, _WEIGHT_PATTERNS)):
        return False
    return path.suffix.lower() in _CORPUS_SUFFIXES or file_sha256(path) in corpus.hashes.values()


def _copy(source: Path, target: Path, with_weights: bool, corpus: Corpus) -> None:
    if source.is_file():
        if (size := source.stat().st_size) > _LARGE_BYTES:
            log.warning("Copying %.1f GB into the run; copy_inputs=false avoids it.", size / 1e9)
        _copy_file(source, target)
        return
    by_name = shutil.ignore_patterns(".*", "wandb", *(() if with_weights else _WEIGHT_PATTERNS))

    def ignore(folder: str, names: list[str]) -> set[str]:
        return by_name(folder, names) | {n for n in names if _holds_text(Path(folder, n), corpus)}

    try:
        shutil.copytree(source, target, ignore=ignore, copy_function=_copy_file, dirs_exist_ok=True)
    except shutil.Error as error:  # It lists every file that failed, each with its cause.
        raise OSError(error.args[0][0][2]) from error


def _copy_file(source: str | Path, target: str | Path) -> None:
    with atomic_path(Path(target)) as scratch:
        shutil.copyfile(source, scratch)
