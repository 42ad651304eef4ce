"""What the cases are built from."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, inliner, numpy_helper, version_converter

Array = npt.NDArray[Any]

INT64_MAX = 2**63 - 1
INT64_MIN = -(2**63)
OMITTED = ""  # the name of an optional input or output that is left out
MS = "com.microsoft"
ML = "ai.onnx.ml"


def f32(values: npt.ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float32)


def i64(values: npt.ArrayLike) -> Array:
    return np.asarray(values, dtype=np.int64)


def u8(values: npt.ArrayLike) -> Array:
    return np.asarray(values, dtype=np.uint8)


def i8(values: npt.ArrayLike) -> Array:
    return np.asarray(values, dtype=np.int8)


def f16(values: npt.ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float16)


def ramp(*shape: int) -> Array:
    """1, 2, 3, ... in row-major order, so that a misplaced element is easy to trace."""
    return f32(np.arange(1, np.prod(shape) + 1)).reshape(shape)


class Graph:
    """Collects the nodes, constants and input values of one case."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.initializers: list[TensorProto] = []
        self.functions: list[onnx.FunctionProto] = []
        self.feeds: dict[str, Array] = {}

    def normal(self, *shape: int) -> Array:
        return f32(self.rng.standard_normal(shape))

    def uniform(self, low: float, high: float, *shape: int) -> Array:
        return f32(self.rng.uniform(low, high, shape))

    def input(self, name: str, value: Array, dims: Sequence[int | str] | None = None) -> str:
        """Add a graph input; `dims` declares a shape other than the value's own."""
        element = helper.np_dtype_to_tensor_dtype(value.dtype)
        self.inputs.append(helper.make_tensor_value_info(name, element, dims or value.shape))
        self.feeds[name] = value
        return name

    def const(self, value: Array, name: str = "", raw: bool = True) -> str:
        """Add an initializer, stored in raw_data or in the field for its type."""
        name = name or f"const_{len(self.initializers)}"
        if raw:
            tensor = numpy_helper.from_array(value, name)
        else:
            element = helper.np_dtype_to_tensor_dtype(value.dtype)
            tensor = helper.make_tensor(name, element, value.shape, value.ravel())
        self.initializers.append(tensor)
        return name

    def node(self, op_type: str, inputs: Sequence[str | Array], outputs: Sequence[str], **attrs: Any) -> list[str]:
        """Add a node, turning array operands into initializers; return its named outputs."""
        names = [item if isinstance(item, str) else self.const(item) for item in inputs]
        self.nodes.append(helper.make_node(op_type, names, outputs, **attrs))
        return [name for name in outputs if name != OMITTED]

    def op(self, op_type: str, *inputs: str | Array, out: str = "", **attrs: Any) -> str:
        """Add a node with a single output."""
        out = out or f"{op_type.lower()}_{len(self.nodes)}"
        return self.node(op_type, inputs, [out], **attrs)[0]

    def batch_norm(self, x: str, channels: int, out: str = "") -> str:
        """Add a BatchNormalization that is far from the identity."""
        scale, variance = self.uniform(1.5, 3, channels), self.uniform(0.2, 0.6, channels)
        bias, mean = self.normal(channels), self.normal(channels)
        return self.op("BatchNormalization", x, scale, bias, mean, variance, out=out, epsilon=0.05)


def levels(g: Graph, dtype: type, *shape: int, shrink: int = 1) -> Array:
    """Random integers over the type's range. Shrunk weights keep onnxruntime from saturating."""
    info = np.iinfo(dtype)
    return g.rng.integers(info.min // shrink, info.max // shrink + 1, shape).astype(dtype)


Builder = Callable[[Graph], list[str]]
Rewrite = Callable[[onnx.ModelProto], onnx.ModelProto]


@dataclass(frozen=True)
class Case:
    build: Builder
    opset: int
    for_reference: Rewrite | None
    external_data: bool
    flag: str


CASES: dict[str, Case] = {}


def case(
    opset: int, *, for_reference: Rewrite | None = None, external_data: bool = False, flag: str = ""
) -> Callable[[Builder], Builder]:
    """Register a function that fills in a graph and returns the names of its outputs.

    Where onnx.reference lacks or mishandles the form that a case uses, `for_reference`
    gives it an equivalent model to run. The model that is written stays as it was built.
    `flag` is for atc-lite, and asks for 16-bit floats.
    """

    def register(build: Builder) -> Builder:
        CASES[build.__name__] = Case(build, opset, for_reference, external_data, flag)
        return build

    return register


@dataclass(frozen=True)
class Deviation:
    why: str = ""
    oracle: Literal["both", "onnxruntime", "reference"] = "both"
    spoil: Callable[[onnx.ModelProto], None] | None = None
    checked: bool = True


DEVIATIONS: dict[str, Deviation] = {}


def exception(why: str, **how: Any) -> Callable[[Builder], Builder]:
    """Name the only `oracle`, skip the checker, or `spoil` the file after it is checked."""

    def register(build: Builder) -> Builder:
        DEVIATIONS[build.__name__] = Deviation(why, **how)
        return build

    return register


contrib = exception("onnx.reference lacks the operator", oracle="onnxruntime")


def upgraded(opset: int) -> Rewrite:
    """Restate the model in a later opset."""
    return lambda model: version_converter.convert_version(model, opset)


def inlined(model: onnx.ModelProto) -> onnx.ModelProto:
    """Replace local functions, and operators defined as functions, by their bodies."""
    typed = copy.deepcopy(model)  # the inliner needs the types of the initializers spelled out
    for t in typed.graph.initializer:
        typed.graph.value_info.append(helper.make_tensor_value_info(t.name, t.data_type, t.dims))
    return inliner.inline_selected_functions(typed, [], exclude=True, inline_schema_functions=True)
