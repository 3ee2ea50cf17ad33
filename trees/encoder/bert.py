"""BERT and RoBERTa for inference, in plain PyTorch.

Importing a model class of transformers takes about as long as importing PyTorch, which is much
longer than a first prediction. Training, and all other architectures, use transformers' classes.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

if TYPE_CHECKING:
    from transformers import PreTrainedConfig

ROBERTA_FAMILY = ("roberta", "xlm-roberta", "camembert")
# Each module's name here, and its name in a checkpoint of transformers.
_STORED_NAMES = {
    "words": "word_embeddings",
    "positions": "position_embeddings",
    "segments": "token_type_embeddings",
    "norm": "LayerNorm",
    "layers": "encoder.layer",
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "intermediate": "intermediate.dense",
    "output": "output.dense",
    "output_norm": "output.LayerNorm",
}


def is_bert_like(config: "PreTrainedConfig") -> bool:
    """Whether `Bert` implements the architecture of this transformers config."""
    return (
        config.model_type in ("bert", *ROBERTA_FAMILY)
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


class BertOutput(NamedTuple):
    """Hidden states under the names that transformers gives them, each [batch, length, width].

    Attributes:
        last_hidden_state: The last layer's output.
        hidden_states: The embeddings and then each layer's output, if they were asked for.
    """

    last_hidden_state: Tensor
    hidden_states: tuple[Tensor, ...]


class Embeddings(nn.Module):
    """The normalised sum of the subword, segment and position embeddings."""

    def __init__(self, config: "PreTrainedConfig") -> None:
        super().__init__()
        width = config.hidden_size
        self.words = _empty_embedding(config.vocab_size, width)
        self.positions = _empty_embedding(config.max_position_embeddings, width)
        self.segments = _empty_embedding(config.type_vocab_size, width)
        self.norm = nn.LayerNorm(width, config.layer_norm_eps)
        self._is_roberta, self._pad_id = config.model_type in ROBERTA_FAMILY, config.pad_token_id

    def forward(self, ids: Tensor, segments: Tensor | None = None) -> Tensor:
        """Embed `ids` and their `segments`, both [batch, length], as [batch, length, width]."""
        if self._is_roberta:  # It counts on from the padding id, and skips padding.
            is_token = ids != self._pad_id
            positions = is_token.cumsum(dim=1) * is_token + self._pad_id
        else:
            positions = torch.arange(ids.shape[1], device=ids.device)
        if segments is None:
            segments = torch.zeros_like(ids)
        return self.norm(self.words(ids) + self.segments(segments) + self.positions(positions))


class BertLayer(nn.Module):
    """One transformer layer: self-attention, and then a feed-forward block."""

    def __init__(self, config: "PreTrainedConfig") -> None:
        super().__init__()
        width = config.hidden_size
        self.heads = config.num_attention_heads
        self.query, self.key, self.value = (nn.Linear(width, width) for _ in range(3))
        self.attention_output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, config.layer_norm_eps)
        self.intermediate = nn.Linear(width, config.intermediate_size)
        self.activation = _activation(config.hidden_act)
        self.output = nn.Linear(config.intermediate_size, width)
        self.output_norm = nn.LayerNorm(width, config.layer_norm_eps)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """Transform `states` [batch, length, width]. `mask` [batch, 1, 1, length] picks keys."""
        queries, keys, values = (
            project(states).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        context = functional.scaled_dot_product_attention(queries, keys, values, mask)
        update = self.attention_output(context.transpose(1, 2).flatten(2))
        states = self.attention_norm(update + states)
        return self.output_norm(self.output(self.activation(self.intermediate(states))) + states)


class Bert(nn.Module):
    """A frozen BERT or RoBERTa, called as transformers' `BertModel` is. It has no dropout.

    Build one with `from_weights`.

    Args:
        config: A transformers config for which `is_bert_like` holds.
    """

    def __init__(self, config: "PreTrainedConfig") -> None:
        super().__init__()
        self.config = config
        self.embeddings = Embeddings(config)
        self.layers = nn.ModuleList(BertLayer(config) for _ in range(config.num_hidden_layers))

    @classmethod
    def from_weights(cls, config: "PreTrainedConfig", weights: Mapping[str, Tensor]) -> Self:
        """Build the encoder in float32. Weights of that type are shared, and not copied.

        Args:
            config: A transformers config for which `is_bert_like` holds.
            weights: A checkpoint of transformers, with or without a task's head.

        Returns:
            The encoder, on the device of the weights.

        Raises:
            KeyError: A weight is missing.
            RuntimeError: A weight has another shape than the config gives it.
        """
        with torch.device("meta"):
            encoder = cls(config)
        stored = {_modern_name(name): weight for name, weight in weights.items()}
        state = {name: stored[_stored_name(name)].float() for name in encoder.state_dict()}
        encoder.load_state_dict(state, assign=True)
        return encoder.requires_grad_(False).eval()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        output_hidden_states: bool = False,
    ) -> BertOutput:
        """Encode a batch.

        Args:
            input_ids: Subword ids, [batch, length].
            attention_mask: [batch, length], which is 0 at padding and 1 elsewhere.
            token_type_ids: Segment ids, [batch, length]. By default all are 0.
            output_hidden_states: Whether to keep the output of every layer.

        Returns:
            The hidden states.
        """
        mask = None if attention_mask is None else attention_mask.bool()[:, None, None]
        states, earlier = self.embeddings(input_ids, token_type_ids), []
        for layer in self.layers:
            if output_hidden_states:
                earlier.append(states)
            states = layer(states, mask)
        return BertOutput(states, (*earlier, states) if output_hidden_states else ())

    def get_input_embeddings(self) -> nn.Embedding:
        """The embedding matrix of the subwords."""
        return self.embeddings.words


def _empty_embedding(rows: int, width: int) -> nn.Embedding:
    # The usual constructor draws normal weights, which on the meta device imports torch's compiler.
    return nn.Embedding.from_pretrained(torch.empty(rows, width))


def _activation(name: str) -> Callable[[Tensor], Tensor]:
    if name == "gelu":
        return functional.gelu
    from transformers.activations import get_activation

    return get_activation(name)


def _stored_name(name: str) -> str:
    return ".".join(_STORED_NAMES.get(part, part) for part in name.split("."))


def _modern_name(name: str) -> str:
    """Drop the prefix that a model with a head adds, and TensorFlow's names in layer norms."""
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
