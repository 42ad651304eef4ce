import gc
import os
import pickle
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import helper

import omlite
from models import ENDLESS, SCALE, TOTAL, floats, one_node, parse


@pytest.fixture(scope="module")
def scale():
    return omlite.compile(SCALE, dim={"batch": (0, 64), "length": (1, 4096)})


@pytest.fixture
def endless():
    return omlite.Session(omlite.compile(ENDLESS))


def assert_usable(endless):
    assert_array_equal(endless.run({"go": False, "x": [1, 2]})["y"], [1, 2])


def test_sizes_come_from_the_arrays(scale):
    session = omlite.Session(scale, threads=2)
    for shape in (1, 1), (64, 33), (0, 5), (3, 4096):
        x = floats(*shape)
        assert_array_equal(session.run({"x": x})["y"], 2 * x, strict=True)


def test_results_outlive_the_next_run_and_the_session(scale):
    session = omlite.Session(bytearray(bytes(scale)))
    first = session.run({"x": np.ones((2, 3), np.float32)})["y"]
    session.run({"x": np.zeros((2, 3), np.float32)})
    del session
    gc.collect()
    first += 1
    assert_array_equal(first, np.full((2, 3), 3))


def test_any_layout_gives_the_same(scale):
    x = floats(6, 8)
    read_only = x.copy()
    read_only.flags.writeable = False
    unaligned = np.frombuffer(b"." + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    session = omlite.Session(scale)
    for form in x.T, x[::-2, 1::3], np.broadcast_to(x[0], (5, 8)), read_only, unaligned, x.astype(">f4"), x.tolist():
        assert_array_equal(session.run({"x": form})["y"], 2 * np.asarray(form, np.float32), strict=True)


def test_a_suitable_input_is_not_copied():
    session = omlite.Session(omlite.compile(parse("g (float[1000000] x) => (float[1] y) { y = ReduceMax(x) }")))
    x = floats(2_000_000)
    x.flags.writeable = False
    peaks = []
    for form in x[:1_000_000], x[::2]:
        tracemalloc.start()
        assert session.run({"x": form})["y"] == form.max()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[0] < 10_000 < 4_000_000 <= peaks[1]


def test_one_array_may_be_two_inputs_and_an_input_may_be_an_output():
    model = parse("g (float[3] a, float[3] b) => (float[3] y, float[3] a) { y = Mul(a, b) }")
    x = floats(3)
    results = omlite.Session(omlite.compile(model)).run({"a": x, "b": x})
    assert_array_equal(results["y"], x * x)
    assert_array_equal(results["a"], x)
    assert not np.shares_memory(results["a"], x)


def test_an_output_that_data_sizes_has_its_real_shape():
    session = omlite.Session(omlite.compile(parse("g (bool[6] x) => (int64[1, n] y) { y = NonZero(x) }")))
    some = session.run({"x": np.array([0, 1, 0, 0, 1, 1], bool)})["y"]
    assert session.run({"x": np.zeros(6, bool)})["y"].shape == (1, 0)
    assert_array_equal(some, [[1, 4, 5]])


@pytest.mark.parametrize(
    "dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.int4, np.float16, np.longlong]
)
def test_element_types_pass_both_ways(dtype):
    x = np.array([-7, -1, 0, 6]).astype(dtype)
    widen, _ = one_node("Cast", {"x": x}, to=1)
    assert_array_equal(omlite.Session(omlite.compile(widen)).run({"x": x})["y"], [-7, -1, 0, 6])
    narrow, feed = one_node("Cast", {"x": x.astype(np.float32)}, to=helper.np_dtype_to_tensor_dtype(x.dtype))
    y = omlite.Session(omlite.compile(narrow)).run(feed)["y"]
    assert (y.dtype, y.tobytes()) == (x.dtype, x.tobytes())


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"x": np.ones((1, 2))}, "'x' must be float32, not float64"),
        ({"x": [["a"]]}, "'x' must be float32"),
        ({"x": floats(65, 2)}, "--dim batch=0~65"),
        ({"x": floats(2)}, r"\[2\]"),
        ({"z": floats(1, 2)}, "no input 'z'"),
        ({"x": floats(1, 2), "z": 1}, "no input 'z'"),
        ({}, "were not given: 'x'"),
    ],
)
def test_a_wrong_input_is_named(scale, inputs, words):
    with pytest.raises(omlite.Error, match=words) as caught:
        omlite.Session(scale).run(inputs)
    assert pickle.loads(pickle.dumps(caught.value)).code == omlite.Code.INVALID_ARGUMENT


def test_a_list_is_never_cut_to_fit():
    session = omlite.Session(omlite.compile(parse("g (int32[1] x) => (int32[1] y) { y = Neg(x) }")))
    with pytest.raises(omlite.Error, match="must be int32, not float64"):
        session.run({"x": [1.5]})
    with pytest.raises(OverflowError):
        session.run({"x": [2**40]})


def test_state_is_carried_saved_and_reset():
    session = omlite.Session(omlite.compile(TOTAL, state={"next": "sum"}))
    session.run({"x": [1, 2]})
    saved = session.get_state()
    assert_array_equal(session.run({"x": [1, 2]})["y"], [-2, -4])
    session.reset_state()
    assert_array_equal(session.run({"x": [5, 5]})["y"], [-5, -5])
    session.set_state(saved)
    with pytest.raises(omlite.Error, match=r"is \[2\]"):
        session.set_state({"sum": floats(3)})
    assert_array_equal(session.run({"x": [10, 10]})["y"], [-11, -12])


def test_a_seed_repeats_the_draws():
    session = omlite.Session(
        omlite.compile(parse("g () => (float[4] y) { y = RandomNormal <shape = [4]> () }")), seed=3
    )
    first, second = session.run({})["y"], session.run({})["y"]
    session.set_seed(3)
    assert_array_equal(session.run({})["y"], first)
    assert not np.array_equal(first, second)


def test_a_timeout_ends_a_run(endless):
    with pytest.raises(omlite.Error, match="deadline") as caught:
        endless.run({"go": True, "x": [1, 2]}, timeout=0.02)
    assert caught.value.code == omlite.Code.DEADLINE_EXCEEDED
    assert_usable(endless)


def test_another_thread_works_during_a_run_and_can_end_it(endless):
    cancellation = omlite.Cancellation()
    threading.Timer(0.05, setattr, [cancellation, "cancelled", True]).start()
    with pytest.raises(omlite.Error) as caught:
        endless.run({"go": True, "x": [1, 2]}, timeout=60, cancellation=cancellation)
    assert caught.value.code == omlite.Code.CANCELLED
    assert_usable(endless)


def test_ctrl_c_ends_a_run(endless):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    cancellation = omlite.Cancellation()
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless.run({"go": True, "x": [1, 2]}, cancellation=cancellation)
    signal.signal(signal.SIGINT, earlier)
    assert not cancellation.cancelled
    assert_usable(endless)


def test_threads_take_turns(scale):
    session = omlite.Session(scale)
    inputs = [floats(1 + i % 64, 2000 + i) for i in range(200)]
    with ThreadPoolExecutor(4) as pool:
        for x, results in zip(inputs, pool.map(lambda x: session.run({"x": x}), inputs), strict=True):
            assert_array_equal(results["y"], 2 * x)
