"""A small builder of ONNX graphs.

torch's exporter would give unfused attention and no control over quantisation, and takes several
seconds for each graph.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor

RUNTIME = "com.microsoft"  # The domain of ONNX Runtime's fused operators.
_OPSETS = {"": 17, RUNTIME: 1}
_IR_VERSION = 8  # That of opset 17. The onnx package's default may be too new for the runtime.
# A value's element type and its axes. An axis with a name may have any size.
Signature = tuple[type, Sequence[str | int]]
# An operator's input: the name of a value in the graph, or else a constant.
Operand = str | Tensor | np.ndarray | np.generic | float | list[int]


class Graph:
    """An ONNX graph that grows one operator at a time.

    Args:
        inputs: the signature of each input, by name.
    """

    def __init__(self, **inputs: Signature) -> None:
        self._inputs = [_described(name, *signature) for name, signature in inputs.items()]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: Operand, **attributes: Any) -> str:
        """Add an operator with one output, and return the name of that."""
        return self.add_with_outputs(operator, 1, *inputs, **attributes)[0]

    def add_with_outputs(
        self, operator: str, count: int, *inputs: Operand, **attributes: Any
    ) -> list[str]:
        """Add an operator with `count` outputs, and return their names."""
        outputs = [f"{operator}_{len(self._nodes)}_{number}" for number in range(count)]
        names = list(map(self._named, inputs))
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def linear(self, values: str, weight: Tensor, bias: Tensor) -> str:
        """A layer in float32, with `weight` [outputs, inputs]."""
        return self.add("Add", self.add("MatMul", values, weight.T), bias)

    def serialise(self, outputs: Mapping[str, tuple[str, Sequence[str | int]]]) -> bytes:
        """The graph's file. Each of `outputs` is a name, with its float value and its axes."""
        renamed = [helper.make_node("Identity", [v], [name]) for name, (v, _) in outputs.items()]
        described = [_described(name, np.float32, axes) for name, (_, axes) in outputs.items()]
        nodes = [*self._nodes, *renamed]
        graph = helper.make_graph(nodes, "absc", self._inputs, described, self._constants)
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return model.SerializeToString()

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        if isinstance(operand, Tensor):
            array = operand.detach().numpy()
        elif isinstance(operand, float | list):
            array = np.array(operand, np.float32 if isinstance(operand, float) else np.int64)
        else:
            array = np.asarray(operand)
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _described(name: str, kind: type, axes: Sequence[str | int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), axes
    )
