"""Each method and precision against the textbook loop, timed in turn on every 100th PUD sentence.

The matrices go into the cache, where `agreement` finds them.
"""

import argparse
import sys
from functools import partial

import numpy as np

from absc.config.data import TreebankConfig
from absc.probes.treebank import load_treebank
from benchmarks.agreement import correlation
from benchmarks.impact_choices import CHOICES, add_choices, build, machine, timed
from benchmarks.textbook import textbook_impact
from trees.impact.masking import PerturbedMasking

TEXTBOOK = "The textbook loop"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_choices(parser, default=list(CHOICES))
    parser.add_argument("--every", type=int, default=100)
    options = parser.parse_args()
    texts = load_treebank(
        TreebankConfig(format="conllu", public="pud/PUD.conllu", every=options.every)
    ).texts
    impacts = {choice: build(choice, options.device) for choice in options.only}
    for impact in impacts.values():
        impact.masking.impact(texts[0][:6])

    exact = PerturbedMasking(device=options.device)
    encoder = exact.checkpoint.load_encoder().to(exact.device)
    seconds = dict.fromkeys([TEXTBOOK, *impacts], 0.0)
    matrices: dict[str, list[np.ndarray]] = {name: [] for name in seconds}
    for number, words in enumerate(texts, start=1):
        subwords, mask_id = exact.checkpoint.align(words), exact.checkpoint.tokenizer.mask_token_id
        matrix, spent = timed(partial(textbook_impact, encoder, subwords, mask_id), exact.device)
        matrices[TEXTBOOK].append(matrix)
        seconds[TEXTBOOK] += spent
        for choice, impact in impacts.items():
            matrix, spent = timed(partial(impact.masking.impact, words), exact.device)
            impact.store(impact.reading).put(subwords.key, matrix)
            matrices[choice].append(matrix)
            seconds[choice] += spent
        so_far = ", ".join(f"{name} {spent:.1f} s" for name, spent in seconds.items())
        print(f"After {number} of {len(texts)}: {so_far}", file=sys.stderr)

    print(f"{len(texts)} sentences, {sum(map(len, texts))} words, on {machine(exact.device)}")
    print(f"{'':22}{'Seconds':>9}{'Speed':>8}{'Correlation':>13}{'Largest gap':>13}")
    for name, spent in seconds.items():
        measured, expected = matrices[name], matrices[TEXTBOOK]
        difference = max(
            abs(ours - theirs).max() for ours, theirs in zip(measured, expected, strict=True)
        )
        speed, pearson = seconds[TEXTBOOK] / spent, correlation(measured, expected)
        print(f"{name:22}{spent:9.1f}{speed:7.1f}x{pearson:13.4f}{difference:13.1e}")


if __name__ == "__main__":
    main()
