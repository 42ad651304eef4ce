"""Cases after public bug reports and stress tests. Each docstring says what its case checks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from case_kit import ML, MS, OMITTED, Array, Graph, case, contrib, exception, f16, f32, i8, i64, levels, ramp, u8
from onnx import TensorProto, helper

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
LOWEST = float(np.finfo(np.float32).min)
FP16 = "--precision_mode_v2=fp16"
CHIP = "--soc_version=Ascend910B1"


def tensor(name: str, element: int, shape: Sequence[int | None] | None = None) -> Any:
    return helper.make_tensor_value_info(name, element, shape)


def sequence(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_sequence_value_info(name, FLOAT, None)


def subgraph(g: Graph, first: int, inputs: Sequence[Any], outputs: Sequence[Any]) -> Any:
    """Move the nodes from `first` on into a body; constants stay outside. Names stay unique."""
    nodes = g.nodes[first:]
    del g.nodes[first:]
    fresh = {name: f"{name}_in{first}_{len(nodes)}" for n in nodes for name in n.output}

    def rename(graph_nodes: Sequence[onnx.NodeProto]) -> None:
        for node in graph_nodes:
            node.input[:] = [fresh.get(name, name) for name in node.input]
            node.output[:] = [fresh.get(name, name) for name in node.output]
            for attribute in node.attribute:
                rename(attribute.g.node)

    rename(nodes)
    for info in outputs:
        info.name = fresh.get(info.name, info.name)
    return helper.make_graph(nodes, f"body_{first}", inputs, outputs)


def loop_ports() -> list[onnx.ValueInfoProto]:
    return [tensor("trip", INT64, []), tensor("go", BOOL, [])]


def where_true(g: Graph, mask: str) -> str:
    """The positions of a rank-1 mask's true entries: a result sized by data."""
    return g.op("Squeeze", g.op("NonZero", mask), i64([0]))


def random_boxes(g: Graph, count: int, side: float = 20) -> Array:
    corner = g.uniform(0, side * 0.6, count, 2)
    return np.concatenate([corner, corner + g.uniform(1, side * 0.4, count, 2)], axis=1)


# Quantized graphs


@exception("onnxruntime saturates on AVX2; the spec sums in 32 bits", oracle="reference")
@case(opset=13)
def qlinearconv_full_range(g: Graph) -> list[str]:
    """Products of the largest u8 and i8 levels must not saturate in 16 bits."""
    x = g.input("x", u8(g.rng.integers(200, 256, (1, 8, 5, 5))))
    w = i8(g.rng.integers(100, 128, (4, 8, 3, 3))) * i8([1, -1, 1, -1]).reshape(4, 1, 1, 1)
    scales = (f32(0.02), u8(3), w, f32([0.01, 0.011, 0.012, 0.013]), i8([0] * 4), f32(4.1), u8(128))
    bias = np.array([500, -700, 0, 90], np.int32)
    return [g.op("QLinearConv", x, *scales, bias, out="y", pads=[1, 1, 1, 1])]


@case(opset=13)
def pad_before_integer_conv(g: Graph) -> list[str]:
    """A Pad with level 0 is not the Conv's own padding, which stands for the zero point."""
    x = g.input("x", levels(g, np.uint8, 1, 4, 5, 6))
    w, pads = levels(g, np.uint8, 3, 4, 3, 3), i64([0, 0, 1, 2, 0, 0, 1, 0])
    zeros, points = g.op("Pad", x, pads), g.op("Pad", x, pads, u8(90))
    return [
        g.op("ConvInteger", zeros, w, u8(90), u8(120), out="with_zeros"),
        g.op("ConvInteger", points, w, u8(90), u8(120), out="with_zero_point"),
        g.op("ConvInteger", x, w, u8(90), u8(120), out="own", pads=[1, 2, 1, 0]),
    ]


@case(opset=13)
def dynamic_quantize_all_zero(g: Graph) -> list[str]:
    """A Relu that gives only zeros has no range, and the layer after it must stay finite."""
    x = g.op("Relu", g.input("x", g.uniform(-3, -1, 3, 16)))
    q, scale, zero = g.node("DynamicQuantizeLinear", [x], ["q", "scale", "zero"])
    sums = g.op("MatMulInteger", q, levels(g, np.int8, 16, 5, shrink=2), zero)
    real = g.op("Mul", g.op("Cast", sums, to=FLOAT), g.op("Mul", scale, f32(0.01)))
    return [g.op("Add", real, g.normal(5), out="y"), q, zero]


