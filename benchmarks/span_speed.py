"""Prediction on MAMS's test set: `model=span` against `model=bert`, with one encoder.

    python -m benchmarks.span_speed [ENCODER]

Time does not depend on what a network has learnt, so neither is trained. Both classify the given
aspects, from the text to the probabilities. They take turns, so that other load hits both alike.
"""

import sys
import time

from absc.corpora import downloads
from absc.corpora.corpus import Split
from absc.data.reading import SentimentFile
from absc.models.batching import classify
from absc.models.pipeline import Pipeline, PipelineConfig

CLASSES = 3
CHUNK = 256  # As in `absc predict`.


def main(encoder: str = "FacebookAI/roberta-base") -> None:
    examples = list(SentimentFile(downloads.fetch("mams/test.xml")))
    pipelines = {
        name: Pipeline(
            PipelineConfig.read({"model": {"name": name, "encoder": encoder}, "max_words": 100})
        )
        for name in ("bert", "span")
    }
    networks = {name: pipeline.model.network(0, CLASSES) for name, pipeline in pipelines.items()}
    seconds = dict.fromkeys(pipelines, 0.0)
    for first in range(0, len(examples), CHUNK):
        for name, pipeline in pipelines.items():
            start = time.perf_counter()
            (encoded,) = pipeline.encode(pipeline.truncate(Split(examples[first : first + CHUNK])))
            classify(networks[name], encoded.samples)
            seconds[name] += time.perf_counter() - start
    print(f"{len(examples)} aspects in {len({example.text for example in examples})} texts")
    for name, spent in seconds.items():
        print(f"model={name:5}{len(examples) / spent:7.1f} aspects a second")
    print(f"span is {seconds['bert'] / seconds['span']:.2f}x as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
