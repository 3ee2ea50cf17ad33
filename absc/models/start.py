"""A trained span model that a run goes on from: another run, an export, or the ready model.

An export is first restored to float32, in the cache and in a run's layout. So the package needs no
second copy of the ready model's weights.
"""

import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import save_file
from torch import Tensor

from absc import paths
from absc.config.encoders import ENCODER_FOLDER
from absc.corpora import statements
from absc.data.overlap import SentenceHashes
from absc.data.reading import SentimentFile, read_documents
from absc.document import Document
from absc.inference import exported
from absc.scheme import Scheme, choose_scheme
from trees.errors import InputError, excerpt
from trees.io.storage import digest, write_json

_MODEL, _WEIGHTS = "model.json", "weights.pt"
# The parts of each layer in `exporting/encoder.py`, and their names in transformers.
_LINEAR = {
    "packed": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "mixed": ["attention.output.dense"],
    "inner": ["intermediate.dense"],
    "outer": ["output.dense"],
}
_NORMS = {"middle": "attention.output.LayerNorm", "last": "output.LayerNorm"}


@dataclass(frozen=True)
class Start:
    """A span run's folder, with the content of its model.json."""

    folder: Path
    saved: Mapping[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        with suppress(OSError, ValueError, LookupError):
            saved = json.loads((folder.expanduser() / _MODEL).read_bytes())
            if saved["recipe"]["model"]["schemes"]:
                return cls(folder.expanduser(), saved)
        raise InputError(
            f"model.keep_heads needs a finished run of model=span, and {folder} is none."
        )

    @property
    def labels(self) -> list[str]:
        return self.saved["labels"]

    @cached_property
    def schemes(self) -> list[Scheme]:
        """Its schemes. A run's classifier learns, and is scored, with no help from the votes."""
        stored = self.saved["recipe"]["model"]["schemes"]
        alone = (
            s | {"calibration": s["calibration"] | {"votes": 0.0}} if "calibration" in s else s
            for s in stored
        )
        return list(map(Scheme.model_validate, alone))

    def heads(self) -> dict[str, Tensor]:
        """The weights of its `SpanHeads`."""
        return torch.load(self.folder / _WEIGHTS, "cpu", weights_only=True)

    def source_of(self, scheme: Scheme) -> int:
        """The number of its scheme whose heads a new one begins with."""
        return self.schemes.index(choose_scheme(self.schemes, scheme.name))

    def labels_for(self, labels: Sequence[str]) -> list[str]:
        """Its own labels, which must include those of the new data."""
        if unknown := [label for label in labels if label not in self.labels]:
            raise InputError(
                f"The model that this run starts from has no label {excerpt(unknown[0])}. It knows "
                f"{', '.join(self.labels)}. Rename yours with data.labels."
            )
        return self.labels

    def schemes_for(self, learnt: Sequence[Scheme]) -> list[Scheme]:
        """The new data's schemes, which keep what a small sample may not show.

        If none of them marks opinion words, its default scheme stays, so that it still finds those.
        """
        schemes = []
        for scheme in learnt:
            source = self.schemes[self.source_of(scheme)]
            kept = {
                "calibration": source.calibration or scheme.calibration,
                "implicit_aspects": source.implicit_aspects or scheme.implicit_aspects,
            }
            schemes.append(scheme.model_copy(update=kept) if scheme.opinions else scheme)
        default = choose_scheme(self.schemes, None)
        is_lost = default.opinions and not any(scheme.opinions for scheme in schemes)
        return [*schemes, default] if is_lost else schemes

    def languages_with(self, languages: Sequence[str]) -> list[str] | None:
        """Its languages and these, or None if its own are unknown."""
        known = self.saved.get("languages")
        return known and list(dict.fromkeys([*known, *languages]))

    def hashes_with(self, splits: Mapping[str, SentenceHashes]) -> dict[str, SentenceHashes]:
        """The hashes of each split, with those of its own sentences, which are learnt too."""
        joined = dict(splits)
        for name, stored in self.saved.get("sentence_hashes", {}).items():
            texts, sentences = (
                getattr(joined[name], kind).union(stored[kind]) for kind in ("texts", "sentences")
            )
            joined[name] = SentenceHashes(texts=texts, sentences=sentences)
        return joined


def is_ready(encoder: str) -> bool:
    """Whether a setting names the ready model. A model's folder of that name comes first."""
    return encoder == "ready" and not any(Path(encoder).glob("*.json"))


@cache
def reminders() -> list[Document]:
    """Sentences in all the ready model's languages, which keep a run from forgetting its marks."""
    return read_documents([SentimentFile(statements.fetch("statements/written"))], None)[0]


def restored(encoder: str) -> Path | None:
    """The export that a setting names, as a run's folder. It is None for any other encoder."""
    folder = exported.READY if is_ready(encoder) else Path(encoder).expanduser()
    if not exported.is_exported(folder):
        return None
    model = exported.read_export(folder)
    target = paths.cache_dir() / "restored" / digest(model.model_dump(mode="json"))
    if not target.is_dir():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            _restore(folder, model, Path(scratch, "run"))
            with suppress(OSError):  # Another job of a sweep was quicker.
                Path(scratch, "run").rename(target)
    return target


def _restore(folder: Path, model: exported.ExportedModel, run: Path) -> None:
    import onnx

    graphs = {
        name: onnx.load_model_from_string(content)
        for name, content in model.parts(folder).items()
        if name != exported.TOKENIZER
    }
    settings = {
        each.key: json.loads(each.value) for each in graphs[exported.ENCODER].metadata_props
    }
    if not settings:
        raise InputError(f"{folder} is from an earlier absc, so no run can start from it.")
    weights = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for graph in graphs.values()
        for tensor in graph.graph.initializer
    }
    # The graph has RoBERTa's offset and the segment in its positions, so it is always a BERT.
    config = settings["config"] | {"model_type": "bert", "architectures": ["BertModel"]}
    config |= {"max_position_embeddings": len(weights["positions"]), "type_vocab_size": 2}
    encoder = run / ENCODER_FOLDER
    write_json(encoder / "config.json", config)
    save_file(_encoder_weights(weights, config["num_hidden_layers"]), encoder / "model.safetensors")
    (encoder / exported.TOKENIZER).write_bytes(model.read(folder, exported.TOKENIZER))
    tokenizer = {"tokenizer_class": "PreTrainedTokenizerFast", **settings["special_tokens"]}
    write_json(
        encoder / "tokenizer_config.json",
        tokenizer | {"model_max_length": len(weights["positions"])},
    )

    heads = {
        name.removeprefix("heads."): w for name, w in weights.items() if name.startswith("heads.")
    }
    torch.save(heads, run / _WEIGHTS)
    saved = {
        "labels": model.labels,
        "languages": model.languages,
        "recipe": {"model": {"schemes": [model.scheme.model_dump()]}},
        "sentence_hashes": {k: v.model_dump() for k, v in exported.read_hashes(folder).items()},
    }
    write_json(run / _MODEL, saved)


