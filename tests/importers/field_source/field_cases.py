"""The field cases. Each docstring says what its case checks."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from case_kit import INT64_MAX, INT64_MIN, OMITTED, Array, Graph, case, exception, f32, i64, inlined, ramp, upgraded
from onnx import TensorProto, helper, parser

# Resampling, pooling and convolution


@case(opset=11)
def resize_linear_coordinate_modes(g: Graph) -> list[str]:
    """Each coordinate mode samples its own points; empty roi and scales mean absent."""
    x = g.input("x", g.normal(1, 2, 4, 5))
    empty = g.const(f32([]), "empty")
    sizes = {
        "half_pixel": [1, 2, 7, 3],
        "align_corners": [1, 2, 7, 3],
        "asymmetric": [1, 2, 7, 3],
        "pytorch_half_pixel": [1, 2, 1, 8],
    }
    outputs = []
    for mode, size in sizes.items():
        attrs = {"mode": "linear", "coordinate_transformation_mode": mode}
        outputs.append(g.op("Resize", x, empty, empty, i64(size), out=mode, **attrs))
    return outputs


@case(opset=13)
def resize_nearest_rounding(g: Graph) -> list[str]:
    """Nearest Resize by 2 repeats each pixel only for some coordinate and rounding modes."""
    x = g.input("x", ramp(1, 1, 3, 4))
    scales = g.const(f32([1, 1, 2, 2]), "scales")
    outputs = []
    for mode, rounding in [
        ("asymmetric", "floor"),
        ("asymmetric", "round_prefer_ceil"),
        ("half_pixel", "floor"),
    ]:
        attrs = {"coordinate_transformation_mode": mode, "nearest_mode": rounding}
        outputs.append(g.op("Resize", x, OMITTED, scales, out=f"{mode}_{rounding}", **attrs))
    return outputs


@exception("onnx.reference 1.24 counts taps beyond the padding", oracle="onnxruntime")
@case(opset=19)
def averagepool_ceil_divisor(g: Graph) -> list[str]:
    """count_include_pad counts the declared padding, but not the overhang from ceil_mode."""
    x = g.input("x", g.uniform(4, 8, 1, 2, 6, 8))
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": 1}
    return [
        g.op("AveragePool", x, out="pad_counted", count_include_pad=1, **window),
        g.op("AveragePool", x, out="pad_ignored", **window),
    ]


@case(opset=22)
def maxpool_ceil_last_window(g: Graph) -> list[str]:
    """ceil_mode keeps a partial last window, but drops one that starts in the padding."""
    x = g.input("x", g.uniform(-9, -1, 1, 2, 5, 6))
    step = {"strides": [2, 2], "ceil_mode": 1}
    return [
        g.op("MaxPool", x, out="dropped", kernel_shape=[2, 2], pads=[1, 1, 1, 1], **step),
        g.op("MaxPool", x, out="kept", kernel_shape=[2, 3], **step),
    ]


@case(opset=8)
def conv_auto_pad_strided(g: Graph) -> list[str]:
    """SAME padding depends on size and stride; the odd cell goes last (UPPER) or first."""
    # onnx.reference derives SAME padding from N and C, so their parity matches H and W.
    x = g.input("x", g.normal(2, 3, 6, 7))
    w = g.const(g.normal(2, 3, 3, 2), "w")
    return [
        g.op("Conv", x, w, out=mode.lower(), auto_pad=mode, kernel_shape=[3, 2], strides=[2, 2])
        for mode in ("SAME_UPPER", "SAME_LOWER")
    ]


@case(opset=11)
def convtranspose_output_padding(g: Graph) -> list[str]:
    """output_padding extends only the far edges, which hold real sums and the bias."""
    x = g.input("x", g.normal(1, 2, 3, 4))
    attrs = {"strides": [2, 3], "pads": [1, 0, 1, 1], "output_padding": [1, 2]}
    return [g.op("ConvTranspose", x, g.normal(2, 3, 3, 3), g.normal(3), out="y", **attrs)]


@case(opset=10)
def convtranspose_groups(g: Graph) -> list[str]:
    """A grouped ConvTranspose has weight.shape[1] * group output channels."""
    x = g.input("x", g.normal(1, 4, 3, 3))
    attrs = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
    return [
        g.op("ConvTranspose", x, g.normal(4, 1, 4, 4), out="depthwise", group=4, **attrs),
        g.op("ConvTranspose", x, g.normal(4, 3, 3, 3), g.normal(6), out="two", group=2, **attrs),
    ]


@case(opset=17)
def depth_to_space_modes(g: Graph) -> list[str]:
    """DepthToSpace orders channels differently in CRD mode and in the default DCR mode."""
    x = g.input("x", ramp(1, 18, 2, 3))
    return [
        g.op("DepthToSpace", x, out="crd", blocksize=3, mode="CRD"),
        g.op("DepthToSpace", x, out="dcr", blocksize=3),
    ]


# Shapes and indexing


@case(opset=13)
def slice_steps_and_sentinels(g: Graph) -> list[str]:
    """Backward slices start at `start`, and 64-bit sentinel bounds clamp without overflow."""
    x = g.input("x", ramp(4, 9))
    bounds = {  # starts, ends, axes, steps
        "reversed": ([-1], [INT64_MIN], [1], [-1]),
        "back_by_three": ([7], [0], [-1], [-3]),
        "tail_by_two": ([2], [INT64_MAX], [1], [2]),
        "both_axes": ([INT64_MAX, 1], [-INT64_MAX, INT64_MAX], [1, 0], [-4, 2]),
    }
    return [g.op("Slice", x, *map(i64, args), out=name) for name, args in bounds.items()]


@case(opset=14)
def reshape_zero_in_chain(g: Graph) -> list[str]:
    """A 0 in Reshape copies from that node's own input, or is a real 0 under allowzero."""
    x = g.input("x", ramp(2, 3, 4))
    copied = g.op("Reshape", g.op("Reshape", x, i64([4, 6])), i64([0, 2, -1]))
    nothing = g.op("Slice", x, i64([1]), i64([1]), i64([0]))
    regrouped = g.op("Reshape", nothing, i64([6, 2, -1]))
    literal = g.op("Reshape", regrouped, i64([5, 0, 7]), allowzero=1)
    return [
        g.op("ReduceSum", copied, i64([2]), out="row_sums", keepdims=0),
        g.op("Shape", literal, out="literal_shape"),
    ]


