"""The trees for all aspects of a long review, sentence by sentence, against one aspect by default.

A review is Restaurant's training sentences in a row, with one aspect in every 80 words. Each figure
starts from an empty cache and a loaded encoder.
"""

import argparse
import tempfile
from functools import partial

from absc.corpora import downloads
from absc.corpora.cutting import Cutter
from absc.corpora.example import Example
from absc.corpora.reading import SentimentFile
from benchmarks.impact_choices import machine, timed
from trees.impact.cache import CachedImpact
from trees.impact.masking import PerturbedMasking
from trees.providers.by_sentence import BySentence, split_sentences
from trees.providers.induced import InducedTrees
from trees.tree import checked_parse

MAX_WORDS, WORDS_AN_ASPECT = 100, 80


def review(size: int) -> list[Example]:
    """The aspects of a review of at least `size` words."""
    corpus = SentimentFile(downloads.fetch("semeval14/Restaurants_Train.xml.seg"))
    words: list[str] = []
    aspects = []
    for example in {e.sentence: e for e in corpus if e.words[-1] == "."}.values():
        if len(words) < size:
            aspects.append((len(words) + example.aspect[0], len(words) + example.aspect[1]))
            words += example.words
    marks = range(WORDS_AN_ASPECT // 2, size, WORDS_AN_ASPECT)
    nearest = [min(aspects, key=lambda span: abs(span[0] - mark)) for mark in marks]
    return [Example(tuple(words), aspect) for aspect in nearest]


def measure(masking: PerturbedMasking, aspects: list[Example], by_sentence: bool) -> float:
    cutter = Cutter(MAX_WORDS, [masking.checkpoint])
    texts = [cutter.cut(example).words for example in aspects]
    with tempfile.TemporaryDirectory() as folder:
        whole = InducedTrees(CachedImpact(masking, folder))
        parse = partial(checked_parse, BySentence(whole) if by_sentence else whole, texts)
        _, seconds = timed(parse, masking.device)
    seen = {sentence for text in texts for sentence in split_sentences(text)}
    print(
        f"{len(aspects[0].words):4} words,{len(aspects):3} aspects, which see{len(seen):3} "
        f"sentences of{sum(map(len, seen)):4} words:{seconds:8.1f} s",
        flush=True,
    )
    return seconds


def loaded(name: str, masking: PerturbedMasking) -> PerturbedMasking:
    _, seconds = timed(partial(masking.impact, ["a"] * 6), masking.device)
    print(f"{name}, loaded in {seconds:.1f} s on {machine(masking.device)}", flush=True)
    return masking


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[200, 400, 800])
    parser.add_argument("--no-baseline", action="store_true", help="it takes most of the time")
    options = parser.parse_args()
    quick = loaded("Fast, int8, by sentence", PerturbedMasking(method="fast", precision="int8"))
    for size in options.words:
        aspects = review(size)
        seconds = measure(quick, aspects, by_sentence=True)
    if not options.no_baseline:
        default = loaded("The default", PerturbedMasking(device="cpu"))
        baseline = measure(default, [aspects[len(aspects) // 2]], by_sentence=False)
        print(f"All aspects take {seconds / baseline:.3f} of the default's time for one.")


if __name__ == "__main__":
    main()
