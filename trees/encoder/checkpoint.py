"""An encoder on the hub or in a folder: its tokenizer, window, identity and weights."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from safetensors import SafetensorError
from safetensors.torch import load_file

from trees.encoder.alignment import Aligner, Subwords
from trees.encoder.bert import ROBERTA_FAMILY, Bert, is_bert_like
from trees.errors import InputError, excerpt, first_line
from trees.io.storage import digest, file_sha256

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_BOOKKEEPING = ("transformers_version", "_name_or_path")
_SHA256 = re.compile(r"[0-9a-f]{64}")


@contextmanager
def quiet_transformers(show_downloads: bool = False) -> Iterator[None]:
    """Silence the library's load reports and progress bars."""
    from transformers import logging as logs

    verbosity, had_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    if had_bars and not show_downloads:
        logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        if had_bars:
            logs.enable_progress_bar()


class Checkpoint:
    """Opens each part on first use, so that cached work never loads the weights."""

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
    def config(self) -> Any:
        import transformers

        with self._opening():
            return transformers.AutoConfig.from_pretrained(
                self.name, revision=self.commit, trust_remote_code=False
            )

    @cached_property
    def tokenizer(self) -> Any:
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
        return Aligner(self.tokenizer)

    @property
    def max_length(self) -> int:
        """The most pieces in one input, special tokens included."""
        positions = getattr(self.config, "max_position_embeddings", 512)
        if self.config.model_type in ROBERTA_FAMILY:
            positions -= self.config.pad_token_id + 1
        return int(min(positions, self.tokenizer.model_max_length))

    def align(self, units: Sequence[str], are_spans: bool = False) -> Subwords:
        """Split a text into pieces, and refuse one that the encoder cannot take."""
        if isinstance(units, str):
            raise InputError(f"Expected a list of words, got the string {excerpt(units)}.")
        if not units:
            raise InputError("A sentence needs at least one word.")
        pieces = self.aligner.align(units, are_spans)
        if len(pieces.ids) > self.max_length:
            raise InputError(
                f"{excerpt(' '.join(units))} has {len(pieces.ids)} pieces, beyond the "
                f"{self.max_length}-piece window of {self.name}. Shorten or split it."
            )
        return pieces

    @cached_property
    def architecture_id(self) -> str:
        settings = json.loads(self._files("config.json")[0].read_text(encoding="utf-8"))
        return digest({key: settings[key] for key in settings if key not in _BOOKKEEPING})

    @cached_property
    def weights_id(self) -> str:
        """Hashes the files, not the loaded tensors, so no library upgrade can change it."""
        return digest([self._sha256(file) for file in self._weight_files])

    @property
    def fingerprint(self) -> str:
        return digest([self.architecture_id, self.weights_id])

    def load_encoder(self) -> Any:
        """The bare encoder in float32."""
        import transformers

        return self._load(transformers.AutoModel, need_head=False)

    def load_frozen_encoder(self) -> Any:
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

    def load_masked_lm(self, need_head: bool) -> Any:
        import transformers

        return self._load(transformers.AutoModelForMaskedLM, need_head)

    def random_masked_lm(self, seed: int) -> Any:
        """The same architecture with weights that depend on the seed alone."""
        import transformers

        with torch.random.fork_rng(devices=[]), self._opening():
            model = transformers.AutoModelForMaskedLM.from_config(
                self.config, dtype=torch.float32, trust_remote_code=False
            )
        generator = torch.Generator().manual_seed(seed)
        spread = getattr(self.config, "initializer_range", 0.02)
        for _, weight in sorted(model.named_parameters()):
            if weight.dim() > 1:
                weight.data.normal_(0, spread, generator=generator)
        return model.eval()

    def _load(self, loader: Any, need_head: bool) -> Any:
        _ = self._weight_files  # Downloads the weights, with a progress bar.
        # Missing weights are drawn at random, which must not move the caller's random stream.
        with torch.random.fork_rng(devices=[]), self._opening():
            model, report = loader.from_pretrained(
                self.name,
                revision=self.commit,
                dtype=torch.float32,
                output_loading_info=True,
                trust_remote_code=False,
            )
        missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
        body = "" if model.base_model is model else model.base_model_prefix
        if lost := [key for key in missing if key.startswith(body)]:
            raise InputError(f"The encoder {self.name!r} lacks weights, such as {lost[0]}.")
        if missing and need_head:
            raise InputError(
                f"This metric needs a language-model head, and {self.name!r} has none "
                "(fine-tuning drops it). Use impact.metric=dist."
            )
        return model.eval()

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
    """Hub models are opened once a process. A folder can change, so it is read afresh."""
    folder = Path(name).expanduser()
    return Checkpoint(folder, revision) if folder.exists() else _from_hub(str(name), revision)


_from_hub = cache(Checkpoint)


def pick_device(name: str) -> torch.device:
    """`auto` is the first GPU where there is one, and the CPU otherwise."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError) as error:
        raise InputError(f"Cannot use the device {name!r}: {first_line(error)}") from error
