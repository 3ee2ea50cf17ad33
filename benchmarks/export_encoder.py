"""absc's int8 encoder against one from ONNX Runtime's own optimiser and quantiser.

    python -m benchmarks.export_encoder RUN FILE

RUN is a run of model=span. Both exports of it are scored on the labelled FILE, in CPU time.
"""

import sys
import tempfile
import time
from pathlib import Path

import torch
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

import absc
from absc.config.encoders import open_encoder
from absc.inference import exported


def by_onnx_runtime(run: str, target: Path) -> None:
    encoder = open_encoder(run).load_frozen_encoder()
    ids, axes = torch.ones(1, 9).long(), {"ids": {1: "subwords"}}
    torch.onnx.export(encoder, (ids,), target, input_names=["ids"], dynamic_axes=axes, dynamo=False)
    sizes = encoder.config.num_attention_heads, encoder.config.hidden_size
    optimize_model(str(target), "bert", *sizes).save_model_to_file(str(target))
    options = {"DefaultTensorType": TensorProto.FLOAT}
    quantize_dynamic(target, target, per_channel=True, reduce_range=True, extra_options=options)


def score(name: str, model: str | Path, file: str) -> None:
    start = time.process_time()
    evaluation = absc.evaluate(model, file)
    assert isinstance(evaluation, absc.Evaluation)
    scores = (f"{key} {100 * evaluation.scores[key]:.1f}" for key in ("pair_f1", "triplet_f1"))
    print(f"{name:14}{time.process_time() - start:6.1f} s", *scores, sep="  ")


def main(run: str, file: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        absc.export(run, folder)
        score("absc", folder, file)
        by_onnx_runtime(run, folder / exported.ENCODER)
        model = exported.read_export(folder)
        model.checksums[exported.ENCODER] = exported.checksum(
            (folder / exported.ENCODER).read_bytes()
        )
        exported.write_export(folder, model)
        score("ONNX Runtime", folder, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
