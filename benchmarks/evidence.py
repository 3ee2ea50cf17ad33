"""How often the strongest evidence is a gold opinion word, on the test set of ASTE's 14res.

    python -m benchmarks.evidence [RUN] [--device cuda] [--every 4]

RUN is by default the ready model. It is given each gold aspect, and explains its label. The
baseline is the nearest word outside the aspect, and a tie between the two sides counts as half.
"""

import argparse
import time
from collections import defaultdict
from statistics import fmean

import absc
from absc.config.compose import from_mapping
from absc.config.data import CorpusConfig
from absc.corpora.corpus import open_split
from absc.data.reading import read_labelled
from absc.document import Document, Evidence, Opinion


def is_gold(word: Evidence, document: Document, aspect: Opinion) -> bool:
    """Whether the word is among the gold opinion words of that aspect."""
    own = (o for o in document.opinions if (o.start, o.end) == aspect.offsets)
    return any(word.start < end and start < word.end for o in own for start, end in o.opinion_spans)


def neighbours(words: list[Evidence], aspect: Opinion) -> list[Evidence]:
    """The last of the words before the aspect, and the first of those after it."""
    words, start = sorted(words, key=lambda word: word.start), aspect.offsets[0]
    return [w for w in words if w.start < start][-1:] + [w for w in words if w.start > start][:1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", metavar="RUN")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--every", type=int, default=1, help="take every so many sentences")
    options = parser.parse_args()
    corpus = CorpusConfig.read(from_mapping("train", {"data": "aste_14res"}).settings["data"])
    assert isinstance(corpus.test, str)
    documents = read_labelled([open_split(corpus, corpus.test)], None)[0][:: options.every]
    model = absc.load(options.run, device=options.device)

    hits, started = defaultdict(list), time.perf_counter()
    for document, opinions in model.predict_documents(documents, explain=True):
        for opinion in opinions:
            words = opinion.evidence or []
            choices = {
                "The strongest evidence": words[:1],
                "The nearest word": neighbours(words, opinion),
                "A word at random": words,
            }
            for name, chosen in choices.items():
                hits[name].append(fmean([is_gold(w, document, opinion) for w in chosen] or [0]))
    print(f"{len(documents)} sentences, explained in {time.perf_counter() - started:.0f} s")
    for name, shares in hits.items():
        print(f"{name:24}{fmean(shares):7.1%} of {len(shares)} aspects")


if __name__ == "__main__":
    main()
