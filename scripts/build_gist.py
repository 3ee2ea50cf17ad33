"""Train the network by which wordings of one theme come together. It takes about a minute.

python -m scripts.build_gist

It learns from `written_themes.txt`, and from the themes that our corpus gives its opinions. A batch
is of one trade, and each point in it must tell those of its theme from the others.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from absc.analysis.grouping.gist import SHIPPED, Gist
from absc.analysis.grouping.points import Points
from absc.analysis.grouping.vectors import load_vectors
from absc.analysis.mentions import wording_of
from benchmarks.main_complaints import EXPORTS
from scripts.build_word_vectors import encode
from scripts.ready_corpora import own

HIDDEN, STEPS, BATCH, LEARNING_RATE, DROPOUT = 256, 1400, 192, 3e-3, 0.2
SHARPNESS, WRITTEN_SHARE = 5, 0.6
PRAISE_WEIGHT = 0.4  # In the draw of a batch. Complaints matter more to a report.
# The corpus names its themes freely. Between these cosines, two names go from unlike to the same.
UNLIKE, ALIKE = 0.5, 0.85
_INNER_SCALE, _OUTER_SCALE = 8, 0.25  # With these, one learning rate suits all the layers.
_SMALLEST_TRADE = 30


class Wording(NamedTuple):
    """An example. Its `theme` is None if it names nothing to act on."""

    trade: str
    is_praise: bool
    words: str
    theme: str | None


class Trade(NamedTuple):
    """The examples of a trade's praise, or of its complaints and requests.

    Attributes:
        rows, factors: (examples, longest), the words that add up to each, padded with zeros.
        names: (examples, width), the encoder's unit vector of each theme's name, or zeros for none.
        weight: in the draw of a batch.
    """

    rows: Tensor
    factors: Tensor
    names: Tensor
    weight: float


def written() -> Iterator[Wording]:
    trade = ""
    for line in Path(__file__).with_name("written_themes.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            trade = line
        elif line:
            heading, _, wordings = line.partition(":")
            for words in wordings.split("|"):
                yield Wording(trade, line[0] == "P", words.strip(), heading[2:] or None)


def labelled() -> Iterator[Wording]:
    """Those of our corpus, but for the files on which the report is scored."""
    scored = {f"reviews/{export.name}" for export in EXPORTS}
    for document in [*own("train"), *own("written_more")]:
        if (file := str(document.fields.get("file", "written"))) not in scored:
            parts = file.split("/")  # SemEval's languages are all of restaurants.
            trade = parts[1] if parts[0] in ("reviews", "m-absa", "dmaste") else parts[0]
            for opinion in (opinion for opinion in document.opinions if opinion.theme):
                theme = None if opinion.theme in ("overall", "unclear") else opinion.theme
                words = wording_of(opinion, document.text)
                yield Wording(trade, opinion.label == "positive", words, theme)


def trades_of(wordings: Sequence[Wording]) -> Iterator[Trade]:
    points, groups = Points(load_vectors(), ()), defaultdict(list)
    names = sorted({each.theme for each in wordings if each.theme})
    vector_of: dict[str | None, Tensor] = dict(
        zip(names, functional.normalize(encode(names)), strict=True)
    )
    vector_of[None] = 0 * vector_of[names[0]]
    for each in wordings:
        if factors := points.vectors.factors(points.of(each.words)):
            parts = torch.tensor(list(factors)), torch.tensor(list(factors.values()))
            groups[each.trade, each.is_praise].append((*parts, vector_of[each.theme]))
    for (_, is_praise), examples in groups.items():
        if len(examples) > _SMALLEST_TRADE:
            rows, weights, vectors = (
                nn.utils.rnn.pad_sequence(list(column), batch_first=True)
                for column in zip(*examples, strict=True)
            )
            yield Trade(rows, weights, vectors, len(rows) * (PRAISE_WEIGHT if is_praise else 1))


class Network(nn.Module):
    """`Gist` as it trains. A word's weight is partly its own, and partly that of words like it."""

    def __init__(self, meanings: Tensor) -> None:
        super().__init__()
        words, width = meanings.shape
        self.meanings, self.own_weights = meanings, nn.Parameter(torch.zeros(words))
        self.weighting, self.dropout = nn.Linear(width, 1, bias=False), nn.Dropout(DROPOUT)
        self.inner, self.outer = nn.Linear(width, HIDDEN), nn.Linear(HIDDEN, width + 1)
        nn.init.zeros_(self.outer.weight)
        self.scales = torch.tensor([_OUTER_SCALE] * width + [1])

    def weights(self, rows: Tensor) -> Tensor:
        return torch.exp(self.own_weights[rows] + self.weighting(self.meanings[rows])[..., 0])

    def forward(self, rows: Tensor, factors: Tensor) -> tuple[Tensor, Tensor]:
        """Unit vectors (points, width), and the log odds (points,) that each is vague."""
        words = self.meanings[rows] * (factors * self.weights(rows))[:, :, None]
        plain = functional.normalize(words.sum(dim=1))
        hidden = self.inner(self.dropout(plain) * _INNER_SCALE).relu()
        found = self.outer(self.dropout(hidden)) * self.scales
        return functional.normalize(plain + found[:, :-1]), found[:, -1]

    def gist(self) -> Gist:
        inner = self.inner.weight.T * _INNER_SCALE, self.inner.bias
        outer = self.outer.weight.T * self.scales, self.outer.bias * self.scales
        weights = self.weights(torch.arange(len(self.meanings)))
        return Gist(*(each.detach().numpy() for each in (weights, *inner, *outer)))


def loss(network: Network, trades: Sequence[Trade], unlike: float, alike: float) -> Tensor:
    """That of a batch from one of the trades. `unlike` and `alike` are cosines of themes' names."""
    (trade,) = random.choices(trades, [trade.weight for trade in trades])
    drawn = torch.randperm(len(trade.rows))[:BATCH]
    (vectors, odds), names = network(trade.rows[drawn], trade.factors[drawn]), trade.names[drawn]
    has_theme = names.any(dim=1)
    vagueness = functional.binary_cross_entropy_with_logits(odds, (~has_theme).float())
    vectors, names = vectors[has_theme], names[has_theme]
    same = ((names @ names.T - unlike) / (alike - unlike)).clamp(0, 1).fill_diagonal_(0)
    chances = (SHARPNESS * vectors @ vectors.T).fill_diagonal_(-1e4).log_softmax(dim=1)
    return vagueness / 2 - ((same * chances).sum(dim=1) / same.sum(dim=1).clamp(min=1)).mean()


def main() -> None:
    torch.manual_seed(0)
    random.seed(0)
    invented, real = (list(trades_of(list(source()))) for source in (written, labelled))
    network = Network(torch.tensor(load_vectors().meanings))
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=STEPS)
    for _ in range(STEPS):
        # A written trade's themes are all distinct, however near their names are.
        total = WRITTEN_SHARE * loss(network, invented, 0.99, 0.999)
        total = total + (1 - WRITTEN_SHARE) * loss(network, real, UNLIKE, ALIKE)
        optimiser.zero_grad()
        total.backward()
        optimiser.step()
        schedule.step()
    network.gist().save(SHIPPED)


if __name__ == "__main__":
    main()
