"""How time and peak memory grow with sentence length. Each figure has a process of its own."""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import torch

from absc.config.data import TreebankConfig
from absc.config.trees import ImpactConfig
from absc.probes.treebank import load_treebank
from benchmarks.impact_choices import CHOICES
from trees.impact import passes
from trees.impact.methods import Exact
from trees.impact.readout import Readout

LENGTHS = (10, 20, 50, 100, 200)
LONGEST_EXACT = 50
SAMPLED_PAIRS = 24


def measure(
    choice: str, words: list[str], layer: int = -1, are_spans: bool = False
) -> tuple[float, float, bool]:
    """Measure one text in this process.

    Returns:
        The seconds, the peak gigabytes, and whether the seconds are scaled up from a sample of
        the pairs.
    """
    masking = ImpactConfig.read({**CHOICES[choice], "layer": layer}).build().masking
    # At full depth, so that every weight is in memory.
    masking.measure(masking.checkpoint.align(["a"] * 6), [masking.reading_at(-1, "dist")])
    subwords, readings = masking.checkpoint.align(words, are_spans), [masking.reading]
    start, scale = time.perf_counter(), 1.0
    if isinstance(masking.algorithm, Exact) and (are_spans or len(words) > LONGEST_EXACT):
        pairs = torch.combinations(torch.arange(len(words)), with_replacement=True)
        scale = len(pairs) / SAMPLED_PAIRS
        with torch.inference_mode():
            readout = Readout(subwords, readings, masking.device)
            sample = pairs[:SAMPLED_PAIRS].to(masking.device)
            passes.measure_pairs(masking.encoder(readings), {readout: sample}, masking.memory)
    else:
        masking.measure(subwords, readings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return scale * (time.perf_counter() - start), peak * bytes_per_unit / 1e9, scale != 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = ["exact/float32", "fast/float32"]
    parser.add_argument("--only", nargs="+", choices=CHOICES, default=default)
    parser.add_argument(
        "--words", type=int, nargs="+", help="these lengths, and not the max length"
    )
    options = parser.parse_args()
    text = [
        w
        for words in load_treebank(TreebankConfig(format="conllu", public="pud/PUD.conllu")).texts
        for w in words
    ]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for length, choice in product(options.words or LENGTHS, options.only):
            seconds, peak, is_scaled = pool.submit(measure, choice, text[:length]).result()
            mark = " (extrapolated)" if is_scaled else ""
            print(f"{length:4} words {choice:22}{seconds:8.1f} s{peak:6.2f} GB{mark}", flush=True)
        # Both reach the max length. Every layer needs the same memory, so two will do.
        longest = {} if options.words else {"spans": ["the " * 17] * 30, "words": ["the"] * 510}
        for (kind, units), choice in product(longest.items(), options.only):
            _, peak, _ = pool.submit(measure, choice, units, 2, kind == "spans").result()
            print(f"{len(units):4} {kind} {choice:22}{peak:16.2f} GB (two layers)", flush=True)


if __name__ == "__main__":
    main()
