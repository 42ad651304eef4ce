"""onnxruntime's own operators, against onnxruntime."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import omlite
from models import floats, one_node, reference

BATCH, LENGTH, HEADS, HEAD = 2, 5, 4, 16
WIDTH = HEADS * HEAD
X = floats(BATCH, LENGTH, WIDTH)
KEEP = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]], np.int32)
COS, SIN = (
    function(np.outer(np.arange(32), 0.7 ** np.arange(HEAD // 2))).astype(np.float32) for function in (np.cos, np.sin)
)


def integers(dtype, *shape, low=None, high=None):
    limits = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min if low is None else low, high or limits.max, shape, dtype)


def scales(*shape):
    return np.asarray(0.01 + 0.01 * np.abs(floats(*shape)))


def check(op, inputs, fed=("x",), tolerance=1e-4, domain="com.microsoft", **keywords):
    """The operands in `fed` are inputs, and the others constants. It converts for fixed sizes and for open ones."""
    constants = [name for name, array in inputs.items() if array is not None and name not in fed]
    model, feed = one_node(op, inputs, constants, domain=domain, **keywords)
    expected = reference(model, feed)
    # Each axis that has the size of the batch or the sequence is opened, unless a constant ties it.
    stored = {size for name in constants for size in inputs[name].shape}
    ranges = {
        f"{name}:{axis}": (1, 8)
        for name, array in feed.items()
        for axis, size in enumerate(array.shape)
        if size not in stored and (size == LENGTH or (axis, size) == (0, BATCH))
    }
    for dim in {}, ranges:
        results = omlite.Session(omlite.compile(model, dim=dim)).run(feed)
        for ours, theirs in zip(results.values(), expected, strict=True):
            assert_allclose(
                ours, theirs, rtol=tolerance, atol=tolerance * max(1, np.abs(theirs).max(initial=0)), strict=True
            )


@pytest.mark.parametrize("op", ["Gelu", "FastGelu", "QuickGelu"])
def test_activations(op):
    check(op, {"x": 3 * X}, tolerance=1e-5)


@pytest.mark.parametrize("op", ["BiasGelu", "FastGelu"])
def test_activations_with_a_bias(op):
    check(op, {"x": X, "bias": floats(WIDTH)}, tolerance=1e-5)


def test_norms():
    skip, gamma, bias = floats(BATCH, LENGTH, WIDTH, seed=1), floats(WIDTH), floats(WIDTH, seed=1)
    both = {"fed": ("x", "skip"), "outputs": ("y", "", "", "sum"), "epsilon": 0.1}
    check("SkipLayerNormalization", {"x": X, "skip": skip, "gamma": gamma, "beta": bias, "bias": -bias}, **both)
    check("SkipLayerNormalization", {"x": X, "skip": skip[:1], "gamma": gamma}, ("x", "skip"))
    check("SkipSimplifiedLayerNormalization", {"x": X, "skip": skip, "gamma": gamma, "bias": bias}, **both)
    check("SimplifiedLayerNormalization", {"x": X, "gamma": gamma}, domain="", epsilon=0.1)


@pytest.mark.parametrize("segments", [True, False])
def test_embeddings(segments):
    inputs = {
        "x": integers(np.int32, BATCH, LENGTH, low=0, high=20),
        "segments": 1 - KEEP if segments else None,
        "words": floats(20, WIDTH),
        "positions": floats(8, WIDTH),
        "kinds": floats(2, WIDTH) if segments else None,
        "gamma": floats(WIDTH),
        "beta": floats(WIDTH, seed=1),
        "mask": KEEP,
    }
    check("EmbedLayerNormalization", inputs, ("x", "segments", "mask"), outputs=("y", "lengths", "sum"))


MASKS = {
    "none": None,
    "lengths": np.array([5, 3], np.int32),
    "keys": KEEP,
    "pairs": np.maximum(integers(np.int32, BATCH, LENGTH, LENGTH, low=0, high=2), np.eye(LENGTH, dtype=np.int32)),
}


@pytest.mark.parametrize("unidirectional", [0, 1])
@pytest.mark.parametrize("mask", ["none", "lengths", "keys"])
def test_attention(mask, unidirectional):
    inputs = {"x": X, "w": floats(WIDTH, 3 * WIDTH) / 8, "bias": floats(3 * WIDTH), "mask": MASKS[mask]}
    check("Attention", inputs, ("x", "mask"), num_heads=HEADS, unidirectional=unidirectional)


def test_attention_with_a_past_a_bias_or_narrower_values():
    inputs = {"x": X, "w": floats(WIDTH, 3 * WIDTH) / 8, "bias": floats(3 * WIDTH), "mask": None}
    past = {**inputs, "past": floats(2, BATCH, HEADS, 3, HEAD)}
    check("Attention", past, outputs=("y", "present"), num_heads=HEADS, unidirectional=1)
    check("Attention", {**inputs, "past": None, "extra": floats(1, HEADS, LENGTH, LENGTH)}, num_heads=HEADS, scale=0.1)
    narrow = {"x": X, "w": floats(WIDTH, 160) / 8, "bias": floats(160), "mask": MASKS["pairs"]}
    check("Attention", narrow, num_heads=HEADS, qkv_hidden_sizes=[64, 64, 32])


@pytest.mark.parametrize("mask", MASKS)
def test_multi_head_attention(mask):
    inputs = {"x": X, "k": X[::-1].copy(), "v": -X, "bias": floats(3 * WIDTH), "mask": MASKS[mask]}
    check("MultiHeadAttention", inputs, ("x", "k", "v", "mask"), num_heads=HEADS)


def test_multi_head_attention_with_a_cache():
    keys, values = floats(BATCH, HEADS, 3, HEAD), floats(BATCH, HEADS, 3, HEAD, seed=1)
    check("MultiHeadAttention", {"x": X, "k": keys, "v": values}, ("x", "k", "v"), num_heads=HEADS)
    inputs = {"x": X, "k": -X, "v": X, "bias": None, "mask": None, "extra": None, "keys": keys, "values": values}
    check("MultiHeadAttention", inputs, inputs, outputs=("y", "k2", "v2"), num_heads=HEADS, unidirectional=1)


@pytest.mark.parametrize(
    "attributes",
    [{}, {"do_rotary": 1}, {"do_rotary": 1, "rotary_interleaved": 1}, {"local_window_size": 3}, {"softcap": 2.0}],
)
@pytest.mark.parametrize(("batch", "length", "past"), [(2, 5, 0), (2, 1, 6), (1, 3, 4)])
@pytest.mark.parametrize("packed", [False, True])
def test_group_query_attention(attributes, batch, length, past, packed):
    q, k, v = (floats(batch, length, width, seed=seed) for seed, width in enumerate([WIDTH, 2 * HEAD, 2 * HEAD]))
    inputs = {"x": np.concatenate([q, k, v], -1), "k": None, "v": None} if packed else {"x": q, "k": k, "v": v}
    inputs |= {
        "keys": floats(batch, 2, past, HEAD),
        "values": floats(batch, 2, past, HEAD, seed=1),
        "last": np.full(batch, past + length - 1, np.int32),
        "total": np.array(past + length, np.int32),
    }
    tables = {"cos": COS, "sin": SIN} if "do_rotary" in attributes else {}
    check(
        "GroupQueryAttention",
        inputs | tables,
        inputs,
        outputs=("y", "k2", "v2"),
        num_heads=HEADS,
        kv_num_heads=2,
        **attributes,
    )


@pytest.mark.parametrize("room", [4, 6])
def test_a_sliding_cache(room):
    cache, seen = [np.zeros((1, 2, room, HEAD), np.float32)] * 2, 0
    for length in 3, 1, 1, 1, 1, 9, 1, 2:
        seen += length
        inputs = {"x": floats(1, length, WIDTH + 4 * HEAD, seed=seen), "k": None, "v": None}
        inputs |= {
            "keys": cache[0],
            "values": cache[1],
            "last": np.int32([seen - 1]),
            "total": np.array(seen, np.int32),
        }
        how = {"num_heads": HEADS, "kv_num_heads": 2, "do_rotary": 1, "local_window_size": 4, "sliding_window_cache": 1}
        model, feed = one_node(
            "GroupQueryAttention", inputs | {"cos": COS, "sin": SIN}, (), ("y", "k2", "v2"), "com.microsoft", **how
        )
        y, *cache = omlite.Session(omlite.compile(model)).run(feed).values()
        wanted, *wanted_cache = reference(model, feed)
        assert_allclose(y, wanted, atol=1e-4)
        held = seen if seen <= room else seen + (room - 3) * ((room - seen) // (room - 3))
        assert_allclose(np.array(cache)[..., :held, :], np.array(wanted_cache)[..., :held, :], atol=1e-5)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding(interleaved):
    positions = integers(np.int64, BATCH, LENGTH, low=0, high=32)
    for x, at in (X, positions), (X, np.array([3])), (floats(BATCH, HEADS, LENGTH, HEAD)[:1], positions[:1]):
        check("RotaryEmbedding", {"x": x, "at": at, "cos": COS, "sin": SIN}, ("x", "at"), interleaved=interleaved)
    part = {"x": X, "at": positions, "cos": COS[:, :4].copy(), "sin": SIN[:, :4].copy()}
    check("RotaryEmbedding", part, ("x", "at"), interleaved=interleaved, num_heads=HEADS, rotary_embedding_dim=8)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [("Relu", None), ("LeakyRelu", [0.2]), ("Clip", [-1.0, 2.0]), ("HardSigmoid", [0.3, 0.4])],
)
def test_fused_convolution(activation, parameters):
    inputs = {"x": floats(BATCH, 3, 6, 6), "w": floats(4, 3, 3, 3), "bias": floats(4), "z": floats(BATCH, 4, 4, 4)}
    check("FusedConv", inputs, ("x", "z"), activation=activation, activation_params=parameters)


def test_fused_products():
    inputs = {"x": X[:, 0], "w": floats(8, WIDTH), "bias": floats(8)}
    check("FusedGemm", inputs, transB=1, alpha=0.5, activation="LeakyRelu", activation_alpha=0.3)
    check("FusedMatMul", {"x": X, "w": floats(BATCH, 7, WIDTH)}, ("x", "w"), transB=1, alpha=0.25)
    check("FusedMatMul", {"x": floats(6, 3, 4), "w": floats(3, 6, 7)}, ("x", "w"), transA=1, transBatchA=1)


@pytest.mark.parametrize("zeros", [None, "packed", "real"])
@pytest.mark.parametrize(("bits", "depth", "block"), [(4, 64, 32), (4, 80, 32), (4, 48, 16), (8, 96, 32)])
def test_block_quantized_product(bits, depth, block, zeros):
    if bits == 8 and zeros == "real":
        bits, block = 4, 128
    blocks = -(-depth // block)
    inputs = {
        "x": floats(BATCH, LENGTH, depth),
        "w": integers(np.uint8, 10, blocks, block * bits // 8),
        "scales": scales(10, blocks),
        "zeros": {"packed": integers(np.uint8, 10, -(-blocks * bits // 8)), "real": 8 + floats(10, blocks)}.get(zeros),
        "groups": None,
        "bias": floats(10),
    }
    check("MatMulNBits", inputs, K=depth, N=10, bits=bits, block_size=block)


@pytest.mark.parametrize("level", [0, 4])
@pytest.mark.parametrize("block", [32, 128])
def test_a_large_block_quantized_product_rounds_as_its_level_says(level, block):
    blocks = 256 // block
    inputs = {
        "x": floats(BATCH, LENGTH, 256),
        "w": integers(np.uint8, 40, blocks, block // 2),
        "scales": scales(40, blocks),
        "zeros": integers(np.uint8, 40, blocks // 2),
    }
    check("MatMulNBits", inputs, K=256, N=40, bits=4, block_size=block, accuracy_level=level)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("has_zeros", [False, True])
@pytest.mark.parametrize("rows", [9, 99])
def test_block_quantized_table(bits, has_zeros, rows):
    inputs = {
        "table": integers(np.uint8, rows, 64 * bits // 8),
        "x": integers(np.int64, BATCH, LENGTH, low=-rows, high=rows),
        "scales": scales(rows, 4),
        "zeros": integers(np.uint8, rows, 4 * bits // 8) if has_zeros else None,
    }
    check("GatherBlockQuantized", inputs, bits=bits, block_size=16)


# Without VNNI onnxruntime saturates pairs of products, which weights of 7 bits cannot reach.
WEIGHTS = integers(np.int8, WIDTH, 3 * WIDTH, low=-64, high=64)


@pytest.mark.parametrize("columns", [(), (3 * WIDTH,)])
def test_dynamically_quantized_products(columns):
    rest = {"w_scale": scales(*columns), "w_zero": np.zeros(columns, np.int8), "bias": floats(3 * WIDTH)}
    check("DynamicQuantizeMatMul", {"x": X, "w": WEIGHTS, **rest})
    x = integers(np.uint8, BATCH, LENGTH, WIDTH)
    x_zero = np.array(120, np.uint8)
    check("MatMulIntegerToFloat", {"x": x, "w": WEIGHTS, "x_scale": scales(), "w_scale": None, "x_zero": x_zero} | rest)
    inputs = {
        "x": x,
        "w": WEIGHTS,
        "bias": rest["bias"],
        "x_scale": scales(),
        "w_scale": rest["w_scale"] / 4,
        "mask": KEEP,
    }
    check("QAttention", inputs | {"x_zero": x_zero, "w_zero": rest["w_zero"]}, ("x", "mask"), num_heads=HEADS)


def test_quantized_selection_and_conversion():
    inputs = {"x": X > 0}
    for name, shape, scale, zero in ("a", (WIDTH,), 0.1, 3), ("b", (LENGTH, WIDTH), 0.23, 200), ("y", None, 0.17, 90):
        inputs |= {name: integers(np.uint8, *shape)} if shape else {}
        inputs |= {f"{name}_scale": np.array(scale, np.float32), f"{name}_zero": np.array(zero, np.uint8)}
    check("QLinearWhere", inputs, tolerance=0)
    per_channel = {"scale": scales(WIDTH) / 100, "zero": integers(np.int16, WIDTH, low=-9, high=9)}
    check("QuantizeLinear", {"x": X, **per_channel}, tolerance=0, axis=2)
    check("DequantizeLinear", {"x": integers(np.int16, *X.shape), **per_channel}, axis=2)


def test_quantized_windows_with_channels_last():
    x = integers(np.uint8, BATCH, 7, 6, 3)
    check("NhwcMaxPool", {"x": x}, tolerance=0, kernel_shape=[3, 3], strides=[2, 1], pads=[1, 0, 1, 0])
    inputs = {"x": x, "x_scale": np.float32(0.25), "x_zero": np.uint8(100)}
    inputs |= {"w": integers(np.int8, 4, 3, 3, 3, low=-64, high=64), "w_scale": np.float32(0.5), "w_zero": np.int8(0)}
    inputs |= {"y_scale": np.float32(32), "y_zero": np.uint8(128)}
    check("QLinearConv", inputs, tolerance=0, channels_last=1, pads=[1, 1, 0, 0])
