import subprocess
import sys
import threading

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import omlite.onnxruntime as ort
from models import DEMO, ENDLESS, SCALE, floats, one_node, parse, reference
from omlite import _native
from omlite.onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf, NoSuchFile


@pytest.fixture
def conversions(monkeypatch):
    """The requests that reach the converter."""
    requests = []
    convert = _native.convert
    monkeypatch.setattr(
        _native, "convert", lambda source, request: requests.append(request) or convert(source, request)
    )
    return requests


def assert_same_runs(model, feeds):
    session = ort.InferenceSession(model.SerializeToString())
    for feed in feeds:
        for ours, theirs in zip(session.run(None, feed), reference(model, feed), strict=True):
            assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, strict=True)


def test_a_model_is_described_as_onnxruntime_describes_it():
    model = parse("""g (float[batch, ?, 3] x, bool flag, float[1] bias) => (float[batch, ?, 3] y, bool no)
                       <float[1] bias = {1}> { y = Add(x, bias) no = Not(flag) }""")
    model.doc_string, model.producer_name, model.model_version = "about", "maker", 7
    onnx.helper.set_model_props(model, {"alphabet": "aé"})
    ours, theirs = (module.InferenceSession(model.SerializeToString()) for module in (ort, onnxruntime))
    for method in "get_inputs", "get_outputs", "get_overridable_initializers":
        own, other = ([(arg.name, arg.type, arg.shape) for arg in getattr(one, method)()] for one in (ours, theirs))
        assert own == other
    assert vars(ours.get_modelmeta()) == {
        name: getattr(theirs.get_modelmeta(), name) for name in vars(ours.get_modelmeta())
    }
    feed = {"x": floats(1, 2, 3), "flag": np.array(True)}
    assert_same_runs(model, [feed, {**feed, "bias": floats(1)}, feed])


def test_growing_inputs_are_converted_for_with_twice_the_room(conversions):
    assert_same_runs(SCALE, [{"x": floats(1, length)} for length in (5, 900, 1, 1025, 4000, 7, 4096)])
    assert [request.ranges[0].high for request in conversions] == [1024, 4096]
    assert_same_runs(SCALE, [{"x": floats(*shape)} for shape in [(1, 5), (3, 5), (0, 5), (2, 0), (1, 9)]])


def test_a_passed_bound_is_raised(conversions):
    model = parse("g (int64 n) => (int64[m] y) <int64 zero = {0}, int64 one = {1}> { y = Range(zero, n, one) }")
    assert_same_runs(model, [{"n": np.array(n)} for n in (3, 5000, 9000, 4)])
    assert len(conversions) == 2


def test_a_size_of_one_may_broadcast_or_be_squeezed(conversions):
    model = parse("g (float[a, b] x, float[c, d] z) => (float[e, f] y) { y = Add(x, z) }")
    feeds = [{"x": floats(2, 3), "z": floats(2, columns)} for columns in (3, 1)]
    assert_same_runs(model, feeds * 3)
    assert len(conversions) == 2
    squeeze = parse("g (float[a, b] x) => (float[] y) { y = Squeeze(x) }")
    assert_same_runs(squeeze, [{"x": floats(*shape)} for shape in [(2, 3), (2, 1), (1, 1), (4, 3)]])


def test_an_input_may_have_any_rank_or_hold_a_shape():
    assert_same_runs(
        parse("g (float[] x) => (float[] y) { y = Neg(x) }"), [{"x": floats(*shape)} for shape in [(2,), (), (3, 2)]]
    )
    reshape = parse("g (float[6] x, int64[n] shape) => (float[] y) { y = Reshape(x, shape) }")
    assert_same_runs(
        reshape, [{"x": floats(6), "shape": np.array(shape)} for shape in [(2, 3), (3, -1), (1, 6, 1), (2, 3)]]
    )


def test_a_scalar_may_come_as_a_vector_of_one():
    model = parse("g (float[3] x, float gain) => (float[3] y) { y = Mul(x, gain) }")
    assert_same_runs(model, [{"x": floats(3), "gain": floats(1, seed=seed)} for seed in range(2)])


