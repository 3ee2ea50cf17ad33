"""Aspects in scripts that attach particles to nouns."""

import pytest

from absc.data.offsets import Annotation, find_aspect, require_phrase
from absc.data.read_log import AspectError
from absc.data.reading import SentimentFile


@pytest.mark.parametrize(
    ("text", "aspect", "span"),
    [
        ("음식이 맛있어요", "음식", (0, 2)),
        ("새 CPU는 빨라요", "CPU", (2, 5)),
        ("가방과 방이 좋아요", "방", (4, 5)),
        ("방법은 없고 방 청소가 좋아요", "방", (7, 8)),  # A whole word comes first.
        ("אהבתי את המרק", "מרק", (10, 13)),
        ("جيد والطعام لذيذ", "الطعام", (5, 11)),
    ],
)
def test_an_aspect_may_leave_out_its_particles(text, aspect, span):
    assert find_aspect(Annotation(text, aspect)) == span
    assert find_aspect(Annotation(text, "", *span)) == span
    assert require_phrase(text, aspect, "aspect") == [span]


@pytest.mark.parametrize(("text", "aspect"), [("soups", "soup"), ("가방", "방"), ("방이", "바")])
def test_other_parts_of_words_are_refused(text, aspect):
    with pytest.raises(AspectError, match="not a whole word"):
        find_aspect(Annotation(text, aspect))
    with pytest.raises(AspectError, match="not a whole word"):
        require_phrase(text, aspect, "aspect")


def test_a_model_reads_the_particle_as_a_word_of_its_own(write):
    (example,) = SentimentFile(write("a.txt", "음식이 맛있어요####[['음식', 'food', 'positive']]"))
    assert (example.words, example.aspect) == (("음식", "이", "맛있어요"), (0, 1))