@contrib
@case(opset=13)
def qlinearadd_ties(g: Graph) -> list[str]:
    """QLinearAdd adds the zero point before it rounds, so an odd one turns the ties around."""
    a = g.input("a", i8(np.arange(-64, 64)).reshape(8, 16))
    b = g.input("b", i8(np.arange(16) - 5))
    scales: list[Any] = [a, f32(0.25), i8(-4), b, f32(0.5), i8(2), f32(0.5)]
    return [g.op("QLinearAdd", *scales, i8(z), out=f"zero_{z}", domain=MS) for z in (6, 7)]


@case(opset=21)
def quantize_without_zero_point(g: Graph) -> list[str]:
    """With no zero point, the type is u8 or output_dtype, and the pair still clamps."""
    x = g.input("x", g.uniform(-200, 200, 4, 8))
    unsigned = g.op("QuantizeLinear", x, f32(0.5), out="unsigned")
    signed = g.op("QuantizeLinear", x, f32(0.5), out="signed", output_dtype=TensorProto.INT8)
    return [unsigned, signed, g.op("DequantizeLinear", unsigned, f32(0.5), out="clamped")]


@contrib
@case(opset=17)
def matmul_nbits(g: Graph) -> list[str]:
    """MatMulNBits holds blocks of 4-bit weights whose zero point defaults to 8."""
    x = g.input("x", g.normal(2, 3, 48))
    packed, scales = levels(g, np.uint8, 5, 2, 16), g.uniform(0.01, 0.1, 10)
    sizes = {"K": 48, "N": 5, "bits": 4, "block_size": 32}
    return [g.op("MatMulNBits", x, packed, scales, out="y", domain=MS, **sizes)]


@case(opset=21)
def blocked_int4_ragged(g: Graph) -> list[str]:
    """Asymmetric 4-bit blocks whose last block is short, and large enough to stay packed."""
    x = g.input("x", g.normal(3, 100))
    nibble = helper.tensor_dtype_to_np_dtype(TensorProto.UINT4)
    w, zero = (g.rng.integers(0, 16, (rows, 45)).astype(nibble) for rows in (100, 4))
    real = g.op("DequantizeLinear", w, g.uniform(0.01, 0.1, 4, 45), zero, axis=0, block_size=32)
    return [g.op("MatMul", x, real, out="y")]


@contrib
@case(opset=13)
def dynamic_quantize_lstm(g: Graph) -> list[str]:
    """quantize_dynamic turns every LSTM into DynamicQuantizeLSTM."""
    x = g.input("x", g.normal(3, 1, 8))
    w, r = levels(g, np.int8, 1, 8, 16, shrink=2), levels(g, np.int8, 1, 4, 16, shrink=2)
    inputs: list[Any] = [x, w, r, *[OMITTED] * 5, f32([0.01]), i8([0]), f32([0.01]), i8([0])]
    return g.node("DynamicQuantizeLSTM", inputs, ["y"], domain=MS, hidden_size=4)


# Operators that optimizers and old exporters write


@contrib
@case(opset=11)
def fused_conv(g: Graph) -> list[str]:
    """A model saved by onnxruntime's optimizer has its activations inside FusedConv."""
    x = g.input("x", g.normal(1, 3, 6, 6))
    clip = {"activation": "Clip", "activation_params": [0.0, 6.0], "pads": [1, 1, 1, 1]}
    return [g.op("FusedConv", x, g.normal(4, 3, 3, 3), g.normal(4), out="y", domain=MS, **clip)]


@contrib
@case(opset=14)
def optimized_bert_layer(g: Graph) -> list[str]:
    """The operators of a BERT that went through onnxruntime's transformer optimizer."""
    ids = g.input("ids", np.array([[3, 1, 4, 0]], np.int32))
    mask = g.input("mask", np.array([[1, 1, 1, 0]], np.int32))
    tables: list[Any] = [g.normal(6, 8), g.normal(4, 8), OMITTED, g.normal(8), g.normal(8)]
    x, lengths = g.node("EmbedLayerNormalization", [ids, OMITTED, *tables, mask], ["x", "n"], domain=MS)
    mixed = g.op("Attention", x, g.normal(8, 24) / 3, g.normal(24), lengths, domain=MS, num_heads=2)
    normal = g.op("SkipLayerNormalization", mixed, x, g.normal(8), g.normal(8), domain=MS)
    return [g.op("FastGelu", g.op("BiasGelu", normal, g.normal(8), domain=MS), out="y", domain=MS)]


@exception("not in the standard, though in its domain", oracle="onnxruntime", checked=False)
@case(opset=14)
def simplified_layer_norms(g: Graph) -> list[str]:
    """Exported language models spell RMS normalization with onnxruntime's two operators."""
    x = g.input("x", g.normal(1, 3, 8))
    first = g.op("SimplifiedLayerNormalization", x, g.normal(8), axis=-1, epsilon=1e-6)
    return [g.op("SkipSimplifiedLayerNormalization", first, x, g.normal(8), out="y", domain=MS)]


