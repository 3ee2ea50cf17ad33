"""A span network's heads as ONNX graphs in float32, traced from the modules that were trained."""

import io
import warnings

import torch
from torch import Tensor, nn

from absc.inference.exported import CLASSIFIER, LINKER, TAGGER
from absc.models.span_network import SpanHeads


def head_graphs(heads: SpanHeads) -> dict[str, bytes]:
    """The file of each graph, for the heads of one scheme. They work as those of a `Backend` do."""
    states, rows = torch.zeros(2, 5, heads.width), torch.tensor([0, 1, 1])
    aspects = {"aspect_mask": torch.ones(3, 5, dtype=torch.bool), "weights": torch.ones(3, 5)}
    graphs = {
        TAGGER: _traced(heads, "tag", states=states),
        CLASSIFIER: _traced(heads, "classify", states=states, rows=rows, **aspects),
    }
    if "links" in heads:
        graphs[LINKER] = _traced(heads, "link", states=states, pairs=torch.ones(3, 5).long())
    return graphs


class _Method(nn.Module):
    """torch exports only a module's `forward`."""

    def __init__(self, heads: SpanHeads, name: str) -> None:
        super().__init__()
        self.heads, self.name = heads, name

    def forward(self, *inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        return getattr(self.heads, self.name)(*inputs)


def _traced(heads: SpanHeads, method: str, **inputs: Tensor) -> bytes:
    file = io.BytesIO()
    # The newer exporter needs onnxscript, and this one says so at every call.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Method(heads, method).eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: list(range(min(x.dim(), 2))) for name, x in inputs.items()},
            opset_version=17,
            do_constant_folding=False,  # So that the weights keep their names.
            dynamo=False,
        )
    return file.getvalue()