def test_bad_data_fails_without_another_conversion(conversions):
    session = ort.InferenceSession(parse("g (float[n] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }"))
    for _ in range(2):
        with pytest.raises(InvalidArgument, match="index"):
            session.run(None, {"x": floats(3), "i": [3]})
    assert session.run(["y"], {"x": [4, 5, 6], "i": [2]}) == [6]
    assert len(conversions) == 1


def test_mistakes_raise_what_onnxruntime_raises(tmp_path):
    session = ort.InferenceSession(DEMO)
    image = np.zeros([1, *session.get_inputs()[0].shape[1:]], np.float32)
    for _ in "before the first conversion", "and after it":
        with pytest.raises(ValueError, match="'image'"):
            session.run(None, {})
        for wrong, words in (image.astype(np.float64), "float64"), (image[..., 1:], "must have the shape"):
            with pytest.raises(InvalidArgument, match=words):
                session.run(None, {"image": wrong})
        with pytest.raises(InvalidArgument, match="no output 'other'"):
            session.run(["other"], {"image": image})
    with pytest.raises(NoSuchFile):
        ort.InferenceSession(tmp_path / "absent.onnx")
    with pytest.raises(InvalidProtobuf):
        ort.InferenceSession(b"not a model")


def test_tuning_is_accepted_and_what_is_missing_is_named():
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 2
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = ort.InferenceSession(DEMO, options, providers=[("CUDAExecutionProvider", {}), "CPUExecutionProvider"])
    assert session.get_providers() == ort.get_available_providers() == ["CPUExecutionProvider"]
    for owner, name in (ort, "OrtValue"), (session, "io_binding"), (options, "register_custom_ops_library"):
        with pytest.raises(AttributeError, match=f"has no .*{name}"):
            getattr(owner, name)
    options.enable_profiling = True
    with pytest.raises(RuntimeError, match="enable_profiling"):
        ort.InferenceSession(DEMO, options)


def test_terminate_ends_a_run():
    options = ort.RunOptions()
    threading.Timer(0.1, setattr, [options, "terminate", True]).start()
    with pytest.raises(Fail, match="cancelled"):
        ort.InferenceSession(ENDLESS).run(None, {"go": True, "x": [1, 2]}, options)


def test_the_cache_follows_external_weights_and_survives_damage(tmp_path, monkeypatch, conversions):
    def save(value):
        model, _ = one_node("Add", {"x": floats(4), "w": np.full(4, value, np.float32)}, ["w"])
        (tmp_path / "weights").unlink(missing_ok=True)
        onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="weights", size_threshold=0)

    def run():
        return ort.InferenceSession(tmp_path / "model.onnx").run(None, {"x": np.zeros(4, np.float32)})[0][0]

    monkeypatch.chdir(tmp_path)
    save(1)
    assert (run(), len(list(tmp_path.iterdir()))) == (1, 2)
    monkeypatch.setenv("OMLITE_CACHE_FOLDER", "cache")
    assert (run(), run(), len(conversions)) == (1, 1, 2)
    next((tmp_path / "cache").iterdir()).write_bytes(b"damaged")
    assert run() == 1
    save(2)
    assert run() == 2


def test_a_program_runs_unmodified(tmp_path):
    onnx.save(SCALE, tmp_path / "scale.onnx")
    (tmp_path / "program.py").write_text(
        "import sys, onnxruntime\n"
        "from onnxruntime.capi.onnxruntime_pybind11_state import Fail\n"
        "print(Fail.__module__.split('.')[0], onnxruntime.InferenceSession(sys.argv[1]).run([], {'x': [[1, 2]]})[0])\n"
    )
    command = [sys.executable, "-B", "-m", "omlite.onnxruntime", "program.py", "scale.onnx"]
    assert subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout == b"omlite [[2. 4.]]\n"


def test_results_are_in_the_order_asked_for():
    session = ort.InferenceSession(parse("g (float[1] x) => (float[1] a, float[1] b) { a = Neg(x) b = Abs(x) }"))
    assert_array_equal(session.run(["b", "a", "b"], {"x": [3]}), [[3], [-3], [3]])