@case(opset=15)
def concat_empty_operands(g: Graph) -> list[str]:
    """Empty inputs, constants and slices take no room in a Concat."""
    past = g.input("past", f32([]).reshape(2, 0, 3))
    x = g.input("x", ramp(2, 2, 3))
    beyond = g.op("Slice", x, i64([5]), i64([9]), i64([1]))
    parts: list[str | Array] = [past, x, f32([]).reshape(2, 0, 3), beyond, g.op("Neg", x)]
    return [g.op("Concat", *parts, out="y", axis=1)]


@case(opset=12)
def gather_scalar_index(g: Graph) -> list[str]:
    """A scalar index removes the axis, down to rank 0; negative indices count from the end."""
    x = g.input("x", ramp(3, 3, 3))
    index = g.input("index", i64(-1))
    plane = g.op("Gather", x, index, out="plane", axis=1)
    return [
        plane,
        g.op("Gather", x, i64([-1]), out="slab", axis=1),
        g.op("Gather", g.op("Gather", plane, i64(-2)), i64(0), out="scalar"),
    ]


@case(opset=13)
def expand_both_ways(g: Graph) -> list[str]:
    """Expand broadcasts in both directions, and adding only leading 1s is not a no-op."""
    x = g.input("x", ramp(3, 1))
    raised = g.op("Expand", x, i64([1, 3, 1]))
    return [
        g.op("ReduceSum", raised, i64([1]), out="total", keepdims=0),
        g.op("Expand", x, i64([2, 1, 4]), out="grid"),
    ]


@case(opset=18)
def split_uneven(g: Graph) -> list[str]:
    """Split with num_outputs gives ceil-sized parts and leaves the remainder to the last."""
    x = g.input("x", ramp(2, 13))
    return g.node("Split", [x], ["a", "b", "c", "d"], axis=-1, num_outputs=4)


