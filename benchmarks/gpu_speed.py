"""How many times as fast a GPU is as this machine's CPU: at impact, training and prediction.

The CPU uses all of PyTorch's threads. Each piece of work is first run once on a little input, so
that loading is left out. A training job is timed whole, with its validation and test.
"""

import argparse
import logging
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

import absc
from absc import paths
from absc.data.reading import SentimentFile
from trees.impact.masking import PerturbedMasking
from trees.impact.methods import METHODS
from trees.tree import Sentences

DEMO = paths.BUNDLED / "demo" / "train.csv"


def seconds(work: Callable[[], object]) -> float:
    """Wall time. All the work here ends by copying its result to the CPU, so none is left over."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def impact(encoder: str, method: str, sentences: Sentences, device: str) -> float:
    masking = PerturbedMasking(encoder, method, device=device)
    masking.impact(sentences[0][:6])
    texts, readings = list(map(masking.checkpoint.align, sentences)), [masking.reading]
    groups = masking.groups(texts, readings)
    return seconds(lambda: [masking.measure_group(group, readings) for group in groups])


def training(settings: dict[str, object], folder: Path, device: str) -> float:
    settings = {**settings, "logger": "csv", "trainer.accelerator": device, "trainer.max_epochs": 1}
    absc.train(
        {
            **settings,
            "train_share": 0.05,
            "save_model": False,
            "output_dir": folder / f"warm-{device}",
        }
    )
    return seconds(partial(absc.train, {**settings, "output_dir": folder / device}))


def prediction(run: Path, device: str) -> float:
    model = absc.load(run, device=device, any_language=True)
    model.extract("The soup was cold.")
    return seconds(lambda: list(model.predict_file(DEMO)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--sentences", type=int, default=6, help="for impact")
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    encoder, gpu = options.encoder, options.device
    distinct = list(dict.fromkeys(example.words for example in SentimentFile(DEMO)))
    sentences = sorted(distinct, key=len)[-options.sentences :]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["ABSC_CACHE_DIR"] = str(folder / "cache")
        span = {"model": "span", "model.encoder": encoder, "trainer.precision": "32-true"}
        pwcn = {"trees": "position", "impact.model": encoder, "vectors.model": encoder}
        rows: dict[str, Callable[[str], float]] = {
            f"impact={method}": partial(impact, encoder, method, sentences) for method in METHODS
        }
        rows["training, model=span"] = partial(training, span, folder / "span")
        rows["prediction, model=span"] = partial(prediction, folder / "span" / "cpu")
        rows["training, model=pwcn"] = partial(training, pwcn, folder / "pwcn")

        device = torch.cuda.get_device_name(gpu) if gpu.startswith("cuda") else gpu
        print(f"{device} against {torch.get_num_threads()} CPU threads, with {encoder} in float32")
        print(f"Impact reads {sum(map(len, sentences))} words, and the rest the demo corpus.")
        print(f"{'':24}{'CPU, s':>8}{'GPU, s':>8}{'Speed':>8}")
        for row, measure in rows.items():
            slow, fast = measure("cpu"), measure(gpu)
            print(f"{row:24}{slow:8.2f}{fast:8.2f}{slow / fast:7.1f}x", flush=True)


if __name__ == "__main__":
    main()
