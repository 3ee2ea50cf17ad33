import random

import pytest

from absc import InputError
from absc.corpora.rewrites import rewrite
from absc.document import Document
from tests.building import marked

GOOD = marked("The soup is very good.", ("soup", "good", "positive"))
BAD = marked("Slow staff!", ("staff", "Slow", "negative"))


def read(document):
    text = document.text
    return {
        (text[o.start : o.end].lower(), text[slice(*o.opinion_spans[0])].lower(), o.label)
        for o in document.opinions
    }


def test_a_rewrite_keeps_every_offset_and_reverses_only_what_it_negates():
    negated, *joined = rewrite([GOOD, BAD], 40, random.Random(0))
    assert negated.text == "The soup is not very good."
    assert read(negated) == {("soup", "not very good", "negative")}
    assert len(joined) == 39
    assert all(read(document) == read(GOOD) | read(BAD) for document in joined)
    assert {"Slow staff, but the soup is very good.", "The soup is very good and slow staff!"} <= {
        document.text for document in joined
    }


@pytest.mark.parametrize(
    "document",
    [
        marked("Tea and soup are good.", ("Tea", "good", "negative"), ("soup", "good", "negative")),
        marked("No soup is bad.", ("soup", "bad", "negative")),
        marked("The soup was made badly.", ("soup", "badly", "negative")),
    ],
)
def test_nothing_is_negated_where_a_label_could_come_out_wrong(document):
    assert rewrite([document], 8, random.Random(0)) == []


def test_other_labels_are_refused():
    with pytest.raises(InputError, match="needs the labels positive and negative"):
        rewrite([marked("Tea.", ("Tea", None, "1")), Document("Soup.")], 1, random.Random(0))