@exception("a retired experimental operator", oracle="onnxruntime", checked=False)
@case(opset=7)
def image_scaler(g: Graph) -> list[str]:
    """Models converted from Core ML start with ImageScaler."""
    x = g.input("x", g.uniform(0, 255, 1, 3, 4, 4))
    return [g.op("ImageScaler", x, out="y", scale=1 / 255, bias=[-0.4, -0.5, -0.6])]


@case(opset=15)
def sklearn_linear_pipeline(g: Graph) -> list[str]:
    """A scaler and a logistic regression, as skl2onnx writes them with zipmap off."""
    x = g.input("x", g.normal(5, 3))
    scaled = g.op("Scaler", x, domain=ML, offset=[0.1, -0.2, 0.3], scale=[2.0, 0.5, 1.5])
    model = {"coefficients": g.normal(9).tolist(), "intercepts": [0.1, 0.0, -0.1]}
    classes = {"classlabels_ints": [0, 1, 2], "post_transform": "SOFTMAX", "multi_class": 1}
    return g.node("LinearClassifier", [scaled], ["label", "scores"], domain=ML, **model, **classes)


# Attention


def qkv(g: Graph, queries: int, keys: int, heads: int = 2, size: int = 8) -> list[str]:
    lengths = {"q": queries, "k": keys, "v": keys}
    return [g.input(name, g.normal(2, heads, length, size)) for name, length in lengths.items()]


def scores_of(g: Graph, q: str, k: str) -> str:
    return g.op("MatMul", q, g.op("Transpose", k, perm=[0, 1, 3, 2]))


@case(opset=23)
def attention_op_masked_row(g: Graph) -> list[str]:
    """The Attention operator gives zeros, not NaN, for a query that may see no key."""
    q, k, v = qkv(g, 4, 4)
    keep = np.ones((2, 1, 4, 4), bool)
    keep[1, :, :, :2] = False  # padding on the left, so the first two causal rows are empty
    return [g.op("Attention", q, k, v, g.input("keep", keep), out="y", is_causal=1)]


@case(opset=24)
def attention_op_external_cache(g: Graph) -> list[str]:
    """With nonpad_kv_seqlen, the causal diagonal ends at each sample's last real key."""
    q, k, v = qkv(g, 1, 6)
    lengths = g.input("lengths", i64([4, 6]))
    return [g.op("Attention", q, k, v, *[OMITTED] * 3, lengths, out="y", is_causal=1)]


@case(opset=17)
def attention_masked_rows_spelled_out(g: Graph) -> list[str]:
    """A fully masked row is zero behind PyTorch's NaN guard, and uniform under a finite mask."""
    q, k, v = qkv(g, 5, 700, heads=1, size=2)
    keep = g.rng.random((2, 1, 5, 700)) < 0.5
    keep[0, 0, 1], keep[1, 0, 2, :690] = False, False
    mask = g.input("keep", keep)

    def weights(scale: float, fill: float) -> str:
        scaled = g.op("Mul", scores_of(g, g.op("Mul", q, f32(scale)), k), f32(0.5))
        return g.op("Softmax", g.op("Add", scaled, g.op("Where", mask, f32(0), f32(fill))))

    p = weights(0.6, -np.inf)
    return [
        g.op("MatMul", g.op("Where", g.op("IsNaN", p), f32(0), p), v, out="guarded"),
        g.op("MatMul", weights(0.7, LOWEST), v, out="lowest"),
        g.op("MatMul", weights(0.8, -1e9), v, out="billion"),
    ]


# Numerics


@case(opset=17)
def divide_then_truncate(g: Graph) -> list[str]:
    """Exact multiples divide exactly, even when the quotient is stacked before it is cut."""
    flat = g.input("flat", f32(np.arange(0, 41 * 12, 41)).reshape(-1, 1))
    place = g.op("Concat", g.op("Div", flat, f32(41)), g.op("Mod", flat, f32(41), fmod=1), axis=1)
    return [g.op("Cast", place, out="row_and_column", to=INT64)]


@case(opset=17)
def sin_cos_large_angles(g: Graph) -> list[str]:
    """Long contexts and summed phases give angles of up to 1e9."""
    x = g.input("x", f32(np.geomspace(1, 1e9, 64) * np.resize([1, -1], 64)))
    return [g.op("Sin", x, out="sin"), g.op("Cos", x, out="cos")]


@case(opset=17)
def log_of_subnormal_floor(g: Graph) -> list[str]:
    """A floor of 1e-40, added or clamped, keeps the logarithm of silence finite."""
    x = g.input("x", f32([0, 1e-3, 0, 2.5]))
    return [
        g.op("Log", g.op("Add", x, f32(1e-40)), out="added"),
        g.op("Log", g.op("Max", x, f32(1e-40)), out="clamped"),
    ]


