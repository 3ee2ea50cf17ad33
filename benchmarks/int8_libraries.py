"""The libraries that could run `impact.precision=int8`, on one feed-forward block of BERT's size.

absc does not depend on the others: `pip install onnx onnxruntime openvino torchao` first.
"""

import copy
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import onnxruntime
import openvino
import torch
import torchao.quantization
from onnxruntime.quantization import QuantType, quantize_dynamic, quantize_static
from torch import Tensor, nn

from benchmarks.impact_choices import machine
from trees.encoder import int8, kernels

Work = Callable[[], object]
BASELINE = "float32, oneDNN"
WIDTH, WIDE, ROUNDS = 768, 3072, 20


def by_pytorch(block: nn.Sequential, states: Tensor) -> dict[str, Work]:
    up, down = ((layer.weight, layer.bias) for layer in block if isinstance(layer, nn.Linear))
    first, second = kernels.packed(*up), kernels.packed(*down)
    ours = int8.feed_forward(up, "gelu", down, states, block[:2](states))
    quantised = copy.deepcopy(block)
    recipe = torchao.quantization.Int8DynamicActivationInt8WeightConfig()
    torchao.quantization.quantize_(quantised, recipe)
    return {
        BASELINE: lambda: second(block[1](first(states))),
        "PyTorch's oneDNN, as absc": partial(ours, states),
        "torchao, not compiled": partial(quantised, states),
    }


def by_onnx(block: nn.Sequential, states: Tensor, folder: Path) -> dict[str, Work]:
    plain, static, dynamic = (folder / f"{name}.onnx" for name in ("plain", "static", "dynamic"))
    torch.onnx.export(block, (states,), plain, input_names=["states"], dynamo=False)
    feed = {"states": states.numpy()}
    sample = SimpleNamespace(get_next=partial(next, iter([feed]), None))
    quantize_static(plain, static, sample, per_channel=True, activation_type=QuantType.QUInt8)
    quantize_dynamic(plain, dynamic, per_channel=True)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads = torch.get_num_threads()
    fixed, varying = (onnxruntime.InferenceSession(path, options) for path in (static, dynamic))
    compiled = openvino.Core().compile_model(static, "CPU", {"INFERENCE_NUM_THREADS": threads})
    return {
        "ONNX Runtime, fixed scales": partial(fixed.run, None, feed),
        "ONNX Runtime, dynamic": partial(varying.run, None, feed),
        "OpenVINO, fixed scales": partial(compiled, feed),
    }


def main() -> None:
    torch.manual_seed(0)
    block = nn.Sequential(nn.Linear(WIDTH, WIDE), nn.GELU(), nn.Linear(WIDE, WIDTH))
    block.eval().requires_grad_(False)
    states = torch.randn(kernels.TYPICAL_ROWS, WIDTH)
    with tempfile.TemporaryDirectory() as folder:
        works = by_pytorch(block, states) | by_onnx(block, states, Path(folder))
    # In turn, so that a busy moment cannot fall on one of them alone.
    rounds = [
        {name: timeit.timeit(work, number=1) for name, work in works.items()} for _ in range(ROUNDS)
    ]
    best = {name: min(seconds[name] for seconds in rounds) for name in works}
    print(machine(states.device).rpartition(",")[0])
    for name, seconds in best.items():
        print(f"{name:28}{1000 * seconds:7.1f} ms{best[BASELINE] / seconds:6.1f}x")


if __name__ == "__main__":
    main()
