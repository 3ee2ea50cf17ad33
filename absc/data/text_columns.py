"""Which columns of a table hold what a customer wrote, by their names and their cells."""

import re
from collections.abc import Callable, Mapping, Sequence

from absc.data.cells import is_prose, is_sentence, is_words
from absc.data.columns import USUAL_NAMES, name_key, name_words
from absc.data.read_log import ReadLog
from trees.errors import excerpt

Values = Mapping[str, Sequence[object]]  # Some filled cells of each column.


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_BODY = _words(
    "text review reviews comment comments feedback content body remarks verbatim sentence tweet "
    "comentario reseña opinión commentaire avis kommentar bewertung erfahrungsbericht"
)
_TITLE = _words("title headline heading summary subject titel título titulo titre überschrift")
_PROS_AND_CONS = _words(
    "pro pros con cons like liked likes dislike disliked dislikes love hate good bad positive "
    "positives negative negatives advantages disadvantages strengths weaknesses improve "
    "improvement improvements suggestions ventajas desventajas vorteile nachteile"
)
# These may stand beside the words above, as in `customer_review_text`.
_NEUTRAL = _words("customer user guest your full original main additional other label value the")
_REPLY = _words("reply replies replied antwort réponse")
_BUSINESS = _words(
    "owner owners developer dev business management manager seller merchant vendor host company "
    "our agent official propietario"
)
_ANSWER = _words("response responses answer answers comment note notes message respuesta")
_ABOUT = _words(
    "name nombre nom url link address location author date time fecha datum when product "
    "producto category subcategory question job type version"
)
_REPLY_PHRASES = re.compile(
    r"^(?:dear|hi|hello|hey) \w+[,!]|thanks?(?: you)?[\w ]{0,20} for (?:your|the|taking|sharing|"
    r"leaving|letting|reaching|bringing)[\w ]{0,20}(?:feedback|review|time|comment|rating|words|us|"
    r"out|stay|visit|attention)|we(?: are|'re|’re)[\w ]{0,12} sorry|sorry (?:to hear|for the)|"
    r"we[\w ]{0,12} apologi|our (?:apologies|team|guests)|(?:contact|email|write to) us\b|"
    r"(?:see|welcome|serve|serving|welcoming) you (?:again|back|soon)|glad (?:to hear|you)",
    re.IGNORECASE,
)


def is_body(name: str) -> bool:
    """Whether a column's name says that it holds the review, as `reviewText` or `content.label`."""
    return not names_reply(name) and _is_named(name, _BODY)


def is_pros_or_cons(name: str) -> bool:
    """Whether the name asks what was good or bad, as `cons` and "What did you dislike?" do."""
    words = set(name_words(name))
    return bool(words & _PROS_AND_CONS) and not words & _ABOUT


def names_reply(name: str) -> bool:
    """Whether the name is that of a business's reply. `Response` alone may be a survey's."""
    words = set(name_words(name))
    return bool(words & _REPLY or (words & _BUSINESS and words & _ANSWER))


def of_examples(values: Values, named: Sequence[str], read_log: ReadLog, line: int) -> list[str]:
    """The columns that may hold the text of a file with aspects, given those with a usual name."""
    if with_words := [name for name in named if any(map(is_words, values[name]))]:
        return with_words
    prose = [name for name in values if _share(is_prose, values[name]) >= 0.3]
    if len(prose := _varied(prose, values) or prose) > 1:
        advice = f"Name the one to read with {read_log.columns_option('text=NAME')}."
        raise read_log.error(line, f"several columns hold prose: {_listed(prose)}. {advice}")
    return prose or list(named)


