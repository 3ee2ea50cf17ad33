"""What the ready model learns from, with no sentence that any score is taken on."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from absc import paths
from absc.corpora import downloads, statements
from absc.corpora.rewrites import rewrite
from absc.data.overlap import SentenceHashes
from absc.data.reading import SentimentFile, read_documents
from absc.document import Document, Opinion
from scripts.ready_encoder import COMPLAINING, LANGUAGES, PRAISING
from trees.providers.function_words import function_words
from trees.text.words import word_spans

CHECKS = paths.BUNDLED / "statements" / "checks.tsv"
_COMMON = 3  # A word must be an aspect so often to count as a mention elsewhere.
_SOUGHT = "unsure", "stars", "request"
_HELD_OUT = (
    r"semeval14/.*\.xml", r"semeval16/.*/(dev|test)\.xml", r"dimabsa/.*_(dev|test)_.*",
    r"memd/.*/(Dev|Test)\.json", r"dmaste/.*/(dev|test)\.txt", r"m-absa/.*/en/dev\.txt",
)  # fmt: skip


@cache
def public(pattern: str) -> list[Document]:
    """Every row of the public files whose names match, in the order of those."""
    names = [row["file"] for row in downloads.sources() if re.fullmatch(pattern, row["file"])]
    files = [SentimentFile(downloads.fetch(name), skip_invalid=True) for name in names]
    return [document for file in files for document in read_documents([file], None)[0]]


def own(name: str) -> list[Document]:
    """One set of our own corpus."""
    return list(statements.documents(paths.BUNDLED / statements.FOLDER / f"{name}.jsonl"))


def of_round(number: int) -> list[Document]:
    """The training sentences of a round of labelling. The third run's doubts chose the second."""
    return [document for document in own("train") if document.fields.get("round", 1) == number]


@cache
def held_out() -> SentenceHashes:
    scored = [*map(public, _HELD_OUT), *map(own, ("validation", "test", "familiar"))]
    checks = [line.split("\t")[0] for line in CHECKS.read_text(encoding="utf-8").splitlines()]
    return SentenceHashes.of([*checks, *(d.text for documents in scored for d in documents)])


def usable(documents: Iterable[Document]) -> list[Document]:
    """Those that have a text which is not held out."""
    return [
        d for d in documents if not d.skipped and d.sentence and not held_out().overlaps(d.text)
    ]


def translations(language: str) -> list[Document]:
    """M-ABSA in one language. The files are parallel, so a line goes if its English is held out."""
    return [
        document
        for domain in ("coursera", "food", "hotel", "laptop")
        for document in public(f"m-absa/{domain}/{language}/train.txt")
        if not document.skipped and document.line in _usable_lines(domain)
    ]


@cache
def _usable_lines(domain: str) -> set[int]:
    return {document.line for document in usable(public(f"m-absa/{domain}/en/train.txt"))}


