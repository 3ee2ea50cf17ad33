"""Build the dictionary by which themes join across languages. It takes about six minutes.

python -m scripts.build_dictionary

A multilingual sentence encoder reads each language's common words, and the English ones. A word's
translation is the English word nearest to it. M-ABSA's parallel sentences settle close calls.
`corrections.txt` mends the commonest words, and `glossary.txt` has the last word.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import simplemma
import torch
from torch.nn import functional
from wordfreq import get_frequency_dict, top_n_list, zipf_frequency

from absc.analysis.grouping.translation import SHIPPED, Dictionary
from absc.analysis.grouping.vectors import load_vectors
from absc.corpora import downloads
from scripts.build_word_vectors import encode
from trees.text.english import FUNCTION_WORDS

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# How many of each language's commonest words are translated. Compounds and endings need more.
SIZES = {"de": 30_000, "es": 20_000, "fr": 18_000, "nl": 16_000, "pt": 18_000, "sv": 12_000}
SIZES |= {"ru": 24_000, "tr": 14_000, "ar": 8_000, "zh": 9_000, "ja": 8_000, "ko": 8_000}
UNSPACED = ("zh", "ja", "ko")
LEMMATISED = ("de", "es", "fr", "nl", "pt", "sv", "ru", "tr")
PARALLEL = ("hotel", "laptop", "food", "coursera")
# A translation is among the commonest words of reviews, or is common in any English text.
REVIEW_WORDS, LEAST_ZIPF = 8000, 4.0
GRAMMAR_WORDS = 500  # Only so many of a language's commonest lemmas may be function words.
LEAST_COSINE, LEAST_DICE, CANDIDATES = 0.4, 0.25, 30
NEIGHBOURS = 10  # A word must be among so many that are nearest to its translation.
# What a candidate gains for being common, and for sharing sentences with the word.
FOR_FREQUENCY, FOR_SHARING = 0.03, 1.0


def lemma(word: str, language: str) -> str:
    """The word is in lower case, so a German one may be a noun or not. The commoner lemma wins."""
    if language not in LEMMATISED:
        return word
    forms = (word.capitalize(), word) if language == "de" else (word,)
    lemmas = [simplemma.lemmatize(form, language) for form in forms]
    return max(lemmas, key=lambda each: get_frequency_dict(language).get(each.casefold(), 0))


def glossary() -> dict[str, str]:
    lines = Path(__file__).with_name("glossary.txt").read_text("utf-8").splitlines()
    entries = (line.split() for line in lines if not line.startswith("#"))
    return {word: english for english, *words in entries for word in words}


def corrections(language: str) -> dict[str, str]:
    lines = Path(__file__).with_name("corrections.txt").read_text("utf-8").splitlines()
    pairs = (
        pair.split("=") for code, *listed in map(str.split, lines) if code == language
        for pair in listed
    )  # fmt: skip
    return {word: "the" if english == "-" else english for word, english in pairs}


def sharing(language: str) -> dict[str, dict[str, float]]:
    """For each of the language's lemmas, Dice's coefficient with the English words beside it."""

    def sentences(domain: str, code: str) -> list[set[str]]:
        lines = downloads.fetch(f"m-absa/{domain}/{code}/train.txt").read_text("utf-8").splitlines()
        texts = [line.partition("####")[0] for line in lines]
        if code in UNSPACED:  # Any few characters may be a word.
            return [{t[at : at + n] for n in range(1, 5) for at in range(len(t))} for t in texts]
        return [
            {lemma(word, code).lower() for word in re.findall(r"\w+", t.casefold())} for t in texts
        ]

    own, english = Counter[str](), Counter[str]()
    both: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for domain in PARALLEL:
        for words, originals in zip(
            sentences(domain, language), sentences(domain, "en"), strict=False
        ):
            originals = {*load_vectors().lemmas(" ".join(originals)), *(originals & FUNCTION_WORDS)}
            own.update(words)
            english.update(originals)
            for word in words:
                both[word].update(originals)
    # Two more sentences for each keep one chance meeting from counting.
    return {
        word: {e: 2 * n / (own[word] + english[e] + 4) for e, n in beside.most_common(CANDIDATES)}
        for word, beside in both.items()
    }


def translations(language: str, english: Sequence[str], targets: torch.Tensor) -> dict[str, str]:
    """The English word for each common word of a language, given the English words' vectors."""
    words = [word for word in top_n_list(language, SIZES[language]) if word.isalpha()]
    lemmas = {word: lemma(word, language) for word in words}
    distinct, shared = list(dict.fromkeys(lemmas.values())), sharing(language)
    rows, best = {word: row for row, word in enumerate(english)}, {}
    given = glossary()
    cosines = functional.normalize(encode(distinct, ENCODER)) @ targets.T
    # Some words are near to everything, and would translate every word that has no equal.
    bias = FOR_FREQUENCY * torch.tensor([zipf_frequency(word, "en") for word in english])
    nearest = cosines.topk(NEIGHBOURS, dim=0).values
    bias -= 0.5 * nearest.mean(dim=0)
    cosines[GRAMMAR_WORDS:, [rows[word] for word in FUNCTION_WORDS & rows.keys()]] = -1
    for word, near in zip(distinct, cosines, strict=True):
        for other, dice in shared.get(word.lower(), {}).items():
            if other in rows and dice >= LEAST_DICE:
                near[rows[other]] += FOR_SHARING * dice
        if near[row := int((near + bias).argmax())] >= max(LEAST_COSINE, nearest[-1, row]):
            best[word] = english[row]
    best |= corrections(language)
    best |= {word: given[word.lower()] for word in distinct if word.lower() in given}
    return {word: best[lemmas[word]] for word in words if lemmas[word] in best}


def main() -> None:
    known = [*(word for word in sorted(FUNCTION_WORDS) if word.isalpha()), *load_vectors().words]
    common = (word for word in known if zipf_frequency(word, "en") >= LEAST_ZIPF)
    english = sorted({*known[:REVIEW_WORDS], *common})
    targets = functional.normalize(encode(english, ENCODER))
    in_english = get_frequency_dict("en")
    entries: dict[str, tuple[float, str]] = {}
    for language in SIZES:
        for word, translation in translations(language, english, targets).items():
            # Of two languages that spell a word alike, the one that uses it more has it. A word
            # that is far commoner in English stays English, and a name belongs to no language.
            least = 0.2 if load_vectors().knows(word) else 10
            use = get_frequency_dict(language)[word]
            if use > entries.get(word, (0, ""))[0] and use >= least * in_english.get(word, 0):
                entries[word] = use, translation
    found = {word: translation for word, (_, translation) in entries.items()}
    Dictionary(found | glossary()).save(SHIPPED)


if __name__ == "__main__":
    main()