def of_reviews(values: Values, read_log: ReadLog, line: int) -> list[str]:
    """Every column of a customer's words, in the file's order.

    Raises:
        InputError: another column of prose would stay unread.
    """
    worded = [name for name in values if any(map(is_words, values[name]))]
    replies = [name for name in worded if names_reply(name) or _reads_as_reply(values[name])]
    if any(map(is_body, worded)):  # Beside a review, a response is no answer to a survey.
        replies += [name for name in worded if name_key(name) in ("response", "respuesta")]
    names = [name for name in worded if name not in replies]
    bodies = [name for name in names if is_body(name) and _share(is_prose, values[name]) >= 0.1]
    sides = [name for name in names if is_pros_or_cons(name) and not _is_a_choice(values[name])]
    titles = [name for name in names if _is_title(name, values[name])]
    known = {*bodies, *sides, *titles}
    others = [n for n in names if n not in known and _share(is_prose, values[n]) >= 0.3]
    # Answers that are picked from a list can be phrases too, but they repeat.
    if varied := _varied([*bodies, *sides, *others], values):
        varied += [name for name in sides if _is_named(name, _PROS_AND_CONS)]
        bodies, sides, others = ([n for n in g if n in varied] for g in (bodies, sides, others))
    written = [name for name in others if _is_written(name, values[name])]
    if not bodies and not sides:
        usual = [name for name in names if name_key(name) in map(name_key, USUAL_NAMES["text"])]
        written = written or [n for n in others if not _ABOUT & {*name_words(n)}] or usual or others
        bodies, written = written[:1], written[1:]
    chosen = [name for name in names if name in (*bodies, *sides, *titles)]
    if written:
        prose = [name for name in names if name in (*chosen, *written)]
        every = read_log.columns_option(",".join(f"text={name.strip()}" for name in prose))
        advice = f"Name those that customers wrote, as in {every}."
        raise read_log.error(line, f"several columns hold prose: {_listed(prose)}. {advice}")
    if not chosen and replies:
        advice = f"If customers wrote it, use {read_log.columns_option('text=NAME')}."
        raise read_log.error(line, f"{_listed(replies)} seems to hold only replies. {advice}")
    return chosen


def _is_named(name: str, kind: frozenset[str]) -> bool:
    """A dotted name goes by its last part that is no language or wrapper, as `en` or `value`."""
    *outer, last = name.split(".")
    if outer and re.fullmatch(r"|label|value|original|raw|(?!id)[a-z]{2}([-_][A-Za-z]{2})?", last):
        return _is_named(".".join(outer), kind)
    words = set(name_words(last))
    is_usual = kind is _BODY and name_key(last) in map(name_key, USUAL_NAMES["text"])
    return is_usual or (bool(words & kind) and words <= kind | _BODY | _NEUTRAL)


def _is_title(name: str, sample: Sequence[object]) -> bool:
    """A bare `title` that repeats is the product's or the shop's."""
    is_of_review = bool(_BODY & set(name_words(name)))
    is_distinct = 2 * len(set(map(str, sample))) > len(sample)
    return _is_named(name, _TITLE) and (is_of_review or is_distinct)


def _is_written(name: str, sample: Sequence[object]) -> bool:
    """Whether a column of an unknown kind has sentences, and not names or picked answers."""
    prose = [str(cell) for cell in sample if is_prose(cell)]
    is_long = _share(lambda cell: is_sentence(cell) or len(str(cell).split()) > 4, prose) >= 0.3
    is_distinct = 2 * len(set(prose)) > len(prose)
    return is_long and is_distinct and (name.endswith("?") or not _ABOUT & set(name_words(name)))


def _reads_as_reply(sample: Sequence[object]) -> bool:
    return _share(lambda cell: bool(_REPLY_PHRASES.search(str(cell)[:500])), sample) > 0.5


def _is_a_choice(sample: Sequence[object]) -> bool:
    """Whether the cells only say yes, no or how much, as under "Did you like it?"."""
    words = {str(cell).strip().casefold() for cell in sample if is_words(cell)}
    return words <= {"yes", "no", "y", "n", "maybe"} or _share(is_words, sample) < 0.5


def _varied(names: list[str], values: Values) -> list[str]:
    return [name for name in names if 4 * len(set(map(str, values[name]))) > len(values[name])]


def _share(holds: Callable[[object], bool], sample: Sequence[object]) -> float:
    return sum(map(holds, sample)) / max(len(sample), 1)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(excerpt, names))
