"""The parts of a cell that are no customer's opinion: placeholders, unticked boxes, translations.

What is left out becomes spaces, so that offsets still count the text as given.
"""

import re

from absc.data.labels import NO_VALUE
from trees.text.cleaning import clean

_LONGEST_PLACEHOLDER = 100
_PLACEHOLDER = re.compile(
    rf"""[-–—_.,;:!?*/\\'"()\[\]<>…\s]*+ (?:
      {NO_VALUE.pattern.replace("#", "[#]")} | n\.a | none | nil | nothing | undefined | blank
    | empty | deleted | removed | not\ applicable | no\ (?:negative|positive) | see\ title
    | no\ (?:written\ )?(?:comments?|reviews?|text|feedback|content|title|answer|response)
      (?:\ (?:text|available|provided|given|left))*
    | (?:this|the)\ (?:guest|user|customer|reviewer)\ (?:did\ not|didn['’]t)\ (?:leave|write)\ .*
    | there\ (?:are|is)\ no\ comments?\ available.*
    | sin\ comentarios? | kein\ kommentar | keine\ angabe | (?:aucun|pas\ de|sans)\ commentaire
    ) [-–—_.,;:!?*/\\'"()\[\]<>…\s]*+""",
    re.IGNORECASE | re.VERBOSE,
)
_EMOTICON = re.compile(r">?[:;]-? ?[()/]+")
_NEGATION = frozenset(
    "no none nothing not t never zero nada ninguno ninguna keine nichts rien aucun".split()  # noqa: SIM905
)
_ABOUT_NOTHING = _NEGATION | frozenset(
    """
    cons con pros pro negatives negative positives downsides downside drawbacks complaints complaint
    issues issue problems problem dislikes dislike disliked like hate bad wrong any anything thing
    things much major real really at all so far yet as of now this the time moment point that there
    is are was were i we have has had ve can cannot could couldn don do didn did haven found find
    think comes to mind report mention say add complain about it a for me honestly particular in
    """.split()  # noqa: SIM905
)
_TICKED = r"[☑☒✅✔✓■⬛🔳]|\[[xX✓]\]"
_EMPTY = r"[☐□⬜◻🔲]|\[ ?\]"
# A line break ends an option. Where those were lost, so does the next box or ruled heading.
_UNTICKED = re.compile(rf"(?:{_EMPTY})(?:(?!{_TICKED}|{_EMPTY}|<br|[-=~]{{2}})[^\r\n])*")
_IS_CHECKLIST = re.compile(f"☐|{_TICKED}")
_TRANSLATED = re.compile(
    r"\((?:Translated by|Traducido por|Traduit par|Traduzido pelo|Tradotto da|Vertaald door) "
    r"Google\)|\((?:Von Google übersetzt|Übersetzt von Google)\)"
)
_ORIGINAL = re.compile(r"\((?:Original|Originale|Origineel|Avis d'origine|Texto original)\)")


def is_placeholder(text: str) -> bool:
    """Whether the text is empty, or only says that there is none, as `N/A` and `[deleted]` do."""
    if len(text) > _LONGEST_PLACEHOLDER and text[0].isalnum():
        return False
    return bool(_PLACEHOLDER.fullmatch(text := clean(text))) and not _EMOTICON.fullmatch(text)


def says_nothing(text: str) -> bool:
    """Whether an answer about pros or cons only says that there are none, as "No cons" does."""
    words = set(re.findall(r"\w+", text[:_LONGEST_PLACEHOLDER].casefold()))
    is_short = len(text) <= _LONGEST_PLACEHOLDER
    return (
        is_short and words <= _ABOUT_NOTHING and words != {"not", "bad"} and bool(words & _NEGATION)
    )


def readings(text: str) -> list[str]:
    """What a model may read of a text: all of it, or else Google's translation or the original."""
    if _IS_CHECKLIST.search(text):
        text = _UNTICKED.sub(lambda option: " " * (len(option[0]) - 1) + "\n", text)
    if "Google" not in text or not (mark := _TRANSLATED.search(text)):
        return [text]
    translation, original = (mark.end(), len(text)), (0, mark.start())
    if other := _ORIGINAL.search(text, mark.end()):
        translation, original = (mark.end(), other.start()), (other.end(), len(text))
    parts = [(start, end) for start, end in (translation, original) if text[start:end].strip()]
    return [(" " * start + text[start:end]).ljust(len(text)) for start, end in parts] or [text]