@exception("onnx.reference sums in float16 and overflows", oracle="onnxruntime")
@case(opset=17)
def float16_wide_statistics(g: Graph) -> list[str]:
    """Means and instance norms of large float16 images need a wider sum."""
    x = g.input("x", f16(g.uniform(100, 400, 1, 2, 64, 64)))
    return [
        g.op("ReduceMean", x, out="mean", axes=[2, 3]),
        g.op("GlobalAveragePool", x, out="pooled"),
        g.op("InstanceNormalization", x, f16([1, 2]), f16([8, 9]), out="normalized"),
    ]


@exception("float16 squares overflow in onnx.reference; onnxruntime widens", oracle="onnxruntime")
@case(opset=17)
def float16_rms_norm_spelled_out(g: Graph) -> list[str]:
    """A spelled-out RMS norm in float16 meets an activation whose square passes 65504."""
    values = g.normal(3, 64) * 4
    values[1, 5] = 900
    x = g.input("x", f16(values))
    mean = g.op("ReduceMean", g.op("Pow", x, f16(2)), axes=[-1])
    return [g.op("Div", x, g.op("Sqrt", g.op("Add", mean, f16(1e-4))), out="y")]


def sign_as_quantizer(model: onnx.ModelProto) -> None:
    model.producer_name = "onnx.quantize"


@exception("the producer is renamed after the check", spoil=sign_as_quantizer)
@case(opset=13)
def align_corners_after_quantizer(g: Graph) -> list[str]:
    """A PyTorch model means the same by align_corners after a tool renames its producer."""
    x = g.input("x", ramp(1, 1, 5, 7))
    attrs = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    return [g.op("Resize", x, OMITTED, f32([1, 1, 1.5, 1.5]), out="y", **attrs)]


# Signals and recurrences


@exception("onnx.checker and onnx.reference refuse this form", oracle="onnxruntime", checked=False)
@case(opset=17)
def stft_as_exported(g: Graph) -> list[str]:
    """Exporters give STFT a rank-2 signal, a rank-1 step and a zero-padded window."""
    x = g.input("x", g.normal(2, 200))
    window = f32(np.pad(np.hanning(20), 6))
    return [g.op("STFT", x, i64([10]), window, i64(32), out="y", onesided=1)]


def recurrent_weights(g: Graph, directions: int, gates: int) -> list[Array]:
    shapes = [(gates * 3, 4), (gates * 3, 3), (gates * 6,)]
    return [g.normal(directions, *shape) / 2 for shape in shapes]


@exception("onnx.reference has no second direction", oracle="onnxruntime")
@case(opset=14)
def recurrent_sequence_lens(g: Graph) -> list[str]:
    """A reversed pass starts at each sample's own last step, and Y is zero past it."""
    x = g.input("x", g.normal(6, 3, 4))
    lengths = g.input("lengths", np.array([4, 1, 5], np.int32))
    lstm: list[Any] = [x, *recurrent_weights(g, 2, 4), lengths, g.normal(2, 3, 3), g.normal(2, 3, 3)]
    gru: list[Any] = [x, *recurrent_weights(g, 1, 3), lengths, g.normal(1, 3, 3)]
    return [
        *g.node("LSTM", lstm, ["y", "h", "c"], hidden_size=3, direction="bidirectional"),
        *g.node("GRU", gru, ["gru_y", "gru_h"], hidden_size=3, direction="reverse"),
    ]


@exception("onnx.reference ignores sequence_lens; the spec is silent", oracle="onnxruntime")
@case(opset=14)
def recurrent_zero_length(g: Graph) -> list[str]:
    """onnxruntime gives a sample of length 0 a last state of zeros, not its initial one."""
    x = g.input("x", g.normal(3, 2, 4))
    lengths = g.input("lengths", np.array([0, 2], np.int32))
    inputs: list[Any] = [x, *recurrent_weights(g, 1, 3), lengths, g.normal(1, 2, 3)]
    return g.node("GRU", inputs, ["y", "h"], hidden_size=3)


# Control flow


@exception("the spec ignores the break, and onnx.reference makes no trip", oracle="onnxruntime")
@case(opset=16)
def loop_break_without_condition_input(g: Graph) -> list[str]:
    """onnxscript writes `for ... break` as a Loop with no condition input, and means the break."""
    x = g.input("x", f32([1, 2]))
    first = len(g.nodes)
    doubled = g.op("Add", "value", "value")
    small = g.op("Less", g.op("ReduceMax", doubled, keepdims=0), f32(10))
    ports = [*loop_ports(), tensor("value", FLOAT, [2])]
    body = subgraph(g, first, ports, [tensor(small, BOOL, []), tensor(doubled, FLOAT, [2])])
    return [g.op("Loop", i64(10), OMITTED, x, out="y", body=body)]


