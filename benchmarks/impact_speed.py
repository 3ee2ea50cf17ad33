"""Each method's speed against the textbook loop, timed in turn on every 100th PUD sentence."""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

import numpy as np
import torch

from absc.probes.dataset import load_treebank
from benchmarks.textbook import textbook_impact
from trees.encoder import kernels
from trees.impact.masking import PerturbedMasking


def product_flops(masking: PerturbedMasking, words: Sequence[str]) -> int:
    """The operations in the weight products that exact runs. Attention is not counted."""
    config, pieces = masking.checkpoint.config, masking.checkpoint.align(words)
    width = config.hidden_size
    projection = 2 * 3 * width**2
    layer = projection + 2 * width**2 + 4 * width * config.intermediate_size
    masked = pieces.units * (pieces.bounds[-1] - pieces.bounds[0])
    return masking.cost(pieces) * ((masking.depth - 1) * layer - projection) + masked * layer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=100)
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    texts = load_treebank(format="conllu", public="pud/PUD.conllu", every=options.every).texts
    exact = PerturbedMasking(device=options.device)
    checkpoint = exact.checkpoint
    stock = checkpoint.load_encoder().to(exact.device)
    build = partial(PerturbedMasking, method="fast", device=options.device)
    methods: dict[str, Callable[[Sequence[str]], np.ndarray]] = {
        "textbook": lambda words: textbook_impact(
            stock, checkpoint.align(words), checkpoint.tokenizer.mask_token_id
        ),
        "exact": exact.impact,
        "fast": build().impact,
        "fast, refine=3": build(refine=3).impact,
    }
    for method in methods.values():
        method(texts[0][:6])

    at_hand = [kernels.portable] + [kernels.packed] * torch.backends.mkldnn.is_available()
    seconds, error, rates = dict.fromkeys(methods, 0.0), 0.0, []
    for words in texts:
        matrices = {}
        for name, method in methods.items():
            start = time.perf_counter()
            matrices[name] = method(words)
            seconds[name] += time.perf_counter() - start
        error = max(error, abs(matrices["exact"] - matrices["textbook"]).max())
        rates.append(
            max(
                2 * 768 * 768 * 3072 / kernels._seconds(kernel, torch.float32) for kernel in at_hand
            )
        )

    print(f"{len(texts)} sentences on {exact.device}, {torch.get_num_threads()} threads")
    for name, spent in seconds.items():
        print(f"{name:16}{spent:8.1f} s{seconds['textbook'] / spent:7.2f}x")
    print(f"Largest gap between exact and textbook: {error:.1e}")
    if exact.device.type == "cpu":
        rate = sum(product_flops(exact, words) for words in texts) / seconds["exact"]
        print(f"Exact: {rate / 1e9:.0f} GFLOP/s. A bare product, timed after each sentence:")
        for name, bare in (("best", max(rates)), ("median", median(rates))):
            print(f"  {name:8}{bare / 1e9:5.0f} GFLOP/s, of which exact is {rate / bare:.0%}")


if __name__ == "__main__":
    main()
