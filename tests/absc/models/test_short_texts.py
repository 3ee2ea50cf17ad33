import pytest
import torch

from absc.models.asgcn import Asgcn
from absc.models.base import View
from absc.models.pwcn import Pwcn
from trees import Tree


def weights(model, size, aspect):
    chain = Tree([*range(1, size), -1])
    return model.encode(View(("a",) * size, aspect, torch.zeros(size, 2), chain))["weights"]


@pytest.mark.parametrize("model", [Pwcn(), Asgcn()])
@pytest.mark.parametrize(
    ("aspect", "expected"),
    [
        ((1, 2), [0.5, 0]),
        ((0, 2), [0, 0, 0.5]),
        ((0, 1), [0]),
        ((2, 3), [0, 0.5, 0]),
        ((3, 4), [0, 1 / 3, 2 / 3, 0]),
    ],
)
def test_the_only_other_word_counts_and_longer_texts_are_as_published(model, aspect, expected):
    assert weights(model, len(expected), aspect).tolist() == pytest.approx(expected)
