"""A column of ratings as people save them: stars, a score from 0 to 10, or yes and no."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from absc.analysis.breakdowns import Column
from absc.analysis.dates import Place
from absc.data.columns import name_key, name_words
from absc.data.labels import NO_VALUE
from trees.errors import InputError, excerpt

# The names of a column that is plainly the rating. The earliest wins.
_NAMES = """
    rating overallrating starrating stars star reviewrating reviewstars ratingvalue imratinglabel
    userrating customerrating reviewscore reviewerscore overallscore score overall nps npsscore
    sterne calificación puntuación estrellas recommended recommend recommendedind votedup
""".split()  # noqa: SIM905
_LIKE_A_RATING = {"rating", "stars", "star", "score", "nps", "recommended", "polarity", "sentiment"}
_WORDS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
_YES = "yes y true recommended recommend positive like liked 👍 ja sí si oui".split()  # noqa: SIM905
_NO = "no n false notrecommended negative dislike disliked 👎 nein non".split()  # noqa: SIM905
_NUMBER = re.compile(
    r"(?:rated:? )?(?P<value>\d+(?:[.,]\d+)?)(?: ?(?:stars?|[★⭐*]\ufe0f?))?"
    r"(?: ?(?:/|out of|of|von|de|sur) ?(?P<best>\d+)(?:[.,]0)?)?(?:\.| ?[-–:(=]? ?[^\W\d][^\d]*)?"
)
_MOST = 10


class Ratings(NamedTuple):
    """The reviews' ratings.

    Attributes:
        column: its name, as the user's file has it.
        values: (reviews,), with NaN for a review that has none. Yes is 1, and no is 0.
    """

    column: str
    values: np.ndarray

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.values))

    @property
    def best(self) -> int:
        """The top of the scale: 1, 5 or 10."""
        return next(top for top in (1, 5, _MOST) if np.nanmax(self.values) <= top)

    @property
    def lowest(self) -> float:
        """The rating up to which a review is among the lowest-rated: no, one star, or 2 of 10."""
        return max(self.best // 5, float(np.nanmin(self.values)))


def is_like_a_rating(name: str) -> bool:
    """Whether a column's name says that it holds a verdict, by which complaints must differ."""
    return name_key(name) in _NAMES or bool(_LIKE_A_RATING & set(name_words(name)))


class RatingColumn(Column):
    """The column that the user named, or with no name one that is plainly the rating, if any."""

    def __init__(self, name: str | None) -> None:
        super().__init__(name or "", is_required=name is not None)

    def read(self) -> Ratings | None:
        """The ratings. A column that was not asked for is passed over if anything is wrong."""
        try:
            return self._ratings() if self.title else None
        except InputError:
            if self._is_required:
                raise
            return None

    def _ratings(self) -> Ratings:
        parsed = {cell: _parse(cell) for cell in self._places if not NO_VALUE.fullmatch(cell)}
        for cell in (cell for cell, rating in parsed.items() if rating is None):
            place, can_skip = self._places[cell], any(parsed.values())
            if not (can_skip and place.read_log.skip_invalid):
                raise place.error(
                    f"{excerpt(cell)} in the column {excerpt(self.title)} is no rating. Give "
                    "stars, a score from 0 to 10, or yes and no."
                    + " To leave such reviews unrated, pass --skip-invalid."
                    * can_skip
                )
        values = _on_one_scale({cell: r for cell, r in parsed.items() if r}, self._places)
        if len(distinct := set(values.values())) < 2:
            held = f"only {excerpt(next(iter(values)))}" if values else "no rating"
            cause = f"the column {excerpt(self.title)} holds {held}, so it can show no effect."
            raise next(iter(self._places.values())).error(cause)
        if not self._is_required and max(distinct) <= 1 and distinct != {0, 1}:
            raise InputError("A `score` of fractions is some model's, and no customer's.")
        of_code = np.array([values.get(cell, np.nan) for cell in self._codes])
        return Ratings(self.title, of_code[self.codes])

    def _find_header(self, names: Iterable[str]) -> None:
        if self._is_required:
            super()._find_header(names)
            return
        by_key = {name_key(name): name for name in names if name not in self._predicted}
        if header := next((by_key[key] for key in _NAMES if key in by_key), None):
            self._header, self.title = header, header.strip()


def _parse(cell: str) -> tuple[float, float | None] | None:
    """A rating, and the top of its scale if the cell says."""
    text = unicodedata.normalize("NFKC", cell).casefold().replace("_", " ")
    if (word := re.sub(r"[ .!]", "", text)) in (*_YES, *_NO):
        return float(word in _YES), 1
    if re.fullmatch("[★⭐☆\ufe0f ]+", text):
        return float(text.count("★") + text.count("⭐")), None
    text = re.sub(r"[a-z]+", lambda m: str(_WORDS.index(m[0])) if m[0] in _WORDS else m[0], text)
    if not (match := _NUMBER.fullmatch(text)):
        return None
    value, best = float(match["value"].replace(",", ".")), match["best"] and float(match["best"])
    return (value, best or None) if value <= (best or _MOST) <= _MOST else None


def _on_one_scale(
    parsed: Mapping[str, tuple[float, float | None]], places: Mapping[str, Place]
) -> dict[str, float]:
    """It is an error if two cells state different scales, as 4/5 and 8/10 do."""
    stated = {best: cell for cell, (_, best) in parsed.items() if best}
    beyond = (cell for cell, (value, _) in parsed.items() if stated and value > min(stated))
    if other := next(beyond, None) or (len(stated) > 1 and stated[max(stated)]):
        one = excerpt(stated[min(stated)])
        raise places[other].error(f"{excerpt(other)} and {one} are ratings on different scales.")
    return {cell: value for cell, (value, _) in parsed.items()}
