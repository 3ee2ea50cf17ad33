"""Words a second on PUD: the distilled parsers, beside `impact=fast` and spaCy's parser.

The sources take turns, each with its model loaded and no cache. Impact is too slow for every
sentence, so it gets a tenth of each turn's.
"""

import argparse
from collections import Counter
from functools import partial

from absc.config.data import TreebankConfig
from absc.probes.treebank import load_treebank
from benchmarks.impact_choices import machine, timed
from trees.impact.masking import PerturbedMasking
from trees.providers.content import ContentControl
from trees.providers.distilled import DistilledTrees
from trees.providers.spacy_parser import SpacyTrees
from trees.tree import Sentences, Tree

BASELINE = "content, impact=fast"
TURN = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=5)
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    texts = load_treebank(
        TreebankConfig(format="conllu", public="pud/PUD.conllu", every=options.every)
    ).texts
    masking, decoder = PerturbedMasking(method="fast", device=options.device), ContentControl()

    def from_impact(sentences: Sentences) -> list[Tree]:
        return [decoder.decode(masking.impact(words), words) for words in sentences]

    sources = {
        BASELINE: from_impact,
        "distilled": DistilledTrees(device=options.device).parse,
        "distilled_small": DistilledTrees(device=options.device, small=True).parse,
        "spacy": SpacyTrees().parse,
    }
    for parse in sources.values():
        parse([texts[0][:6]])
    words: Counter[str] = Counter()
    seconds = dict.fromkeys(sources, 0.0)
    for first in range(0, len(texts), TURN):
        for name, parse in sources.items():
            turn = texts[first : first + TURN : 10 if name == BASELINE else 1]
            seconds[name] += timed(partial(parse, turn), masking.device)[1]
            words[name] += sum(map(len, turn))

    print(f"On {machine(masking.device)}")
    print(f"{'':22}{'Words':>7}{'A second':>10}{'Speed':>8}{'Of spaCy':>10}")
    rates = {name: words[name] / seconds[name] for name in sources}
    for name, rate in rates.items():
        ratios = f"{rate / rates[BASELINE]:7.1f}x{rate / rates['spacy']:10.3f}"
        print(f"{name:22}{words[name]:7}{rate:10.1f}{ratios}")


if __name__ == "__main__":
    main()