@exception("onnx.reference cannot stack no rows", oracle="onnxruntime")
@case(opset=16)
def loop_without_trips(g: Graph) -> list[str]:
    """A Loop that never runs passes its values through and stacks nothing."""
    x, count = g.input("x", f32([1, 2])), g.input("count", i64(0))
    first = len(g.nodes)
    results = [g.op("Identity", "go"), g.op("Neg", "value"), g.op("Abs", "value")]
    outputs = [tensor(results[0], BOOL, []), *(tensor(name, FLOAT, [2]) for name in results[1:])]
    body = subgraph(g, first, [*loop_ports(), tensor("value", FLOAT, [2])], outputs)
    return g.node("Loop", [count, np.array(True), x], ["last", "rows"], body=body)


@case(opset=13)
def list_append_in_loop(g: Graph) -> list[str]:
    """PyTorch writes a list filled in a loop as a sequence; here data decides the trips."""
    x = g.input("x", g.normal(6, 3))
    picked = where_true(g, g.op("Greater", g.input("scores", f32([1, 0, 1, 1, 0, 0])), f32(0.5)))
    empty = g.op("SequenceEmpty")
    first = len(g.nodes)
    row = g.op("Tanh", g.op("Gather", x, g.op("Gather", picked, "trip")))
    outputs = [tensor(g.op("Identity", "go"), BOOL, []), sequence(g.op("SequenceInsert", "items", row))]
    body = subgraph(g, first, [*loop_ports(), sequence("items")], outputs)
    items = g.op("Loop", g.op("Size", picked), np.array(True), empty, body=body)
    return [g.op("ConcatFromSequence", items, out="y", axis=0, new_axis=1)]


@exception("onnx.reference has no other directions or axes", oracle="onnxruntime")
@case(opset=16)
def scan_directions_and_axes(g: Graph) -> list[str]:
    """Scan walks backwards along a negative axis, and has more outputs than inputs."""
    x = g.input("x", ramp(2, 5))
    first = len(g.nodes)
    total = g.op("Add", g.op("Mul", "state", f32(0.5)), "column")
    results = [total, g.op("Neg", total), g.op("Mul", total, "column"), g.op("Abs", "state")]
    ports = [tensor("state", FLOAT, [2]), tensor("column", FLOAT, [2])]
    body = subgraph(g, first, ports, [tensor(name, FLOAT, [2]) for name in results])
    walk = {"scan_input_axes": [-1], "scan_input_directions": [1], "num_scan_inputs": 1}
    stack = {"scan_output_axes": [-1, 0, 1], "scan_output_directions": [1, 0, 0]}
    return g.node("Scan", [f32([1, -1]), x], ["last", "a", "b", "c"], body=body, **walk, **stack)


# Detection, and other sizes that data decides


@case(opset=13)
def nms_batches_and_zero_limit(g: Graph) -> list[str]:
    """Each image has its own boxes, and a limit of 0, the default, selects nothing."""
    boxes = g.input("boxes", random_boxes(g, 24).reshape(2, 12, 4))
    scores = g.input("scores", g.uniform(0, 1, 2, 3, 12))
    return [
        g.op("NonMaxSuppression", boxes, scores, i64([4]), f32([0.2]), f32([0.4]), out="batched"),
        g.op("NonMaxSuppression", boxes, scores, i64([0]), f32([0.2]), out="none"),
    ]


@case(opset=16)
def crop_at_predicted_place(g: Graph) -> list[str]:
    """A window of fixed size, at a place that data decides, goes on through a Conv."""
    x = g.input("x", g.normal(1, 2, 12, 12))
    start = g.op("Cast", g.input("corner", f32([3.4, 5.2])), to=INT64)
    window = g.op("Slice", x, start, g.op("Add", start, i64([4, 4])), i64([2, 3]))
    return [g.op("Conv", window, g.normal(3, 2, 3, 3), out="y")]


@case(opset=16)
def speech_length_from_durations(g: Graph) -> list[str]:
    """Predicted durations decide the number of frames that a vocoder then convolves."""
    x = g.input("x", g.normal(1, 4, 5))
    ends = g.op("CumSum", g.op("Ceil", g.input("durations", f32([1.2, 2.5, 0.3, 3.9, 1.1]))), i64(0))
    frames = g.op("Range", f32(0), g.op("Gather", ends, i64(-1)), f32(1))
    done = g.op("LessOrEqual", g.op("Unsqueeze", ends, i64([1])), frames)
    phone = g.op("ReduceSum", g.op("Cast", done, to=INT64), i64([0]), keepdims=0)
    hidden = g.op("Conv", g.op("Gather", x, phone, axis=2), g.normal(3, 4, 3), pads=[1, 1])
    return [g.op("ConvTranspose", hidden, g.normal(3, 1, 4), out="y", strides=[2], pads=[1, 1])]