def _encoder_weights(graph: Mapping[str, Tensor], layers: int) -> dict[str, Tensor]:
    """A checkpoint of transformers, from the weights of the encoder's graph."""
    positions = graph["positions"]
    weights = {
        "embeddings.word_embeddings.weight": graph["words_levels"] * graph["words_steps"],
        "embeddings.position_embeddings.weight": positions,
        "embeddings.token_type_embeddings.weight": torch.zeros_like(positions[:2]),
    }
    norms = {"norm": "embeddings.LayerNorm"}
    for n in range(layers):
        norms |= {f"{part}{n}": f"encoder.layer.{n}.{name}" for part, name in _NORMS.items()}
        for part, names in _LINEAR.items():
            whole = (graph[f"{part}{n}_levels"] * graph[f"{part}{n}_steps"]).T
            whole = whole * graph.get(f"{part}{n}_scales", 1)
            for kind, packed in (("weight", whole), ("bias", graph[f"{part}{n}_bias"])):
                for name, piece in zip(names, packed.chunk(len(names)), strict=True):
                    weights[f"encoder.layer.{n}.{name}.{kind}"] = piece.contiguous().clone()
    for part, name in norms.items():
        weights |= {f"{name}.{kind}": graph[f"{part}_{kind}"] for kind in ("weight", "bias")}
    return weights
