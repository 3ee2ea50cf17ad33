"""How time and peak memory grow with sentence length. Each figure has a process of its own."""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch

from absc.probes.dataset import load_treebank
from trees.impact import passes
from trees.impact.masking import PerturbedMasking
from trees.impact.readout import Readout

LENGTHS = (10, 20, 50, 100, 200)
LONGEST_EXACT = 50
SAMPLED_PAIRS = 24


def measure(
    method: str, words: list[str], layer: int = -1, are_spans: bool = False
) -> tuple[float, float]:
    """Seconds and peak gigabytes. Long exact runs are scaled up from a sample of their pairs."""
    masking = PerturbedMasking(method=method, layer=layer)
    # At full depth, so that every weight is in memory.
    masking.measure(masking.checkpoint.align(["a"] * 6), [masking.reading_at(-1, "dist")])
    pieces, readings = masking.checkpoint.align(words, are_spans), [masking.reading]
    start, scale = time.perf_counter(), 1.0
    if method == "exact" and (are_spans or len(words) > LONGEST_EXACT):
        pairs = torch.combinations(torch.arange(len(words)), with_replacement=True)
        scale = len(pairs) / SAMPLED_PAIRS
        with torch.inference_mode():
            readout = Readout(pieces, readings, masking.device)
            sample = pairs[:SAMPLED_PAIRS].to(masking.device)
            passes.measure_pairs(masking.encoder(readings), {readout: sample}, masking.memory)
    else:
        masking.measure(pieces, readings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return scale * (time.perf_counter() - start), peak * bytes_per_unit / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["exact", "fast"])
    methods = parser.parse_args().methods
    text = [
        w for words in load_treebank(format="conllu", public="pud/PUD.conllu").texts for w in words
    ]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for length in LENGTHS:
            for method in methods:
                seconds, peak = pool.submit(measure, method, text[:length]).result()
                mark = " (extrapolated)" if method == "exact" and length > LONGEST_EXACT else ""
                print(
                    f"{length:4} words {method:6}{seconds:8.1f} s{peak:6.2f} GB{mark}", flush=True
                )
        # Both fill the window. Every layer needs the same memory, so two will do.
        for kind, units in (("spans", ["the " * 17] * 30), ("words", ["the"] * 510)):
            for method in methods:
                _, peak = pool.submit(measure, method, units, 2, kind == "spans").result()
                print(f"{len(units):4} {kind} {method:6}{peak:16.2f} GB (two layers)", flush=True)


if __name__ == "__main__":
    main()
