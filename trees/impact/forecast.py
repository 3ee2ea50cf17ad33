"""How long a job's impact will take on this machine, and which settings would be faster."""

import logging
import timeit
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from trees.encoder.alignment import Pieces
from trees.encoder.precision import PRECISIONS
from trees.impact.encoders import TunedEncoder
from trees.impact.masking import PerturbedMasking
from trees.impact.methods import METHODS
from trees.impact.readout import Reading

log = logging.getLogger(__name__)

_WORTH_TIMING_PIECES = 100_000
_LONG_SECONDS = 300
_LONG_SENTENCE = 50
_WORTH_NAMING = 0.85  # The largest share of the time that still makes a choice faster.


def announce(masking: PerturbedMasking, texts: Sequence[Pieces], readings: list[Reading]) -> None:
    """Warn of a long job."""
    cost = sum(map(masking.cost, texts))
    if cost < _WORTH_TIMING_PIECES:
        return
    seconds = cost * seconds_per_piece(masking, readings)
    if seconds < _LONG_SECONDS:
        return
    advice = ""
    if shares := _faster_choices(masking, texts, readings):
        choices = (f"{name}, {_duration(share * seconds)}" for name, share in shares.items())
        advice += f" Faster, and less exact: {'; '.join(choices)}."
    long = [text for text in texts if text.units > _LONG_SENTENCE and not text.are_spans]
    if sum(map(masking.cost, long)) > cost / 2:
        advice += " If the texts hold several sentences each, train with by_sentence=true."
    log.warning(
        "Computing %s impact for %d texts will take about %s. An interrupted run resumes.%s",
        masking.method, len(texts), _duration(seconds), advice,
    )  # fmt: skip


@torch.inference_mode()
def seconds_per_piece(masking: PerturbedMasking, readings: list[Reading]) -> float:
    encoder, (ids, masked) = masking.encoder(readings), _typical_batch(masking)
    read = partial(encoder.read, ids, ids.new_zeros(len(masked)), masked, readings)
    return _seconds(lambda: read()[readings[0]], tries=2) / masked.numel()


def _faster_choices(
    masking: PerturbedMasking, texts: Sequence[Pieces], readings: list[Reading]
) -> dict[str, float]:
    """Settings, and the share of the time that each would take. The last may join the two best."""
    methods, precisions = (
        {name: share for name, share in group.items() if share < _WORTH_NAMING}
        for group in (_method_shares(masking, texts), _precision_shares(masking, readings))
    )
    shares = methods | precisions
    if methods and precisions:
        method, precision = (min(group, key=shares.__getitem__) for group in (methods, precisions))
        shares[f"{method} {precision}"] = shares[method] * shares[precision]
    return shares


def _method_shares(masking: PerturbedMasking, texts: Sequence[Pieces]) -> dict[str, float]:
    """Each possible method's share of this one's time."""
    cost = sum(map(masking.cost, texts))
    return {
        f"impact={name}": sum(map(method().cost, texts)) / cost
        for name, method in METHODS.items()
        if (masking.is_tuned or not method.needs_tuned_path)
        and (method.suits_spans or not texts[0].are_spans)
    }


@torch.inference_mode()
def _precision_shares(masking: PerturbedMasking, readings: list[Reading]) -> dict[str, float]:
    """The same for each precision that suits the device, by timing one layer."""
    encoder, (ids, masked) = masking.encoder(readings), _typical_batch(masking)
    if not isinstance(encoder, TunedEncoder):
        return {}
    states = encoder.embed(ids)[:1].repeat(len(masked), 1, 1)
    own = _seconds(partial(encoder.layers[0].forward, states))
    return {
        f"impact.precision={name}": _seconds(partial(layer.forward, states)) / own
        for name, precision in PRECISIONS.items()
        if name != masking.precision and precision.gains(masking.device)
        if (layer := encoder.first_layer_at(precision))
    }


def _typical_batch(masking: PerturbedMasking) -> tuple[Tensor, Tensor]:
    """Ids [1, length] and masks [batch, length]."""
    ids = masking.checkpoint.aligner.align(["a"] * 22).ids[: masking.checkpoint.window]
    masked = torch.eye(len(ids), dtype=torch.bool, device=masking.device)
    copies = 1 if masking.device.type == "cpu" else 32
    return torch.tensor([ids], device=masking.device), masked.repeat(copies, 1)


def _seconds(work: Callable[[], Tensor], tries: int = 5) -> float:
    # The first try warms up, and copying a value waits for a GPU.
    return min(timeit.repeat(lambda: work()[-1].cpu(), number=1, repeat=tries))


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{max(seconds / 60, 1):.0f} min"