@case(opset=18)
def reduce_empty_axes(g: Graph) -> list[str]:
    """Empty or omitted axes reduce everything, or nothing under noop_with_empty_axes."""
    x = g.input("x", ramp(2, 3, 2))
    no_axes = g.const(i64([]), "no_axes")
    return [
        g.op("ReduceMean", x, no_axes, out="unchanged", noop_with_empty_axes=1),
        g.op("ReduceSum", x, out="also_unchanged", noop_with_empty_axes=1),
        g.op("ReduceMean", x, no_axes, out="mean", keepdims=0),
        g.op("ReduceMax", x, i64([-2]), out="maxima"),
    ]


# Arithmetic


@case(opset=11, for_reference=upgraded(13))
def softmax_before_opset_13(g: Graph) -> list[str]:
    """Before opset 13, Softmax spans every axis from `axis` (default 1) to the last."""
    x = g.input("x", g.normal(2, 3, 2, 4))
    return [g.op("Softmax", x, out="default_axis"), g.op("Softmax", x, out="axis_2", axis=2)]


@case(opset=16)
def softmax_infinite_mask(g: Graph) -> list[str]:
    """Masks of -inf, selected or added, give weights of 0 and no NaN, even on huge logits."""
    scores = g.input("scores", g.uniform(120, 123, 2, 4, 4))
    causal = np.tril(np.ones((4, 4), dtype=bool))
    keep = g.input("keep", np.flip(causal, axis=1).copy())
    selected = g.op("Where", keep, scores, f32(-np.inf))
    added = g.op("Add", g.op("Neg", scores), f32(np.where(causal, 0, -np.inf)))
    return [g.op("Softmax", selected, out="by_where"), g.op("Softmax", added, out="by_add")]


@case(opset=17, for_reference=inlined)
def layernorm_float16_overflow(g: Graph) -> list[str]:
    """A float16 LayerNormalization must take its statistics in float32."""
    # Both rows have mean 0 and variance 1, so the right answer is exact in float16.
    unit = np.array([[2, 0, 0, 0, 0, -2, 0, 0], [1, -1, -1, 1, 1, 1, -1, -1]])
    x = g.input("x", (unit * [[512], [2048]] + [[256], [16384]]).astype(np.float16))
    scale = (np.arange(1, 9) / 4).astype(np.float16)
    return [g.op("LayerNormalization", x, scale, np.full(8, 0.125, np.float16), out="y")]


@case(opset=14)
def integer_div_mod_signs(g: Graph) -> list[str]:
    """Div truncates; Mod takes the divisor's sign, or the dividend's under fmod."""
    a = g.input("a", np.array([11, -11, 11, -11, -1, -12, -7], dtype=np.int32))
    b = g.input("b", np.array([4, 4, -4, -4, 5, 4, 2], dtype=np.int32))
    return [
        g.op("Div", a, b, out="quotient"),
        g.op("Div", a, np.array(4, dtype=np.int32), out="by_power_of_two"),
        g.op("Mod", a, b, out="modulo"),
        g.op("Mod", a, b, out="remainder", fmod=1),
    ]


@case(opset=13)
def int64_beyond_double(g: Graph) -> list[str]:
    """int64 values past 2**31 and 2**53 stay exact, at run time and in folded constants."""
    values = i64([2**53 + 1, -(2**53) - 3, 2**62 + 5, 2**31 + 7])
    x = g.input("x", values)
    folded = g.op("Sub", i64([2**60 + 3]), i64([2**60]))
    return [
        g.op("Add", x, folded, out="plus_three"),
        g.op("Equal", x, values - i64([1, 0, 1, 2**32]), out="equal"),
        g.op("Mod", x, i64(1000), out="last_digits"),
        g.op("Cast", g.input("wide", f32([2**40, -(2**45)])), out="cast", to=TensorProto.INT64),
    ]


@case(opset=9)
def cast_chain(g: Graph) -> list[str]:
    """Consecutive casts through an integer or a boolean cannot be merged."""
    x = g.input("x", f32([-2.75, -0.5, 0, 0.75, 1.5, 256]))

    def through(middle: int, last: int, out: str) -> str:
        return g.op("Cast", g.op("Cast", x, to=middle), out=out, to=last)

    return [
        through(TensorProto.INT32, TensorProto.BOOL, "whole_part_nonzero"),
        through(TensorProto.INT64, TensorProto.FLOAT, "truncated"),
        through(TensorProto.BOOL, TensorProto.FLOAT, "indicator"),
    ]