# Exact values, and narrow types


@case(opset=23)
def attention_left_padding(g: Graph) -> list[str]:
    """A pad token sees no key. A NaN there would reach the real tokens in layer 2."""
    x = g.input("x", g.normal(1, 1, 4, 2))
    mask = g.input("mask", np.tril(np.ones((4, 4), bool)) & np.array([False, True, True, True]))
    for _ in range(2):
        x = g.op("Attention", x, x, x, mask)
    return [g.op("Slice", x, i64([1]), i64([4]), i64([2]), out="real_tokens")]


@case(opset=19)
def average_pool_of_ones(g: Graph) -> list[str]:
    """The mean of 121 ones is 1, so eroding a full mask leaves it full."""
    mean = g.op("AveragePool", g.input("mask", np.ones((1, 1, 12, 12), np.float32)), kernel_shape=[11, 11])
    return [g.op("Equal", mean, f32(1), out="eroded")]


@case(opset=17)
def division_then_fmod(g: Graph) -> list[str]:
    """The fraction of 41 / 41 is 0, not 0.99999994."""
    return [g.op("Mod", g.op("Div", g.input("x", f32([41, 82])), f32(41)), f32(1), fmod=1)]


@case(opset=17)
def fused_multiply_add_then_cast(g: Graph) -> list[str]:
    """Pixels normalized and restored, ((x / 127.5 - 1) * 127.5 + 127.5), keep their values."""
    x = g.op("Sub", g.op("Div", g.input("x", f32(np.arange(256))), f32(127.5)), f32(1))
    return [g.op("Cast", g.op("Add", g.op("Mul", x, f32(127.5)), f32(127.5)), to=TensorProto.UINT8)]


@case(opset=17)
def conv_transpose_spreads_nan(g: Graph) -> list[str]:
    """An infinite input reaches only the outputs that its taps do, and as an infinity."""
    x = g.input("x", f32([[[1, np.inf, 1, 1]]]))
    return [g.op("IsNaN", g.op("ConvTranspose", x, np.ones((1, 1, 3), np.float32), strides=[2]))]


@exception("onnx.reference would take minutes", oracle="onnxruntime")
@case(opset=17)
def nested_constant_loops(g: Graph) -> list[str]:
    """1000 x 1000 trips of one Neg need a loop in the plan."""

    def loop(depth: int, x: str) -> onnx.NodeProto:
        declare = helper.make_tensor_value_info
        step = loop(depth - 1, f"x{depth}") if depth else helper.make_node("Neg", ["x0"], ["y-1"])
        nodes = [step, helper.make_node("Identity", [f"go{depth}"], [f"on{depth}"])]
        inputs = [declare(f"i{depth}", TensorProto.INT64, []), declare(f"go{depth}", TensorProto.BOOL, [])]
        outputs = [declare(f"on{depth}", TensorProto.BOOL, []), declare(f"y{depth - 1}", TensorProto.FLOAT, [2])]
        body = helper.make_graph(
            nodes, f"body{depth}", [*inputs, declare(f"x{depth}", TensorProto.FLOAT, [2])], outputs
        )
        return helper.make_node("Loop", ["trips", "true", x], [f"y{depth}"], body=body)

    g.const(i64(1000), "trips")
    g.const(np.array(True), "true")
    g.nodes.append(loop(1, g.input("x", f32([1, 2]))))
    return ["y1"]


@case(opset=23, flag=FP16)
def fp16_rms_norm(g: Graph) -> list[str]:
    """The squares inside the operator do not fit fp16, though its input and output do."""
    return [g.op("RMSNormalization", g.input("x", f32([[300, 100, -200, 50]])), f32([1, 1, 1, 1]))]


@case(opset=17, flag=FP16)
def fp16_lp_normalization(g: Graph) -> list[str]:
    """The sum of squares inside the operator does not fit fp16."""
    return [g.op("LpNormalization", g.input("x", 15 * g.normal(1, 512)))]


@case(opset=23, flag=FP16)
def fp16_attention_scores(g: Graph) -> list[str]:
    """The product of Q and K does not fit fp16 until it is scaled."""
    q = g.input("q", 30 * g.normal(1, 1, 4, 128))
    return [g.op("Attention", q, q, g.input("v", g.normal(1, 1, 4, 2)))]


# Untidy files


def reverse_nodes(model: onnx.ModelProto) -> None:
    nodes = list(model.graph.node)
    del model.graph.node[:]
    model.graph.node.extend(reversed(nodes))


