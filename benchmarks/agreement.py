"""How far the estimates' trees are from exact ones, on PUD under the paper protocol."""

import argparse
from statistics import fmean

from absc.config.impact import build_impact
from absc.config.settings import Settings
from absc.output.scores import describe
from absc.probes.dataset import load_treebank
from absc.probes.kind import Rules
from trees.providers.induced import InducedTrees

VARIANTS: dict[str, Settings] = {
    "exact": {},
    "fast": {"method": "fast"},
    "refine": {"method": "fast", "refine": 3},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=["fast", "refine"], help=", ".join(VARIANTS))
    parser.add_argument("--every", type=int, default=10)
    options = parser.parse_args()
    treebank = load_treebank(format="conllu", public="pud/PUD.conllu", every=options.every)
    print(f"{len(treebank.items)} sentences, {sum(map(len, treebank.texts))} words")

    exact: list[int] = []
    for name in ["exact", *options.variants]:
        impact = build_impact({"model": "google-bert/bert-base-uncased", **VARIANTS[name]})
        outcome = treebank.probe(InducedTrees(impact), Rules(paper=True))
        heads = [head for tree in outcome.predicted for head in tree]
        exact = exact or heads
        shared = fmean(ours == theirs for ours, theirs in zip(heads, exact, strict=True))
        print(f"{name:10}{describe(outcome.scores)}; {shared:.1%} of heads as exact", flush=True)


if __name__ == "__main__":
    main()
