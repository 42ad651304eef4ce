"""Opsets from the future, and the advice that a refusal gives."""

import re
import shlex
import subprocess

import onnx
import pytest
from numpy.testing import assert_array_equal

import omlite
from models import floats, one_node, parse
from omlite._commands import program


def test_a_newer_opset_converts_with_a_note_unless_it_has_something_unknown():
    model = omlite.compile(parse("g (float[2] x) => (float[2] y) { y = Relu(x) }", opset=99))
    assert_array_equal(omlite.Session(model).run({"x": [-1, 2]})["y"], [0, 2])
    assert "opset 99 is newer" in model.notes[0]
    for node, words in ("Relu <leak = 1> (x)", "leak"), ("Relu(x, x)", "input"):
        with pytest.raises(omlite.Error, match=words):
            omlite.compile(parse(f"g (float[2] x) => (float[2] y) {{ y = {node} }}", opset=99))


def test_equal_refusals_are_one_line():
    nodes = " ".join(f"t{i} = Unheard(x)" for i in range(243))
    operands = ", ".join(f"t{i}" for i in range(243))
    with pytest.raises(omlite.Error, match="243") as caught:
        omlite.compile(parse(f"g (float[2] x) => (float[2] y) {{ {nodes} y = Sum({operands}) }}"))
    assert len(str(caught.value).splitlines()) <= 2


def test_the_suggested_outputs_convert(tmp_path):
    model = parse(
        'g (float[2] x) => (float[2] "a b", float[2] c, float[2] d) { "a b" = Neg(x) c = Unheard(x) d = Abs(x) }'
    )
    onnx.save(model, tmp_path / "model.onnx")
    command = [program("atc-lite"), "model.onnx"]
    refusal = subprocess.run(command, cwd=tmp_path, check=False, capture_output=True, text=True).stderr
    advice = shlex.split(re.search(r"--out_nodes=.*", refusal)[0])[0]
    subprocess.run([*command, advice], cwd=tmp_path, check=True, capture_output=True)
    assert [info.name for info in omlite.Model(tmp_path / "model.om").outputs] == ["a b", "d"]


def test_a_layout_for_one_cpu_names_the_level_to_save_at():
    model, _ = one_node("ReorderInput", {"x": floats(1, 8, 2, 2)}, domain="com.microsoft.nchwc")
    model.opset_import.add(domain="com.microsoft.nchwc", version=1)
    with pytest.raises(omlite.Error, match="ORT_ENABLE_EXTENDED"):
        omlite.compile(model)