@exception("the nodes are reversed after the check; onnxruntime still runs it", spoil=reverse_nodes)
@case(opset=13)
def unsorted_nodes(g: Graph) -> list[str]:
    """float16 converters append their Casts, so a node may come before its input's."""
    half = g.op("Cast", g.input("x", ramp(2, 3)), to=TensorProto.FLOAT16)
    return [g.op("Cast", g.op("Mul", half, f16(0.5)), out="y", to=FLOAT)]


def state_old_shapes(model: onnx.ModelProto) -> None:
    model.graph.value_info.append(tensor("features", FLOAT, [1, 2, 3, 3]))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 18


@exception("old shapes are added after the check; onnxruntime still runs it", spoil=state_old_shapes)
@case(opset=13)
def stale_value_info(g: Graph) -> list[str]:
    """The input was enlarged by hand, and the recorded shapes were left as they were."""
    features = g.op("Conv", g.input("x", g.normal(1, 1, 7, 7)), g.normal(2, 1, 3, 3), out="features")
    return [g.op("Flatten", features, out="y")]


def open_batch_as_minus_one(model: onnx.ModelProto) -> None:
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_value = -1


@exception("the -1 is written after the check", spoil=open_batch_as_minus_one)
@case(opset=13)
def negative_input_dimension(g: Graph) -> list[str]:
    """Some exporters write an open batch as the number -1."""
    return [g.op("Gemm", g.input("x", g.normal(3, 4)), g.normal(4, 2), out="y")]


# Defaults, ties and newer files


@exception("onnx.reference rounds the ties in floats too", oracle="onnxruntime")
@case(opset=13)
def resize_nearest_exact_ties(g: Graph) -> list[str]:
    """A pixel that lies exactly between two others follows nearest_mode, not the last bit of a quotient."""
    x = g.input("x", ramp(1, 1, 1, 20))
    return [
        g.op("Resize", x, OMITTED, OMITTED, i64([1, 1, 1, 26]), out="by_default"),
        g.op("Resize", x, OMITTED, OMITTED, i64([1, 1, 1, 6]), out="up", nearest_mode="round_prefer_ceil"),
    ]


@exception("onnx.reference gives one output", oracle="onnxruntime")
@case(opset=11)
def batchnorm_five_outputs(g: Graph) -> list[str]:
    """Before opset 14, five outputs mean the batch's own statistics, even if only Y is read."""
    x = g.input("x", 3 * g.normal(2, 3, 4, 4) + 2)
    parameters = [g.uniform(0.5, 2, 3), g.normal(3), g.normal(3), g.uniform(0.5, 2, 3)]
    y, *_ = g.node("BatchNormalization", [x, *parameters], ["normal", "m", "v", "saved_m", "saved_v"])
    return [g.op("Relu", y, out="y")]


@case(opset=11)
def maxunpool_indices_from_elsewhere(g: Graph) -> list[str]:
    """The indices of an encoder in another file count in output_shape, as MaxPool made them."""
    x, places = g.input("x", ramp(1, 1, 2, 2)), g.input("places", i64([[[[1, 7], [10, 13]]]]))
    return [g.op("MaxUnpool", x, places, i64([1, 1, 5, 5]), out="y", kernel_shape=[2, 2], strides=[2, 2])]


@exception("onnx.reference leaves the infinity", oracle="onnxruntime")
@case(opset=13)
def clip_default_bound_is_finite(g: Graph) -> list[str]:
    """An omitted bound is the type's lowest or largest number, so a mask after it gives 0, not NaN."""
    logs = g.op("Log", g.input("x", f32([0, 0.5, 1, 4])))
    return [g.op("Mul", g.op("Clip", logs, OMITTED, f32(1)), g.input("mask", f32([0, 1, 1, 1])), out="y")]


@exception("the spec forbids the pair; onnxruntime lets auto_pad win", oracle="onnxruntime", checked=False)
@case(opset=11)
def pool_auto_pad_beside_pads(g: Graph) -> list[str]:
    """An exporter writes both auto_pad and pads."""
    x = g.input("x", g.normal(1, 2, 6, 6))
    return [g.op("MaxPool", x, out="y", kernel_shape=[3, 3], auto_pad="SAME_UPPER", pads=[0, 0, 2, 2])]


