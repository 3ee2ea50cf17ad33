"""An encoder on the hub or in a folder: its config, tokenizer, fingerprint and weights."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from safetensors import SafetensorError
from safetensors.torch import load_file

from trees.encoder.alignment import Aligner, Subwords
from trees.encoder.bert import ROBERTA_FAMILY, Bert, is_bert_like
from trees.errors import InputError, excerpt, first_line
from trees.io.storage import digest, file_sha256

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_METADATA_KEYS = ("transformers_version", "_name_or_path")
_SHA256 = re.compile(r"[0-9a-f]{64}")


@contextmanager
def quiet_transformers(show_downloads: bool = False) -> Iterator[None]:
    """Silence transformers' load reports, and its progress bars unless `show_downloads` is set."""
    from transformers import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if had_bars and not show_downloads:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


class Checkpoint:
    """A pretrained encoder. Each part is loaded on first use, so cached work loads no weights.

    Whatever cannot be loaded raises `InputError`. Code that is stored with a model is never run.

    Args:
        name: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit of that name on the hub.
    """

    def __init__(self, name: str | Path, revision: str | None = None) -> None:
        self.name = str(name)
        self._revision = revision
        self._is_folder = Path(name).exists()
        if self._is_folder and revision is not None:
            raise InputError(
                f"The encoder {self.name!r} is a folder, so it has no revision {revision!r}."
            )

    @cached_property
    def commit(self) -> str | None:
        """The hub commit that every file comes from, or None for a folder."""
        if self._is_folder:
            return None
        with self._opening():
            # The hub's cache keeps each commit's files in a folder of that name.
            config = hf_hub_download(self.name, "config.json", revision=self._revision)
        return Path(config).parent.name

    @cached_property
    def config(self) -> "PreTrainedConfig":
        """Its transformers config."""
        import transformers

        with self._opening():
            return transformers.AutoConfig.from_pretrained(
                self.name, revision=self.commit, trust_remote_code=False
            )

    @cached_property
    def tokenizer(self) -> "PreTrainedTokenizerBase":
        """Its transformers tokenizer."""
        import transformers

        # RoBERTa reads a word with no space before it as the middle of another word.
        with self._opening():
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.name,
                revision=self.commit,
                config=self.config,
                add_prefix_space=True,
                trust_remote_code=False,
            )
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"The encoder {self.name!r} has no tokenizer files.")
        return tokenizer

    @cached_property
    def aligner(self) -> Aligner:
        """The tokeniser of word lists, which does not check the max length."""
        return Aligner(self.tokenizer)

    @property
    def max_length(self) -> int:
        """The most subwords in one input, special tokens included."""
        positions = getattr(self.config, "max_position_embeddings", 512)
        if self.config.model_type in ROBERTA_FAMILY:
            positions -= self.config.pad_token_id + 1
        return int(min(positions, self.tokenizer.model_max_length))

    def align(self, units: Sequence[str], are_spans: bool = False) -> Subwords:
        """Tokenise a text for this encoder.

        Args:
            units: Its words, or its spans of words.
            are_spans: Whether the units are spans.

        Returns:
            The text, with the model's special tokens around it.

        Raises:
            InputError: The text is empty, or beyond the max length.
        """
        if isinstance(units, str):
            raise InputError(f"Expected a list of words, got the string {excerpt(units)}.")
        if not units:
            raise InputError("A sentence needs at least one word.")
        subwords = self.aligner.align(units, are_spans)
        if len(subwords.ids) > self.max_length:
            raise InputError(
                f"{excerpt(' '.join(units))} has {len(subwords.ids)} subwords, beyond the "
                f"max length of {self.max_length} for {self.name}. Shorten or split it."
            )
        return subwords

    @cached_property
    def architecture_id(self) -> str:
        """A hash of the config file, without the keys that say who saved it and where."""
        settings = json.loads(self._files("config.json")[0].read_text(encoding="utf-8"))
        return digest({key: settings[key] for key in settings if key not in _METADATA_KEYS})

    @cached_property
    def weights_id(self) -> str:
        """A hash of the weight files. It ignores loaded tensors, so no upgrade can change it."""
        return digest([self._sha256(file) for file in self._weight_files])

    @property
    def fingerprint(self) -> str:
        """A hash of the architecture and the weights, which does not depend on the name."""
        return digest([self.architecture_id, self.weights_id])

    def load_encoder(self) -> "PreTrainedModel":
        """Load the bare encoder as a model of transformers, which can be trained and saved.

        Returns:
            The model, in float32 on the CPU and in evaluation mode.
        """
        return self.load("AutoModel")[0]

    def load_frozen_encoder(self) -> "Bert | PreTrainedModel":
        """Load the bare encoder for inference alone, which is quicker than `load_encoder`.

        Returns:
            A `Bert` where `is_bert_like` holds, and otherwise transformers' model. Both are in
            float32 on the CPU, and are called in the same way.
        """
        if not is_bert_like(self.config):
            return self.load_encoder().requires_grad_(False)
        files = self._weight_files
        is_quantised = hasattr(self.config, "quantization_config")
        if files[0].suffix == ".safetensors" and not is_quantised:
            # transformers reads whatever this cannot, or else says what is wrong with it.
            with suppress(SafetensorError, OSError, KeyError, RuntimeError):
                weights = {name: t for file in files for name, t in load_file(file).items()}
                return Bert.from_weights(self.config, weights)
        return Bert.from_weights(self.config, self.load_encoder().state_dict())

    def random_masked_lm(self, seed: int) -> "PreTrainedModel":
        """Build a masked language model of the same architecture, with random weights.

        Args:
            seed: It alone fixes the weights.

        Returns:
            The model, in float32 on the CPU and in evaluation mode.
        """
        import transformers

        with torch.random.fork_rng(devices=[]), self._opening():
            model = transformers.AutoModelForMaskedLM.from_config(
                self.config, dtype=torch.float32, trust_remote_code=False
            )
        generator = torch.Generator().manual_seed(seed)
        std = getattr(self.config, "initializer_range", 0.02)
        for _, weight in sorted(model.named_parameters()):
            if weight.dim() > 1:
                weight.data.normal_(0, std, generator=generator)
        return model.eval()

    def load(self, auto_class: str) -> tuple["PreTrainedModel", bool]:
        """Load the encoder with a head, as a model of transformers.

        Args:
            auto_class: transformers' name for that kind of model, such as `AutoModelForMaskedLM`.

        Returns:
            The model, in float32 on the CPU and in evaluation mode, and whether the checkpoint has
            the weights of its head.
        """
        import transformers

        _ = self._weight_files  # Downloads the weights, with a progress bar.
        # Missing weights are drawn at random, which must not move the caller's random stream.
        with torch.random.fork_rng(devices=[]), self._opening():
            model, report = getattr(transformers, auto_class).from_pretrained(
                self.name,
                revision=self.commit,
                dtype=torch.float32,
                output_loading_info=True,
                trust_remote_code=False,
            )
        missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
        body = "" if model.base_model is model else model.base_model_prefix
        if lacking := [key for key in missing if key.startswith(body)]:
            raise InputError(f"The encoder {self.name!r} lacks weights, such as {lacking[0]}.")
        return model.eval(), not missing

    @cached_property
    def _weight_files(self) -> list[Path]:
        for name in _WEIGHT_FILES:
            if files := self._files(name) or self._shards(name):
                return files
        hint = "" if self._is_folder else ", or the hub cannot be reached"
        raise InputError(f"The encoder {self.name!r} has no {' or '.join(_WEIGHT_FILES)}{hint}.")

    def _sha256(self, file: Path) -> str:
        """The hub's cache links to a large file by its SHA-256, which saves reading it."""
        blob = file.resolve()
        if not self._is_folder and blob.parent.name == "blobs" and _SHA256.fullmatch(blob.name):
            return blob.name
        return file_sha256(file)

    def _files(self, name: str) -> list[Path]:
        if self._is_folder:
            return [path] if (path := Path(self.name, name)).is_file() else []
        with self._opening(show_downloads=True), suppress(EntryNotFoundError):
            return [Path(hf_hub_download(self.name, name, revision=self.commit))]
        return []

    def _shards(self, name: str) -> list[Path]:
        return [
            file
            for index in self._files(f"{name}.index.json")
            for shard in sorted(set(json.loads(index.read_text())["weight_map"].values()))
            for file in self._files(shard)
        ]

    @contextmanager
    def _opening(self, show_downloads: bool = False) -> Iterator[None]:
        try:
            with quiet_transformers(show_downloads):
                yield
        except InputError:
            raise
        except Exception as error:  # The hub, safetensors and tokenizers share no base class.
            if "trust_remote_code" in str(error):
                raise InputError(
                    f"The encoder {self.name!r} needs code that is stored with it, and absc never "
                    "runs stored code."
                ) from error
            at = "" if self._revision is None else f" at revision {self._revision!r}"
            raise InputError(
                f"Cannot load the encoder {self.name!r}{at} from a folder or the Hugging Face hub: "
                f"{first_line(error)}"
            ) from error


def open_checkpoint(name: str | Path, revision: str | None = None) -> Checkpoint:
    """Open an encoder. A hub model is opened once in a process, and a folder afresh each time.

    Args:
        name: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit of that name on the hub.

    Returns:
        The checkpoint, with nothing loaded yet.
    """
    folder = Path(name).expanduser()
    return Checkpoint(folder, revision) if folder.exists() else _from_hub(str(name), revision)


_from_hub = cache(Checkpoint)


def pick_device(name: str) -> torch.device:
    """Resolve a device setting.

    Args:
        name: A torch device, or `auto` for the first GPU if there is one and otherwise the CPU.

    Returns:
        The device, which has been checked to work.
    """
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError) as error:
        raise InputError(f"Cannot use the device {name!r}: {first_line(error)}") from error