@case(opset=12)
def clip_omitted_bounds(g: Graph) -> list[str]:
    """An omitted Clip bound is no bound at all, and a bound may arrive at run time."""
    x = g.input("x", f32([-1e6, -3, -0.5, 0, 2, 7, 1e6]))
    limit = g.input("limit", f32(1.5))
    return [
        g.op("Clip", x, OMITTED, f32(6), out="max_only"),
        g.op("Clip", x, f32(-1), out="min_only"),
        g.op("Clip", x, OMITTED, limit, out="run_time_max"),
    ]


@case(opset=21)
def topk_ties(g: Graph) -> list[str]:
    """Among equal values TopK takes the lower index first, for largest and for smallest."""
    x = g.input("x", f32(g.rng.integers(0, 3, (2, 24))))
    return [
        *g.node("TopK", [x, i64([10])], ["high", "high_index"]),
        *g.node("TopK", [x, i64([10])], ["low", "low_index"], largest=0),
    ]


@case(opset=14)
def gru_linear_before_reset(g: Graph) -> list[str]:
    """GRU honours linear_before_reset, with optional inputs and outputs left out."""
    x = g.input("x", g.normal(4, 3, 2))
    state = g.input("state", g.normal(1, 3, 5))
    w, r = g.const(g.normal(1, 15, 2), "w"), g.const(g.normal(1, 15, 5) / 2, "r")
    full = [x, w, r, g.const(g.normal(1, 30), "b"), OMITTED, state]
    linear = {"hidden_size": 5, "linear_before_reset": 1}
    return [
        *g.node("GRU", full, ["linear_first"], **linear),
        *g.node("GRU", full, ["reset_first"], hidden_size=5),
        *g.node("GRU", [x, w, r], [OMITTED, "last_without_bias"], **linear),
    ]


# Quantization


@case(opset=13, for_reference=upgraded(19))
def qdq_per_channel(g: Graph) -> list[str]:
    """Each channel along `axis` has its own scale and zero point, in Conv and in MatMul."""

    def weights(shape: tuple[int, ...], **attrs: Any) -> str:
        codes = g.rng.integers(-100, 100, shape, dtype=np.int8)
        scales, zeros = f32([1 / 8, 1 / 128, 1 / 32]), np.array([0, 9, -20], dtype=np.int8)
        return g.op("DequantizeLinear", codes, scales, zeros, **attrs)

    scale, zero = g.const(f32(1 / 16), "scale"), g.const(np.array(140, np.uint8), "zero")
    codes = g.op("QuantizeLinear", g.input("x", g.normal(1, 3, 4, 3)), scale, zero)
    x = g.op("DequantizeLinear", codes, scale, zero)
    return [
        g.op("Conv", x, weights((3, 3, 2, 2), axis=0), out="conv"),
        g.op("MatMul", x, weights((3, 3)), out="matmul"),
    ]


@case(opset=23)
def quantize_ties_and_saturation(g: Graph) -> list[str]:
    """QuantizeLinear rounds ties to even, then adds the zero point, then saturates."""
    x = g.input("x", f32([0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 126, 130, -130, 400, -400]) / 4)
    scale = g.const(f32(0.25), "scale")
    return [
        g.op("QuantizeLinear", x, scale, np.array(-5, np.int8), out="signed"),
        g.op("QuantizeLinear", x, scale, out="default_unsigned"),
    ]


# Rewrites that look safe and are not


@case(opset=10)
def pad_before_maxpool(g: Graph) -> list[str]:
    """Zeros from a Pad take part in MaxPool, unlike the pool's own padding."""
    x = g.input("x", g.uniform(-9, -1, 1, 2, 6, 6))
    padded = g.op("Pad", x, pads=[0, 0, 1, 0, 0, 0, 0, 1])
    return [g.op("MaxPool", padded, out="y", kernel_shape=[3, 3], strides=[2, 2])]


