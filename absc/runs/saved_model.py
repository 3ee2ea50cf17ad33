"""A trained model in its run's folder: model.json, its weights, and copies of local inputs."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

import trees
from absc.config.encoders import ENCODER_FOLDER, input_location
from absc.config.settings import Settings, flatten, put
from absc.corpora.corpus import Corpus
from absc.corpora.languages import training_languages
from absc.corpora.overlap import SentenceHashes, text_hash
from absc.fitting.trainer import is_whole_archive
from absc.models.finetuned import is_whole_encoder
from absc.models.model import WEIGHTS
from absc.models.pipeline import WITHHELD, Pipeline
from absc.runs.folder import RESULT
from absc.runs.formats import FORMAT, read_versioned
from absc.runs.released import WHOLE_UP_TO, assumed_languages, parses_long_text_whole
from absc.runs.result import Result, read_result
from absc.runs.stored_corpus import stored_test_texts
from trees.errors import InputError
from trees.io.storage import file_sha256, write_json

log = logging.getLogger(__name__)
MODEL = "model.json"
_LARGE_BYTES = 10**9
_WEIGHT_PATTERNS = ("*.safetensors", "*.bin", "*.h5", "*.msgpack", "*.onnx")
_CORPUS_SUFFIXES = {
    ".conllu",
    ".conll",
    ".mrg",
    ".csv",
    ".tsv",
    ".xlsx",
    ".parquet",
    ".seg",
    ".raw",
}
_IN_RUN = "in_run"  # {"in_run": "inputs/0/vectors.txt"} stands for a path inside the folder.
_TRUSTED = {"absc.models.sources.GivenTrees", *(f"trees.{name}" for name in trees.__all__)}


@dataclass(frozen=True)
class SavedModel:
    """What model.json holds.

    Attributes:
        languages: the ISO 639-1 codes of the training text's languages, or None if unknown.
        sentence_hashes: what the texts of `train` and `dev` are known by, if the run stored that.
    """

    labels: list[str]
    recipe: Settings
    fingerprints: dict[str, str | None]
    languages: list[str] | None = None
    sentence_hashes: dict[str, dict[str, list[str]]] | None = None

    def require_trust(self) -> None:
        for name, target in flatten(self.recipe):
            if name.endswith("._target_") and str(target) not in _TRUSTED:
                raise InputError(
                    f"This run's {name.split('.')[0]} setting names {target!r}, which is not part "
                    "of absc, and loading it runs its code. If you trust it, pass "
                    "--trust-provider or trust_provider=True."
                )


def save_model(
    folder: Path, network: nn.Module, pipeline: Pipeline, corpus: Corpus, copy_inputs: bool
) -> None:
    recipe = pipeline.recipe.given()
    if pipeline.whole_texts:
        recipe["whole_texts"] = sorted(pipeline.whole_texts)
    for name, commit in pipeline.recipe.commits().items():
        put(recipe, name, commit)
    saved = {f"model.{key}": path for key, path in pipeline.model.save(network, folder).items()}
    for name, path in saved.items():
        put(recipe, name, path and {_IN_RUN: path.relative_to(folder).as_posix()})

    provider = pipeline.recipe.trees
    treebanks = {f"trees.{name}" for name in provider.treebank_settings()} if provider else set()
    is_corpus_file = _corpus_file_test(corpus)
    copies: dict[Path, str] = {}
    # The window needs only a tokenizer. It comes last, and shares a full copy if there is one.
    for name, value in pipeline.recipe.locations():
        source = input_location(value)
        if name in saved or not source.exists():
            continue
        if not copy_inputs or folder.resolve().is_relative_to(source):
            put(recipe, name, str(source))
            continue
        if name in treebanks or (name.startswith("trees.") and is_corpus_file(source)):
            put(recipe, name, {WITHHELD: source.name})
            continue
        if source not in copies:
            copies[source] = f"inputs/{len(copies)}/{source.name}"
            _copy(source, folder / copies[source], name != "window.model", is_corpus_file)
        put(recipe, name, {_IN_RUN: copies[source]})
    languages = training_languages(corpus.texts("train"))
    hashes = {split: SentenceHashes.of(corpus.texts(split)).to_json() for split in ("train", "dev")}
    model = SavedModel(corpus.labels, recipe, pipeline.fingerprints, languages, hashes)
    write_json(folder / MODEL, {"format": FORMAT, **vars(model)})


def load_model(folder: Path, device: str = "auto") -> SavedModel:
    """The recipe comes back with this machine's paths and device."""
    if not (folder / MODEL).is_file():
        nested = next(folder.glob(f"[!.]*/*/{MODEL}"), None) or next(
            folder.glob(f"*/{MODEL}"), None
        )
        hint = f" Did you mean {nested.parent}?" if nested else ""
        raise InputError(f"{folder} is not a finished training run: it has no {MODEL}.{hint}")
    content = read_versioned(folder / MODEL, ("labels", "recipe", "fingerprints"))
    if not isinstance(content["recipe"], dict) or "model" not in content["recipe"]:
        raise InputError(f"{folder / MODEL} is damaged: it has no recipe.")

    def restore(key: str, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"device": device, "memory_mb": None}.get(key, value)
        if _IN_RUN not in value:
            return {inner: restore(inner, item) for inner, item in value.items()}
        if not (folder / value[_IN_RUN]).exists():
            raise InputError(f"{folder} is incomplete: it lacks {value[_IN_RUN]}.")
        return str(folder / value[_IN_RUN])

    recipe, languages = restore("", content["recipe"]), content.get("languages")
    if "languages" not in content:
        languages = assumed_languages(_stored_result(folder).get("config", {}))
    if parses_long_text_whole(content):
        result = _stored_result(folder)
        tested = stored_test_texts(result, folder.parent) if result else []
        recipe |= {"by_sentence": None, "whole_up_to": WHOLE_UP_TO}
        recipe["whole_texts"] = list(map(text_hash, tested))
    hashes = content.get("sentence_hashes")
    return SavedModel(content["labels"], recipe, content["fingerprints"], languages, hashes)


def _stored_result(folder: Path) -> Result:
    """The run's result, or nothing, since a model loads without one."""
    try:
        return read_result(folder / RESULT)
    except (InputError, FileNotFoundError):
        return {}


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


def _corpus_file_test(corpus: Corpus) -> Callable[[Path], bool]:
    """A test for files of text: those in a corpus's format, and the job's own under any name."""

    def is_corpus_file(path: Path) -> bool:
        if not path.is_file():
            return False
        if path.suffix.lower() in _CORPUS_SUFFIXES:
            return True
        is_weights = any(map(path.match, _WEIGHT_PATTERNS))
        return not is_weights and file_sha256(path) in corpus.hashes.values()

    return is_corpus_file


def _copy(
    source: Path, target: Path, with_weights: bool, is_corpus_file: Callable[[Path], bool]
) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        if (size := source.stat().st_size) > _LARGE_BYTES:
            log.warning("Copying %.1f GB into the run; copy_inputs=false avoids it.", size / 1e9)
        shutil.copyfile(source, target)
        return
    by_name = shutil.ignore_patterns(".*", "wandb", *(() if with_weights else _WEIGHT_PATTERNS))

    def ignore(folder: str, names: list[str]) -> set[str]:
        return by_name(folder, names) | {n for n in names if is_corpus_file(Path(folder, n))}

    shutil.copytree(
        source, target, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True
    )
