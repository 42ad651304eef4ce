"""Corners of single operators, where ONNX's own cases say nothing. Each docstring says what its case checks."""

from __future__ import annotations

from typing import Any

import numpy as np
from case_kit import MS, OMITTED, Array, Graph, case, contrib, exception, f16, f32, i8, i64, levels, ramp, u8
from onnx import parser

silent = exception("the specification is silent", oracle="onnxruntime")
narrow = exception("onnx.reference rounds each step to float16", oracle="onnxruntime")


@exception("onnx.reference has no overloads", oracle="onnxruntime")
@case(opset=21)
def function_defaults_and_overloads(g: Graph) -> list[str]:
    """An attribute that a call omits has the function's default, and a call names one of its overloads."""
    for overload, tail in (("", "Identity"), ("negated", "Neg")):
        function = parser.parse_function(
            f"""<domain: "local", opset_import: ["" : 21]>
            Leak <slope: float = 0.25> (a) => (b) {{ c = LeakyRelu <alpha: float = @slope> (a) b = {tail}(c) }}"""
        )
        function.overload = overload
        g.functions.append(function)
    x = g.input("x", f32([-4, 8]))
    return [
        g.op("Leak", x, out="by_default", domain="local"),
        g.op("Leak", x, out="given", domain="local", slope=0.5),
        g.op("Leak", x, out="overloaded", domain="local", overload="negated"),
    ]


@case(opset=24)
def attention_hidden_keys(g: Graph) -> list[str]:
    """Shared heads under masks of numbers and of bools, with lengths that leave the first queries no key."""
    q, k, v = (g.input(name, g.normal(2, heads, 3, 4)) for name, heads in (("q", 4), ("k", 2), ("v", 2)))
    keep = g.rng.random((2, 4, 3, 3)) < 0.4
    added = g.input("added", np.where(keep, g.normal(2, 4, 3, 3), f32(-np.inf)))
    lengths = g.input("lengths", i64([1, 3]))
    return [
        g.op("Attention", q, k, v, added, out="by_numbers"),
        g.op("Attention", q, k, v, g.input("keep", keep), out="by_bools"),
        g.op("Attention", q, k, v, added, OMITTED, OMITTED, lengths, out="by_all", is_causal=1),
    ]


@exception("onnx.reference has no groups with dilations", oracle="onnxruntime")
@case(opset=17)
def conv_transpose_reach(g: Graph) -> list[str]:
    """A NaN reaches only the outputs that its taps do, and phases that no tap reaches are the bias."""
    image = g.normal(1, 2, 3, 4)
    image[0, 1, 1, 2] = np.nan
    x, bias = g.input("x", image), g.normal(3)
    forms: dict[str, tuple[tuple[int, int], dict[str, Any]]] = {
        "uneven": ((3, 4), {"strides": [2, 3], "pads": [1, 0, 0, 2]}),
        "short": ((1, 2), {"strides": [2, 3], "output_padding": [1, 0]}),
        "dilated": ((3, 4), {"strides": [2, 4], "dilations": [3, 2], "pads": [0, 3, 5, 0]}),
    }
    return [
        g.op("ConvTranspose", x, g.normal(2, 3, *kernel), bias, out=name, **attrs)
        for name, (kernel, attrs) in forms.items()
    ]


@exception("onnx.reference misses the ties", oracle="onnxruntime")
@case(opset=19)
def resize_ties_by_scales(g: Graph) -> list[str]:
    """Scales such as 0.6 and 1.2 are inexact, and land on a tie or beside it as they do in the frameworks."""
    x = g.input("x", ramp(1, 1, 10, 10))
    return [
        g.op("Resize", x, OMITTED, f32([1, 1, 0.6, 1.2]), out=rounding, nearest_mode=rounding)
        for rounding in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    ]


@silent
@case(opset=19)
def resize_linear_bytes(g: Graph) -> list[str]:
    """A linear Resize of integers cuts the fraction off."""
    x = g.input("x", u8([[[[0, 3, 10, 255], [255, 255, 255, 255]]]]))
    return [g.op("Resize", x, OMITTED, f32([1, 1, 2, 2]), out="y", mode="linear")]


@exception("onnx.reference gives one output", oracle="onnxruntime")
@case(opset=9)
def batchnorm_saved_statistics(g: Graph) -> list[str]:
    """The four further outputs are the running mean and variance, the mean and the inverse deviation."""
    parameters = [g.uniform(0.5, 2, 3), g.normal(3), g.normal(3), g.uniform(0.5, 2, 3)]
    inputs: list[Any] = [g.input("x", 3 * g.normal(2, 3, 4) + 2), *parameters]
    return g.node("BatchNormalization", inputs, ["y", "mean", "variance", "saved_mean", "saved_variance"])