@case(opset=9, for_reference=upgraded(15))
def shared_weights_batchnorm(g: Graph) -> list[str]:
    """Folding a BatchNormalization must not alter weights that other Convs also use."""
    w, b = g.const(g.normal(3, 2, 3, 3), "w"), g.const(g.normal(3), "b")
    left, right = g.input("left", g.normal(1, 2, 5, 5)), g.input("right", g.normal(1, 2, 4, 4))
    return [
        g.batch_norm(g.op("Conv", left, w, b), 3, out="first"),
        g.batch_norm(g.op("Conv", right, w, b), 3, out="second"),
        g.op("Conv", left, w, b, out="plain", strides=[2, 2]),
    ]


@case(opset=13)
def activation_with_side_consumer(g: Graph) -> list[str]:
    """A Relu cannot be fused into a Conv whose raw result has a second consumer."""
    x = g.input("x", g.normal(1, 2, 5, 5))
    raw = g.op("Conv", x, g.normal(4, 2, 3, 3), g.normal(4))
    return [g.op("Add", g.op("Relu", raw), raw, out="y")]


@case(opset=15)
def fused_intermediate_is_output(g: Graph) -> list[str]:
    """Every stage of Conv, BatchNormalization, Relu keeps its value when it is an output."""
    x = g.input("x", g.normal(1, 2, 5, 5))
    conv = g.op("Conv", x, g.normal(4, 2, 3, 3), out="conv")
    normalized = g.batch_norm(conv, 4, out="normalized")
    return [g.op("Relu", normalized, out="activated"), conv, normalized]


@case(opset=21)
def batchnorm_after_residual(g: Graph) -> list[str]:
    """A BatchNormalization after Conv + residual scales the residual as well."""
    x = g.input("x", g.normal(1, 3, 4, 4))
    conv = g.op("Conv", x, g.normal(3, 3, 3, 3) / 4, g.normal(3), pads=[1, 1, 1, 1])
    return [g.op("Relu", g.batch_norm(g.op("Add", conv, x), 3), out="y")]


@case(opset=20)
def transpose_before_matmul(g: Graph) -> list[str]:
    """Only a Transpose that swaps the last two axes may become a matrix product's flag."""
    a, batch = g.input("a", g.normal(4, 4)), g.input("batch", g.normal(4, 4, 4))
    w, bias = g.const(g.normal(4, 4), "w"), g.const(g.normal(4), "bias")
    same, swapped = g.op("Transpose", a, perm=[0, 1]), g.op("Transpose", a, perm=[1, 0])
    return [
        g.op("Add", g.op("MatMul", same, w), bias, out="identity_perm"),
        g.op("Gemm", swapped, w, bias, out="swapped_twice", transA=1, alpha=0.5, beta=-2.0),
        g.op("MatMul", g.op("Transpose", batch), w, out="default_perm"),
    ]


@case(opset=13)
def in_place_through_view(g: Graph) -> list[str]:
    """Work done in place on a reshaped view must not reach a tensor that is still needed."""
    x = g.input("x", g.normal(2, 3, 4))
    shared = g.op("Mul", x, f32(3))
    rectified = g.op("Relu", g.op("Reshape", shared, i64([6, 4])))
    squashed = g.op("Sigmoid", g.op("Flatten", shared, axis=2))
    mixed = g.op("Reshape", g.op("Sub", rectified, squashed), i64([2, 3, 4]))
    negated = g.op("Neg", g.op("Identity", x))
    return [g.op("Add", mixed, shared, out="y"), g.op("Max", negated, x, out="magnitude")]


# Graph structure and file format


@case(opset=18)
def outputs_without_work(g: Graph) -> list[str]:
    """An output may be an input itself, a copy of another output, or a constant."""
    x = g.input("x", ramp(2, 3))
    token = g.input("token", f32([7, -8, 9]))  # read by no node
    y = g.op("Neg", x, out="y")
    constant = g.op("Constant", out="constant", value_floats=[0.5, 2.5])
    copies = [g.op("Identity", y, out="y_copy"), g.op("Identity", x, out="x_copy")]
    return [y, token, *copies, constant]


@case(opset=7)
def initializers_listed_as_inputs(g: Graph) -> list[str]:
    """In IR version 3 the weights are listed as inputs, here ahead of the real one."""
    x = g.input("x", g.normal(1, 2, 4, 4))
    features = g.op("Relu", g.op("Conv", x, g.normal(3, 2, 3, 3), g.normal(3)))
    flat = g.op("Reshape", features, i64([1, -1]))
    return [g.op("Gemm", flat, g.normal(5, 12), g.normal(5), out="y", transB=1)]


