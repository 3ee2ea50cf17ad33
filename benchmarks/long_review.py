"""The trees for the aspects of a long review: sentence by sentence, against `by_sentence=false`.

The review is Restaurant's training sentences in a row, and its aspects are spread evenly. The trees
are `trees=eisner impact=exact`. Each figure is processor time from an empty cache and a loaded
encoder. The baseline parses each aspect's window as one text. That takes so long that it is timed
on the first window, and scaled to the others by the subwords that pass through the encoder.
"""

import argparse
import tempfile
import time

from absc.corpora import downloads
from absc.corpora.cutting import Cutter
from absc.corpora.document import Aspect, Document
from absc.corpora.example import Example
from absc.corpora.reading import SentimentFile
from trees.impact.cache import CachedImpact
from trees.impact.masking import PerturbedMasking
from trees.providers.by_sentence import BySentence, split_sentences
from trees.providers.induced import InducedTrees

MAX_WORDS = 100


def review(size: int) -> Document:
    """A review of at least `size` words."""
    corpus = SentimentFile(downloads.fetch("semeval14/Restaurants_Train.xml.seg"))
    words: list[str] = []
    for sentence in dict.fromkeys(e.words for e in corpus if e.words[-1] == "."):
        if len(words) < size:
            words += sentence
    return Document(" ".join(words), tokenised=True)


def windows(document: Document, count: int, masking: PerturbedMasking) -> list[Example]:
    """The truncated examples of `count` aspects."""
    spans = document.word_spans()
    chosen = [spans[(2 * number + 1) * len(spans) // (2 * count)] for number in range(count)]
    marked = Document(document.text, tuple(Aspect(*span) for span in chosen), tokenised=True)
    return list(map(Cutter(MAX_WORDS, [masking.checkpoint]).cut, marked.examples()))


def seconds_to_parse(masking: PerturbedMasking, texts: list[list[tuple[str, ...]]]) -> float:
    """Each text is given as the parts that are parsed alone."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        BySentence(InducedTrees(CachedImpact(masking, folder))).parse_split(texts)
        return time.process_time() - start


def subwords(masking: PerturbedMasking, examples: list[Example]) -> int:
    """How many pass through the encoder if each distinct window is one text."""
    return sum(masking.cost(masking.checkpoint.align(w)) for w in {e.words for e in examples})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased")
    parser.add_argument("--words", type=int, default=800)
    parser.add_argument("--aspects", type=int, nargs="+", default=[4, 16, 64])
    options = parser.parse_args()
    masking = PerturbedMasking(options.encoder, device="cpu")
    masking.impact(["a"] * 6)  # Loads the encoder.
    document = review(options.words)
    print(f"{options.encoder}, a review of {len(document.word_spans())} words", flush=True)

    first = windows(document, options.aspects[0], masking)[:1]
    one_window = seconds_to_parse(masking, [[first[0].words]])
    print(f"Baseline, one window of {len(first[0].words)} words: {one_window:.1f} s", flush=True)
    for count in options.aspects:
        examples = windows(document, count, masking)
        baseline = one_window * subwords(masking, examples) / subwords(masking, first)
        texts = [split_sentences(example.words, example.edges) for example in examples]
        seconds = seconds_to_parse(masking, texts)
        print(
            f"{count:3} aspects, {len({part for text in texts for part in text}):3} sentences: "
            f"{seconds:6.1f} s, {seconds / baseline:.3f} of the baseline's {baseline:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
