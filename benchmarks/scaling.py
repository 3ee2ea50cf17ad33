"""How time and peak memory grow with sentence length. Each figure has a process of its own."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch

from absc.probes.dataset import load_treebank
from trees.impact import exact
from trees.impact.masking import PerturbedMasking
from trees.impact.readout import Readout

LENGTHS = (10, 20, 50, 100, 200)
LONGEST_EXACT = 50
SAMPLED_PAIRS = 24


def measure(method: str, words: list[str], layer: int = -1) -> tuple[float, float]:
    """Seconds and peak gigabytes. Long exact runs are scaled up from a sample of their pairs."""
    masking = PerturbedMasking(method=method, layer=layer)
    masking.impact(words[:6])
    start, scale = time.perf_counter(), 1.0
    if method == "exact" and len(words) > LONGEST_EXACT:
        pieces, readings = masking.checkpoint.align(words), [masking.reading]
        pairs = torch.combinations(torch.arange(len(words)), with_replacement=True)
        scale = len(pairs) / SAMPLED_PAIRS
        with torch.inference_mode():
            readout = Readout(pieces, readings, masking.device)
            sample = pairs[:SAMPLED_PAIRS].to(masking.device)
            exact.measure_pairs(masking.encoder(readings), readout, sample, masking.memory)
    else:
        masking.impact(words)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return scale * (time.perf_counter() - start), peak / (1e9 if sys.platform == "darwin" else 1e6)


def main() -> None:
    text = [
        w for words in load_treebank(format="conllu", public="pud/PUD.conllu").texts for w in words
    ]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for length in LENGTHS:
            for method in ("exact", "fast"):
                seconds, peak = pool.submit(measure, method, text[:length]).result()
                mark = " (extrapolated)" if method == "exact" and length > LONGEST_EXACT else ""
                print(
                    f"{length:4} words {method:6}{seconds:8.1f} s{peak:6.2f} GB{mark}", flush=True
                )
        # One piece a word is the worst case. Every layer needs the same memory, so two will do.
        for method in ("exact", "fast"):
            _, peak = pool.submit(measure, method, ["the"] * 510, 2).result()
            print(f" 510 words {method:6}{'':10}{peak:6.2f} GB (two layers)", flush=True)


if __name__ == "__main__":
    main()