@exception("onnx.reference stacks the rows otherwise", oracle="onnxruntime")
@case(opset=13)
def crop_and_resize_boxes(g: Graph) -> list[str]:
    """tf2onnx writes crop_and_resize as a Loop of Resizes whose roi is a row of the boxes."""
    x, boxes = g.input("x", g.normal(1, 2, 8, 8)), g.input("boxes", f32([[0.1, 0.2, 0.7, 0.9], [0, 0.3, 0.5, 1]]))
    first = len(g.nodes)
    low, high = g.node("Split", [g.op("Gather", boxes, "trip")], ["low", "high"])
    roi = g.op("Concat", f32([0, 0]), low, f32([1, 1]), high, axis=0)
    rules = {"mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize"}
    crop = g.op("Squeeze", g.op("Resize", x, roi, OMITTED, i64([1, 2, 3, 3]), **rules), i64([0]))
    outputs = [tensor(g.op("Identity", "go"), BOOL, []), tensor(crop, FLOAT, [2, 3, 3])]
    return [g.op("Loop", i64(2), np.array(True), out="y", body=subgraph(g, first, loop_ports(), outputs))]


@contrib
@case(opset=17)
def contrib_rotary_attention(g: Graph) -> list[str]:
    """Language models for transformers.js use onnxruntime's RotaryEmbedding and MultiHeadAttention."""
    x, angles = g.input("x", g.normal(1, 3, 16)), g.uniform(0, 3, 3, 4)
    turned = g.op("RotaryEmbedding", x, i64([[0, 1, 2]]), np.cos(angles), np.sin(angles), domain=MS)
    return [g.op("MultiHeadAttention", turned, turned, x, out="y", domain=MS, num_heads=2)]


@case(opset=13)
def noise_scaled_to_zero(g: Graph) -> list[str]:
    """A speech model adds noise inside the graph; with a scale of 0 its result is known."""
    x = g.input("x", g.normal(1, 4, 6))
    return [g.op("Add", x, g.op("Mul", g.op("RandomNormalLike", x), f32(0)), out="y")]


@case(opset=28)
def newest_opset_old_operators(g: Graph) -> list[str]:
    """A newer onnx package stamps its own opset on operators that have not changed."""
    return [g.op("Relu", g.op("Conv", g.input("x", g.normal(1, 2, 5, 5)), g.normal(3, 2, 3, 3)), out="y")]


@case(opset=17)
def conv_then_patches(g: Graph) -> list[str]:
    """A Reshape that merges batch and channels and raises the rank, then a Transpose: no strides say it."""
    x = g.op("Conv", g.input("x", g.normal(2, 8, 4, 4)), g.normal(8, 8, 1, 1))
    return [g.op("Transpose", g.op("Reshape", x, i64([16, 2, 2, 2, 2])), out="y", perm=[0, 1, 3, 2, 4])]


def wide_weights(g: Graph) -> str:
    """Weights for a 3 x 3 convolution of 64 channels, as a product that keeps the file small."""
    return g.op("Mul", g.normal(64, 1, 3, 3) / 24, g.normal(1, 64, 1, 1))


@case(opset=17)
def winograd_energy_root(g: Graph) -> list[str]:
    """Squares under positive weights are never negative, so the root beside a black border is no NaN."""
    image = np.zeros((1, 1, 56, 56), np.float32)
    image[:, :, :21] = g.uniform(0, 1, 1, 1, 21, 56)
    x = g.op("Mul", g.input("x", image), g.uniform(0.5, 1, 1, 64, 1, 1))
    energy = g.op("Conv", g.op("Mul", x, x), g.op("Abs", wide_weights(g)), pads=[1] * 4)
    broken = g.op("IsNaN", g.op("Sqrt", g.op("Add", energy, f32(1e-6))))
    return [g.op("ReduceMax", g.op("Cast", broken, to=FLOAT), out="nan", axes=[1, 3])]


@case(opset=17)
def winograd_outlier(g: Graph) -> list[str]:
    """One pixel of 1e6 at (21, 21) cannot change row 23, which does not see it."""
    image = g.normal(1, 1, 56, 56)
    image[0, 0, 21, 21] = 1e6
    x = g.op("Mul", g.input("x", image), g.normal(1, 64, 1, 1))
    y = g.op("Conv", x, wide_weights(g), pads=[1] * 4)
    return [g.op("Slice", y, i64([23]), i64([24]), i64([2]), out="row")]


@case(opset=17, flag=CHIP)
def chip_ids_through_float(g: Graph) -> list[str]:
    """Token ids that are masked in floats come back the same."""
    ids = g.op("Cast", g.input("ids", i64([2049, 4097, 30521, 50257])), to=TensorProto.FLOAT)
    return [g.op("Cast", g.op("Mul", ids, g.input("mask", f32([1] * 4))), out="y", to=TensorProto.INT64)]


@case(opset=17, flag=CHIP)
def chip_raw_feature(g: Graph) -> list[str]:
    """An f32 input of 250,000 must not be narrowed before the model's own scaler makes it 23."""
    x = g.op("Sub", g.input("x", f32([[250000, 3]])), f32([2e4, 2]))
    return [g.op("Div", x, f32([1e4, 1]), out="y")]