@exception("onnx.reference leaves the infinities", oracle="onnxruntime")
@case(opset=13)
def clip_without_bounds(g: Graph) -> list[str]:
    """With no bound at all, each type's infinities become its own largest numbers."""
    types = (np.float16, np.float32, np.float64)
    return [g.op("Clip", g.input(t.__name__, np.array([-np.inf, 1, np.inf], t))) for t in types]


@silent
@case(opset=14)
def lstm_empty_sample(g: Graph) -> list[str]:
    """A sample of length 0 ends with both states zero in both directions, and its padding is never read."""
    steps = g.normal(3, 2, 4)
    steps[:, 0], steps[2] = np.nan, np.inf
    inputs: list[Any] = [g.input("x", steps), g.normal(2, 12, 4), g.normal(2, 12, 3), OMITTED]
    inputs += [g.input("lengths", np.array([0, 2], np.int32)), g.normal(2, 2, 3), g.normal(2, 2, 3)]
    return g.node("LSTM", inputs, ["y", "h", "c"], hidden_size=3, direction="bidirectional")


@exception("the spec ignores the break", oracle="onnxruntime")
@case(opset=16)
def loop_break_in_the_plan(g: Graph) -> list[str]:
    """A break also ends the stacked output, and a loop that is too long to unroll."""
    body = parser.parse_graph(
        """body (int64 trip, bool go, float value) => (bool small, float next, float row) {
            next = Add(value, value)  small = Less(next, limit)  row = Neg(next) }"""
    )
    g.const(f32(100), "limit")
    return g.node("Loop", [i64(5000), OMITTED, g.input("x", f32(1))], ["last", "rows"], body=body)


@silent
@case(opset=18)
def mean_of_nothing(g: Graph) -> list[str]:
    """The mean of no elements is 0, whether the shape or the data says that there are none."""
    x = g.input("x", f32([1, 2, 3]))
    none = g.op("Compress", x, g.op("Less", x, f32(0)))
    return [g.op("ReduceMean", g.op("Slice", x, i64([0]), i64([0]))), g.op("ReduceMean", none)]


@contrib
@case(opset=13)
def qlinear_ties(g: Graph) -> list[str]:
    """Scales of 0.1 and 0.2 make exact ties, and each operator adds an odd zero point in its own order."""
    x, zero = g.input("x", levels(g, np.int8, 1, 16, 2, 2, shrink=8)), i8(3)
    tenth, fifth = f32(0.1), f32(0.2)
    rows, weights = g.op("Flatten", x, axis=2), levels(g, np.int8, 4, 8, shrink=64)
    return [
        g.op("QLinearAdd", x, tenth, zero, i8([1, 2]), tenth, i8(0), fifth, zero, domain=MS),
        g.op("QLinearMul", x, tenth, zero, i8([1, 3]), f32(1), i8(0), fifth, zero, domain=MS),
        g.op("QLinearAveragePool", x, f32(0.25), zero, f32(0.25), zero, domain=MS, kernel_shape=[2, 1]),
        g.op("QLinearGlobalAveragePool", x, tenth, zero, tenth, zero, domain=MS),
        g.op("QGemm", rows, tenth, zero, weights, f32(1), i8(0), OMITTED, fifth, zero, domain=MS),
    ]


@narrow
@case(opset=21)
def float16_steps_inside(g: Graph) -> list[str]:
    """Partial sums pass 65504 inside each operator, though its inputs and its result fit."""
    big, less = g.input("big", f16([[60000, 50000]])), g.input("less", f16([[-60000, -49984]]))
    return [
        g.op("Sum", big, big, less),
        g.op("Gemm", less, f16(np.eye(2)), big, beta=2.0),
        g.op("Einsum", big, f16([0.25]), equation="ij,i->i"),
    ]


@narrow
@case(opset=21)
def float16_product_before_bias(g: Graph) -> list[str]:
    """A product passes 65504 until its bias is added, be that uniform, an input or a matrix, in any rank."""

    def full(value: float, *shape: int) -> Array:
        return np.full(shape, value, np.float16)

    image, volume = g.input("image", full(100, 1, 8, 2, 2)), g.input("volume", full(300, 1, 1, 2, 2, 2))
    return [
        g.op("Conv", image, full(100, 8, 8, 1, 1), full(-60000, 8)),
        g.op("Conv", image, full(900, 8, 1, 1, 1), g.input("bias", full(-60000, 8)), group=8),
        g.op("Conv", volume, full(300, 1, 1, 1, 1, 1), full(-60000, 1)),
        g.op("ConvTranspose", volume, full(300, 1, 1, 1, 1, 1), full(-60000, 1)),
        g.op("Gemm", g.input("rows", full(300, 2, 1)), full(300, 1, 2), f16([[-6e4, -5e4], [-4e4, -3e4]])),
    ]
