"""Any model of word vectors, on top of an encoder that trains with it."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import torch
from torch import Tensor, nn

from absc.config.encoders import ENCODER_FOLDER
from absc.config.plugins import is_outside
from absc.corpora.corpus import Split
from absc.corpora.truncation import Truncator
from absc.models.base import Model, View
from absc.models.batching import Item, padding_mask
from absc.models.fine_tuned import Encoder, EncoderNetwork, save_encoder
from absc.vectors.config import Contextual
from trees.encoder.batches import word_masks
from trees.encoder.checkpoint import Checkpoint
from trees.encoder.word_states import WordStates, combined
from trees.errors import InputError

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# Ends the name of an argument [words, subwords] that makes word vectors of the encoder's states.
_POOLING = " from subwords"


class OnEncoder(Model):
    """What `vectors.fine_tune=true` makes of the model `head`, whose vectors `states` describes."""

    model_config = Model.model_config | {"arbitrary_types_allowed": True}

    head: Model
    states: WordStates
    head_learning_rate: float

    @classmethod
    def of(cls, head: Model, vectors: Contextual) -> "OnEncoder":
        return cls(head=head, states=vectors.build(), head_learning_rate=vectors.head_learning_rate)

    def needs(self) -> set[str]:
        return self.head.needs() - {"vectors"}

    def per_sentence(self) -> set[str]:
        names = self.head.per_sentence()
        return (
            {*names, *(name + _POOLING for name in names), "_ids", "_subwords"} if names else names
        )

    def encode(self, view: View) -> Item:
        """The head's arguments, with each that holds the word vectors left to the network."""
        checkpoint = self.states.checkpoint
        subwords = checkpoint.align(view.words)
        ids, (in_word,) = torch.tensor(subwords.ids), word_masks([subwords])
        if "" in view.words and (mask := checkpoint.tokenizer.mask_token_id) is not None:
            ids[in_word[view.words.index("")].bool()] = mask  # An explanation blanks one word.

        # Whatever the head computes from these shows in its result.
        unknown, item = torch.tensor(torch.nan).expand(len(view.words), self.states.width), {}
        for name, value in self.head.encode(replace(view, vectors=unknown)).items():
            if value is unknown:
                item[name + _POOLING] = in_word / in_word.sum(dim=1, keepdim=True)
            elif value.isnan().any():
                raise self._computed_too_early(name)
            else:
                item[name] = value
        if not any(name.endswith(_POOLING) for name in item):
            raise self._computed_too_early("its arguments")
        return item | {"_ids": ids, "_subwords": torch.tensor(len(ids))}

    def network(self, width: int, classes: int) -> nn.Module:
        head = self.head.network(width, classes)
        return HeadedEncoder(self.states.checkpoint.load_encoder(), self.states, head)

    def loss(self, network: nn.Module, inputs: Item, targets: Item) -> Tensor:
        assert isinstance(network, HeadedEncoder)
        return self.head.loss(network.output, network.with_vectors(inputs), targets)

    def learning_rates(self, network: nn.Module) -> dict[nn.Parameter, float]:
        head = network.get_submodule("output")
        rates = dict.fromkeys(head.parameters(), self.head_learning_rate)
        return rates | self.head.learning_rates(head)

    def save(self, network: nn.Module, folder: Path) -> dict[str, Path | None]:
        encoder = cast("PreTrainedModel", network.encoder)
        save_encoder(encoder, self.states.checkpoint.tokenizer, folder / ENCODER_FOLDER)
        moved = {"vectors.model": folder / ENCODER_FOLDER, "vectors.revision": None}
        return self.head.save(network.get_submodule("output"), folder) | moved

    def load(self, width: int, classes: int, folder: Path) -> nn.Module:
        head = self.head.load(width, classes, folder)
        return HeadedEncoder(self.states.checkpoint.load_frozen_encoder(), self.states, head)

    def word_weights(self, network: nn.Module, view: View) -> Tensor | None:
        assert isinstance(network, HeadedEncoder)
        if is_outside(type(self.head)):  # It may read the vectors, which cost a further pass.
            view = replace(view, vectors=network.vectors_of(self.encode(view)))
        return self.head.word_weights(network.output, view)

    def truncator(self, max_words: int, encoders: Sequence[Checkpoint]) -> Truncator | None:
        return self.head.truncator(max_words, encoders)

    def monitored(self, scores: Mapping[str, float]) -> str:
        return self.head.monitored(scores)

    def augment(self, split: Split, generator: random.Random) -> Split:
        return self.head.augment(split, generator)

    def _computed_too_early(self, name: str) -> InputError:
        return InputError(
            f"With vectors.fine_tune=true, {type(self.head).__name__}.encode must pass "
            f"view.vectors on unchanged, as they are learnt. Compute {name} in the network."
        )


class HeadedEncoder(EncoderNetwork):
    """An encoder whose word states are the vectors of another network, its `output`."""

    def __init__(self, encoder: Encoder, states: WordStates, output: nn.Module) -> None:
        super().__init__(encoder)
        # A third of the weights, and few of its rows are ever seen in training.
        encoder.get_input_embeddings().requires_grad_(False)
        self.output, self._layers, self._combine = output, states.layers, states.combine

    def forward(self, **inputs: Tensor) -> Tensor:
        """Logits [examples, classes], for a batch of what `OnEncoder.encode` gives."""
        return self.output(**self.with_vectors(inputs))

    def with_vectors(self, inputs: Item) -> Item:
        """The arguments of `output`."""
        inputs = dict(inputs)
        ids, counts = inputs.pop("_ids"), inputs.pop("_subwords")
        is_subword = padding_mask(counts, ids.shape[1])
        hidden_states = self.encoder(
            input_ids=ids.masked_fill(~is_subword, self.encoder.config.pad_token_id or 0),
            attention_mask=is_subword.long(),
            output_hidden_states=True,
        ).hidden_states
        states = combined(hidden_states, self._layers, self._combine)
        return {
            name.removesuffix(_POOLING): value @ states if name.endswith(_POOLING) else value
            for name, value in inputs.items()
        }

    @torch.no_grad()
    def vectors_of(self, item: Item) -> Tensor:
        """One example's word vectors [words, width], on the CPU."""
        device = next(self.parameters()).device
        inputs = self.with_vectors({name: value[None].to(device) for name, value in item.items()})
        name = next(name for name in item if name.endswith(_POOLING))
        return inputs[name.removesuffix(_POOLING)][0].cpu()