@case(opset=13)
def awkward_tensor_names(g: Graph) -> list[str]:
    """Names with colons, slashes, spaces and non-ASCII letters stay distinct and usable."""
    first = g.input("input:0", g.normal(2, 3), ["batch", 3])
    second = g.input("input_0", g.normal(2, 3), ["batch", 3])
    third = g.input("tower/entrée 输入", g.normal(2, 1), ["batch", 1])
    difference = g.op("Sub", first, second, out="/block.1/out")
    product = g.op("Mul", difference, third, out="_block_1_out")
    return [g.op("Sub", product, difference, out="onnx::Sub_3"), g.op("Neg", product, out="输出/0")]


@case(opset=13)
def constants_in_typed_fields(g: Graph) -> list[str]:
    """Constants may sit in float_data, int32_data and the like instead of raw_data."""
    x = g.input("x", f32([1, 2, 3, 4]))
    constants = {
        "float32": [0.5, -1.25, 3, 100],
        "float16": [0.5, -1.25, 3, 100],  # int32_data holds the bit patterns
        "float64": [0.5, -1.25, 3, 100],
        "int8": [-128, -1, 5, 127],
        "uint8": [255, 128, 5, 1],
        "int64": [-3, 2**33, 5, 1],
        "bool": [True, False, True, True],
    }
    outputs = []
    for dtype, values in constants.items():
        constant = g.const(np.array(values, dtype=dtype), raw=False)
        factor = g.op("Cast", constant, to=TensorProto.FLOAT)
        outputs.append(g.op("Mul", x, factor, out=f"times_{dtype}"))
    return outputs


@case(opset=18, external_data=True)
def external_weights(g: Graph) -> list[str]:
    """Equal-sized weights lie at different offsets of one file beside the model."""
    x = g.input("x", g.normal(2, 8))
    hidden = g.op("Tanh", g.op("Gemm", x, g.normal(8, 8) / 3, g.normal(8)))
    return [g.op("Gemm", hidden, g.normal(8, 8), g.normal(8), out="y")]


@case(opset=17, for_reference=inlined)
def nested_local_functions(g: Graph) -> list[str]:
    """Each call forwards its own attributes through nested functions with private names."""
    inner = """
        <domain: "local", opset_import: ["" : 17]>
        Bend <slope, gain> (x) => (y) {
            factor = Constant <value_float: float = @gain> ()
            t = LeakyRelu <alpha: float = @slope> (x)
            y = Mul (t, factor)
        }"""
    outer = """
        <domain: "local", opset_import: ["" : 17, "local" : 1]>
        Block <leak, gain> (x) => (y) {
            t = local.Bend <slope: float = @leak, gain: float = @gain> (x)
            y = Add (t, x)
        }"""
    g.functions += [parser.parse_function(inner), parser.parse_function(outer)]
    x = g.input("x", f32([-4, -1, 0.5, 3]))
    t = g.op("Block", x, out="t", domain="local", leak=0.25, gain=2.0)
    return [g.op("Sub", g.op("Block", t, domain="local", leak=0.75, gain=-3.0), t, out="y")]


@case(opset=13)
def if_on_shape(g: Graph) -> list[str]:
    """An If on a dimension has branches of unequal rank, and the dead one may not fit."""
    x = g.input("x", ramp(2, 1, 3), ["batch", "channels", 3])

    def branch(name: str, op_type: str, *inputs: str) -> onnx.GraphProto:
        result = helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        return helper.make_graph([helper.make_node(op_type, inputs, [name])], name, [], [result])

    def squeeze_if_one(tensor: str, axis: int) -> str:
        axes = g.const(i64([axis]))
        is_one = g.op("Equal", g.op("Gather", g.op("Shape", tensor), axes), i64([1]))
        squeezed = branch(f"squeezed_{axis}", "Squeeze", tensor, axes)
        kept = branch(f"kept_{axis}", "Identity", tensor)
        return g.op("If", is_one, then_branch=squeezed, else_branch=kept)

    matrix = squeeze_if_one(squeeze_if_one(x, 1), 0)
    return [g.op("CumSum", matrix, i64(1), out="y")]
