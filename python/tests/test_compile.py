import inspect
import os
import pickle
import pty
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import omlite
from models import DEMO, SCALE, floats, one_node, parse
from omlite._commands import program

PRODUCT, _ = one_node("MatMul", {"x": floats(4, 64), "w": floats(64, 32)}, ["w"])


def test_every_form_of_a_model_gives_the_commands_file(tmp_path):
    subprocess.run([program("atc-lite"), DEMO, f"--output={tmp_path}/own.om"], check=True, capture_output=True)
    for source in DEMO, str(DEMO), DEMO.read_bytes(), bytearray(DEMO.read_bytes()), onnx.load(DEMO):
        assert bytes(omlite.compile(source)) == (tmp_path / "own.om").read_bytes()


def test_every_keyword_is_a_flag_of_the_command():
    usage = subprocess.run([program("atc-lite"), "--help"], check=True, capture_output=True, text=True).stdout
    keywords = set(inspect.signature(omlite.compile).parameters) - {"progress"}
    assert keywords <= set(re.findall(r"--(\w+)", usage))


def test_a_model_describes_and_saves_itself(tmp_path):
    source = onnx.ModelProto.FromString(SCALE.SerializeToString())
    onnx.helper.set_model_props(source, {"labels": "猫\n犬", "rate": "16000"})
    omlite.compile(source, dim={"batch": 2, "length": (3, 9)}).save(tmp_path / "näme.om")
    model = pickle.loads(pickle.dumps(omlite.Model(tmp_path / "näme.om")))
    assert model.inputs == (omlite.TensorInfo("x", np.dtype("float32"), (2, 9), (2, 3), False),)
    assert model.ranges == {"length": (3, 9)}
    assert model.metadata == {"labels": "猫\n犬", "rate": "16000"}
    assert model.profile == "host"
    assert model.arena_bytes >= 2 * 2 * 9 * 4


def test_shapes_are_given_as_data_or_as_the_flags_text():
    as_data = omlite.compile(SCALE, input_shape={"x": (np.int64(2), (3, 9))})
    assert bytes(as_data) == bytes(omlite.compile(SCALE, input_shape="x:2,3~9"))
    geared = omlite.compile(SCALE, input_shape={"x": (-1, -1)}, dynamic_dims=[(1, 2), (3, 4)])
    assert [gear[0].shape for gear in geared.gears] == [(1, 2), (3, 4)]
    assert omlite.Session(geared).run({"x": floats(1, 2)})["y"].shape == (1, 2)


def test_names_with_the_flags_punctuation_stay_whole():
    model = parse(
        'g (float[n] "a;b:0", int64 "k=1,") => (float[n] y) { "c;d" = CumSum("a;b:0", "k=1,") y = Neg("c;d") }'
    )
    compiled = omlite.compile(model, input_shape={"a;b:0": [(1, 4)]}, input_value={"k=1,": 0}, out_nodes=["c;d"])
    assert_array_equal(omlite.Session(compiled).run({"a;b:0": [1, 2, 3]})["c;d"], [1, 3, 6])


def test_calibration_takes_an_iterator_that_reuses_its_array():
    def samples():
        array = np.empty((4, 64), np.float32)
        for scale in 50, 0.01:
            array[:] = scale * floats(4, 64)
            yield array

    model = omlite.compile(PRODUCT, quantize="int8", calibration=samples(), calibration_method="minmax")
    x = 50 * floats(4, 64)
    exact = x @ floats(64, 32)
    assert_allclose(omlite.Session(model).run({"x": x})["y"], exact, atol=0.03 * np.abs(exact).max())
    assert model.weight_bytes < omlite.compile(PRODUCT).weight_bytes


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"quantize": "int3"}, "not one of int8, w8, w4"),
        ({"quantize": "int8", "calibration": []}, "no samples"),
        ({"quantize": "int8", "calibration": [{"z": floats(4, 64)}]}, "'z', which is no input"),
        ({"quantize": "int8", "calibration": [floats(64)]}, r"not f32\[64\]"),
        ({"calibration": [floats(4, 64)]}, "no use without"),
        ({"default_bound": 0}, "not a whole number from 1"),
        ({"dim": {"depth": 3}}, "names 'depth'"),
    ],
)
def test_a_wrong_keyword_value_is_named(keywords, words):
    with pytest.raises(omlite.Error, match=words):
        omlite.compile(PRODUCT, **keywords)


@pytest.mark.parametrize("size", [1.5, "3", (1, 2, 3), (1, 10**30)])
def test_a_malformed_size_is_named(size):
    with pytest.raises(TypeError, match="a size of 'length'"):
        omlite.compile(SCALE, dim={"length": size})


def test_a_bad_file_has_its_code(tmp_path):
    with pytest.raises(omlite.Error, match=r"absent\.om") as absent:
        omlite.Session(tmp_path / "absent.om")
    with pytest.raises(omlite.Error) as damaged:
        omlite.Model(bytes(omlite.compile(SCALE))[:-1])
    assert (absent.value.code, damaged.value.code) == (omlite.Code.IO, omlite.Code.DAMAGED_FILE)


def test_progress_shows_only_on_a_terminal():
    command = [sys.executable, "-B", "-c", "import omlite, sys; omlite.compile(sys.argv[1])", DEMO]
    assert subprocess.run(command, check=True, capture_output=True).stderr == b""
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stderr=theirs) as child:
        os.close(theirs)
        assert b"reading" in os.read(ours, 100)
        assert child.wait() == 0


def test_compare_finds_a_drift():
    inputs = {"x": floats(4, 64)}
    assert omlite.compare(PRODUCT, omlite.compile(PRODUCT), inputs)["passed"]
    report = omlite.compare(
        PRODUCT, omlite.compile(PRODUCT, precision_mode="allow_fp32_to_bf16"), inputs, min_cosine=0.9999999
    )
    assert not report["passed"]
    assert report["first_diverging"] == "y"
    with pytest.raises(omlite.Error, match="'x'"):
        omlite.compare(PRODUCT, omlite.compile(PRODUCT), {"x": floats(3)})
    with pytest.raises(omlite.Error, match="libabsent"):
        omlite.compare(PRODUCT, omlite.compile(PRODUCT), inputs, op_plugin="libabsent.so")


def test_profile_gives_each_task(tmp_path):
    report = omlite.profile(omlite.compile(PRODUCT, soc_version="Ascend910B1"), html=tmp_path / "page.html")
    assert "MatMul" in [task["op"] for task in report["tasks"]]
    assert "MatMul" in (tmp_path / "page.html").read_text()
