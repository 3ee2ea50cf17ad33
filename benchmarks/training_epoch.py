"""Training epochs on Restaurant: ours, Lightning included, against a plain loop that packs."""

import random
import tempfile
import time
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from absc.config.data import CorpusConfig
from absc.corpora.corpus import Split, load_corpus
from absc.models.base import Encoded
from absc.models.batching import Sample
from absc.models.dataset import Dataset, TrainingSet, batches
from absc.models.pwcn import Pwcn
from absc.training.classifier import Classifier, FitConfig, Selection, fit_classifier
from absc.training.trainer import TrainerConfig

EPOCHS, BATCH_SIZE, WIDTH, CLASSES = 2, 64, 300, 3


class PackedPWCN(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.3)
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.convolution = nn.Conv1d(2 * WIDTH, 2 * WIDTH, 3, padding=1)
        self.output = nn.Linear(2 * WIDTH, CLASSES)

    def forward(self, vectors: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        packed = pack_padded_sequence(self.dropout(vectors), lengths, True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        features = self.convolution((states * weights[:, :, None]).transpose(1, 2)).relu()
        return self.output(features.max(dim=2).values)


def plain_loop(train: Dataset, dev: Dataset) -> None:
    network = PackedPWCN()
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3, weight_decay=1e-5)
    for epoch in range(EPOCHS):
        network.train()
        for inputs, targets, _ in batches(train.rows, BATCH_SIZE, random.Random(epoch)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(**inputs), targets["gold"]).backward()
            optimizer.step()
        network.eval()
        with torch.no_grad():
            for inputs, _, _ in batches(dev.rows, BATCH_SIZE):
                network(**inputs)


def ours(train: Dataset, dev: Dataset) -> None:
    fit = {"batch_size": BATCH_SIZE, "optimizer": "adam", "learning_rate": 1e-3, "warmup": None}
    fit |= {"weight_decay": 1e-5, "patience": EPOCHS, "average_decay": 0.98, "score_every": None}
    config, trainer = FitConfig.read(fit), TrainerConfig(max_epochs=EPOCHS, accelerator="cpu")
    module = Classifier(Pwcn(), Pwcn().network(WIDTH, CLASSES), config, seed=0)
    selection = Selection("validation", {"restaurant": dev}, config.patience)
    rows = TrainingSet([train], [1], lambda split, generator: [])
    with tempfile.TemporaryDirectory() as folder:
        fit_classifier(module, rows, selection, config, trainer, [], Path(folder) / "last.ckpt")


def random_inputs(split: Split, labels: list[str]) -> Dataset:
    """Build random inputs of the examples' lengths, on which alone the time depends."""
    lengths = [len(example.words) for example in split.examples]
    items = [{"vectors": torch.randn(n, WIDTH), "weights": torch.rand(n)} for n in lengths]
    samples = [Sample(item, (number,)) for number, item in enumerate(items)]
    return Dataset(split, Encoded(samples, []), labels)


def main() -> None:
    files = (f"semeval14/Restaurants_{part}.xml.seg" for part in ("Train", "Test_Gold"))
    corpus = load_corpus(CorpusConfig(train=next(files), test=next(files), source="public"))
    train, dev = (random_inputs(split, corpus.labels) for split in (corpus.train, corpus.dev))
    seconds = []
    for loop in (ours, plain_loop):
        start = time.perf_counter()
        loop(train, dev)
        seconds.append((time.perf_counter() - start) / EPOCHS)
        print(f"{loop.__name__:12}{seconds[-1]:6.1f} s an epoch")
    print(f"Ours is {seconds[1] / seconds[0]:.2f}x as fast")


if __name__ == "__main__":
    main()
