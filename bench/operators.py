#!/usr/bin/env python3
"""Writes single operators at real sizes as cases, so that one that is far slower than its peers shows."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from cases import Case, Tensor
from export import write_expected

OPSET = 20


@dataclass(frozen=True)
class Noise:
    """Floats around 0, or from `low` to `high` if those differ."""

    shape: Sequence[int]
    dtype: type = np.float32
    low: float = 0
    high: float = 0
    constant: bool = False

    def draw(self, rng: np.random.Generator) -> Tensor:
        values = rng.uniform(self.low, self.high, self.shape) if self.low < self.high else rng.normal(size=self.shape)
        return np.asarray(values > 0 if self.dtype is bool else values, self.dtype)


@dataclass(frozen=True)
class Use:
    operator: str
    operands: Sequence[Noise | Tensor | None]
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: int = 1


def x(*shape: int) -> Noise:
    return Noise(shape)


def weights(*shape: int) -> Noise:
    reach = float(np.prod(shape[1:])) ** -0.5
    return Noise(shape, low=-reach, high=reach, constant=True)


def whole(dtype: type, below: int, *shape: int) -> Noise:
    return Noise(shape, dtype, high=below)


def ints(*values: int) -> Tensor:
    return np.array(values, np.int64)


def resize(image: Noise, *sides: int, **attributes: object) -> Use:
    return Use("Resize", [image, None, None, ints(*image.shape[:2], *sides)], attributes)


SQUARE = (768, 768)
POSITIVE = Noise(SQUARE, low=0.1, high=4)
TRUTHS = Noise(SQUARE, bool)
USES = {
    # Few channels, and long kernels
    "conv_rgb_blur": Use("Conv", [x(1, 3, 480, 640), weights(3, 1, 7, 7)], {"group": 3, "pads": [3] * 4}),
    "conv_one_output": Use("Conv", [x(1, 32, 40000), weights(1, 32, 7)], {"pads": [3, 3]}),
    "conv_decimating_filter": Use("Conv", [x(1, 1, 96000), weights(1, 1, 127)], {"strides": [3]}),
    "conv_dilated": Use("Conv", [x(1, 128, 33, 33), weights(128, 128, 3, 3)], {"dilations": [6, 6], "pads": [6] * 4}),
    "conv_transpose": Use("ConvTranspose", [x(1, 64, 56, 56), weights(64, 32, 4, 4)], {"strides": [2, 2]}),
    "max_pool_heat_map": Use("MaxPool", [x(1, 1, 480, 640)], {"kernel_shape": [7, 7], "pads": [3] * 4}),
    "average_pool": Use("AveragePool", [x(1, 64, 112, 112)], {"kernel_shape": [3, 3], "strides": [2, 2]}),
    # Three spatial axes
    "conv_3d": Use("Conv", [x(1, 16, 16, 40, 40), weights(32, 16, 3, 3, 3)], {"pads": [1] * 6}),
    "conv_3d_depthwise": Use("Conv", [x(1, 48, 8, 28, 28), weights(48, 1, 3, 3, 3)], {"group": 48, "pads": [1] * 6}),
    "conv_3d_patches": Use("Conv", [x(1, 3, 8, 112, 112), weights(192, 3, 2, 16, 16)], {"strides": [2, 16, 16]}),
    "max_pool_3d": Use("MaxPool", [x(1, 32, 16, 56, 56)], {"kernel_shape": [3] * 3, "strides": [2] * 3}),
    # Types other than f32
    "add_i32": Use("Add", [whole(np.int32, 100, *SQUARE)] * 2),
    "mul_i64": Use("Mul", [whole(np.int64, 100, *SQUARE)] * 2),
    "add_f64": Use("Add", [Noise(SQUARE, np.float64)] * 2),
    "less": Use("Less", [x(*SQUARE)] * 2),
    "or": Use("Or", [TRUTHS] * 2),
    "where": Use("Where", [TRUTHS, x(*SQUARE), x(*SQUARE)]),
    "cast_to_i64": Use("Cast", [x(*SQUARE)], {"to": TensorProto.INT64}),
    "matmul_bytes": Use("MatMulInteger", [whole(np.uint8, 256, 384, 384)] * 2),
    "matmul_f64": Use("MatMul", [Noise((384, 384), np.float64)] * 2),
    "matmul_vector": Use("MatMul", [x(1, 1536), x(1536, 1536)]),
    # Functions
    **{name.lower(): Use(name, [x(*SQUARE)]) for name in ("Atan", "Cos", "Erf", "Floor", "Mish", "Selu", "Softplus")},
    "pow": Use("Pow", [POSITIVE, x(*SQUARE)]),
    "log_softmax": Use("LogSoftmax", [x(64, 16000)]),
    "instance_norm": Use("InstanceNormalization", [x(1, 32, 160, 160), weights(32), weights(32)]),
    # Selection and resampling
    "arg_max": Use("ArgMax", [x(1, 19, 256, 256)], {"axis": 1}),
    "top_k": Use("TopK", [x(16, 32000), ints(50)], outputs=2),
    "sort": Use("TopK", [x(100000), ints(100000)], outputs=2),
    "cum_sum": Use("CumSum", [x(*SQUARE), np.array(1)]),
    "non_zero": Use("NonZero", [TRUTHS]),
    "suppress": Use(
        "NonMaxSuppression",
        [
            Noise((1, 8400, 4), low=10, high=300),
            Noise((1, 4, 8400), high=1),
            ints(300),
            np.array([0.5], np.float32),
            np.array([0.6], np.float32),
        ],
    ),
    "gather_columns": Use("Gather", [x(*SQUARE), whole(np.int64, SQUARE[1], 512)], {"axis": 1}),
    "gather_elements": Use("GatherElements", [x(*SQUARE), whole(np.int64, SQUARE[1], *SQUARE)], {"axis": 1}),
    "scatter_add": Use(
        "ScatterElements", [x(*SQUARE), whole(np.int64, SQUARE[0], *SQUARE), x(*SQUARE)], {"reduction": "add"}
    ),
    "grid_sample": Use("GridSample", [x(1, 16, 96, 96), Noise((1, 96, 96, 2), low=-1, high=1)]),
    "resize_nearest": resize(x(1, 64, 38, 50), 75, 100),
    "resize_linear": resize(x(1, 19, 64, 64), 256, 256, mode="linear"),
    "resize_cubic": resize(x(1, 3, 240, 320), 480, 640, mode="cubic"),
    "resize_antialias": resize(x(1, 3, 720, 1280), 224, 224, mode="linear", antialias=1),
    "lstm_long": Use("LSTM", [x(1000, 1, 64), weights(1, 256, 64), weights(1, 256, 64)], {"hidden_size": 64}),
}


def write_use(use: Use, case: Case) -> None:
    rng = np.random.default_rng(0)
    names = ["" if operand is None else f"x{k}" for k, operand in enumerate(use.operands)]
    feeds: dict[str, Tensor] = {}
    constants = []
    for name, operand in zip(names, use.operands, strict=True):
        if isinstance(operand, Noise) and not operand.constant:
            feeds[name] = operand.draw(rng)
        elif operand is not None:
            constants.append(
                numpy_helper.from_array(operand.draw(rng) if isinstance(operand, Noise) else operand, name)
            )
    outputs = [f"y{k}" for k in range(use.outputs)]
    graph = helper.make_graph(
        [helper.make_node(use.operator, names, outputs, **use.attributes)],
        case.name,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        constants,
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=9), str(case.model))
    write_expected(case, feeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the folder of cases")
    folder = parser.parse_args().output
    for name, use in USES.items():
        case = Case(folder / name)
        case.folder.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(case.data, ignore_errors=True)
        write_use(use, case)


if __name__ == "__main__":
    main()