@cache
def corpora() -> dict[str, list[Document]]:
    """The training documents of each corpus."""
    generator, real, later = random.Random(0), usable(of_round(1)), usable(of_round(2))
    memd, written = usable(public("memd/.*/Train.json")), usable(own("written"))
    return {
        # Some sentences were chosen by the first run's doubts, and so come after it.
        "statements": [d for d in real if d.fields["chosen"] not in _SOUGHT],
        "sought": [d for d in real if d.fields["chosen"] in _SOUGHT],
        "written": [d for d in written if d.fields["language"] == "en"],
        "written_abroad": [d for d in written if d.fields["language"] != "en"],
        "retyped": usable(retyped(document, generator) for document in real + written),
        "emoji": usable(with_emoji(real + written, generator)),
        # Our rules have no neutral opinion, and none without words.
        "dimabsa": [
            document
            for document in usable(public("dimabsa/.*_train_.*"))
            if all(o.opinion_spans and o.label != "neutral" for o in document.opinions)
        ],
        "semeval16": usable(public("semeval16/.*/train.xml")),
        "m_absa": [document for language in LANGUAGES for document in translations(language)],
        "memd": memd,
        "rewrites": rewrite(memd, len(memd) // 4, generator),
        "dmaste": usable(public("dmaste/(beauty|electronics|fashion|home)/train.txt")),
        "mams": usable(public("mams/.*train.*")),
        "mentions": list(with_mentions(memd)),
        "relabelled": [d for d in later if not str(d.fields["file"]).startswith("reviews/")],
        "sought_later": [d for d in later if str(d.fields["file"]).startswith("reviews/")],
        "written_more": usable(own("written_more")),
        "aspect_terms": usable(own("aspect_terms")),
    }


def texts_by_language() -> dict[str, list[str]]:
    """Training text that shows which subwords the reviews of each language need."""
    documents = {language: translations(language) for language in LANGUAGES}
    for language in ("es", "fr", "nl", "ru", "tr"):
        documents[language] += public(f"semeval16/{language}/train.xml")
    documents["ja"] += public("dimabsa/jpn/.*_train_.*")
    documents["zh"] += public("dimabsa/zho/.*_train_.*")
    for document in of_round(1):
        documents[language_of(document)].append(document)
    return {language: [d.text for d in group] for language, group in documents.items()}


def language_of(statement: Document) -> str:
    """That of a real sentence of our corpus, which its file's name gives unless it is English."""
    named = re.search(r"_(..)\.[ct]sv$", str(statement.fields["file"]))
    return named[1] if named else "en"


def retyped(document: Document, generator: random.Random) -> Document:
    """The document in capitals or in small letters, which the encoder reads as other subwords."""
    text = generator.choice([str.upper, str.lower, str.lower])(document.text)
    return replace(document, text=text) if len(text) == len(document.text) else document


def with_emoji(documents: Sequence[Document], generator: random.Random) -> Iterator[Document]:
    """Verdicts that an emoji gives alone, on one of the documents' aspects or on none."""
    aspects = [d.text[slice(*o.offsets)] for d in documents for o in d.aspects]
    for label, group in (("positive", PRAISING), ("negative", COMPLAINING)):
        for emoji in group:
            for aspect in ["", "", *generator.sample(aspects, 6)]:
                article = generator.choice(["", "", "the ", "Your "]) if aspect.isascii() else ""
                before = f"{article}{aspect} " if aspect else ""
                text = before + emoji * generator.choice([1, 1, 2, 3])
                start, end = (len(article), len(before) - 1) if aspect else (None, None)
                opinion = Opinion(start, end, label, opinion_spans=((len(before), len(text)),))
                yield Document(text, (opinion,))


def with_mentions(documents: Sequence[Document]) -> Iterator[Document]:
    """The texts in which a common aspect is left unmarked, with that one as neutral.

    Only MAMS marks aspects that carry no opinion, so a model would otherwise know neutral aspects
    in restaurants alone. The corpus must mark implicit opinions, so that unmarked means neutral.
    """
    counts = Counter(d.text[slice(*o.offsets)].lower() for d in documents for o in d.aspects)
    common = {word for word, count in counts.items() if count >= _COMMON}
    common -= function_words("en", stop_list=False)
    for document in documents:
        text = document.text
        if any(opinion.start is None for opinion in document.opinions):
            continue  # The unmarked word may be what its implicit aspect stands for.
        labels = {opinion.offsets: opinion.label for opinion in document.aspects}
        marked = [*labels, *(span for o in document.opinions for span in o.opinion_spans)]
        named = {text[start:end].lower() for start, end in labels}
        mentions = {
            (start, end): "neutral"
            for start, end in word_spans(text)
            if (word := text[start:end].lower()) in common
            and word not in named
            and not any(first <= end + 1 and start <= last + 1 for first, last in marked)
        }
        if mentions:
            yield Document(text, tuple(Opinion(*at, y) for at, y in (labels | mentions).items()))
