"""What old tools wrote and onnxruntime still runs, against onnxruntime."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import omlite
from models import floats, one_node, reference


@pytest.mark.parametrize(
    ("op", "constants", "attributes"),
    [
        ("Affine", {}, {"alpha": 2.0, "beta": 0.5}),
        ("Crop", {}, {"border": [1, 2, 1, 0]}),
        ("Crop", {}, {"border": [1, 2, 0, 0], "scale": [3, 2]}),
        ("DynamicSlice", {"starts": np.array([1]), "ends": np.array([4]), "axes": np.array([2])}, {}),
        ("ImageScaler", {}, {"scale": 2.0, "bias": [1.0, 2.0, 3.0]}),
        ("ParametricSoftplus", {}, {"alpha": 2.0, "beta": 0.5}),
        ("Relu", {}, {"__exporter": 1}),
        ("Scale", {}, {"scale": 3.0}),
        ("ScaledTanh", {}, {"alpha": 2.0, "beta": 0.5}),
        ("ThresholdedRelu", {}, {"alpha": 0.3}),
    ],
)
def test_retired_operators_and_private_attributes(op, constants, attributes):
    model, feed = one_node(op, {"x": floats(1, 3, 6, 7), **constants}, list(constants), opset=8, **attributes)
    y = omlite.Session(omlite.compile(model)).run(feed)["y"]
    assert_allclose(y, reference(model, feed)[0], rtol=1e-5, atol=1e-6, strict=True)


def test_external_data_of_length_zero_is_read_whole(tmp_path):
    weights = floats(4, seed=1)
    model, feed = one_node("Add", {"x": floats(4), "w": weights}, ["w"])
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights", length=0)
    model.graph.initializer[0].ClearField("raw_data")
    (tmp_path / "weights").write_bytes(weights.tobytes())
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert_array_equal(omlite.Session(omlite.compile(tmp_path / "model.onnx")).run(feed)["y"], feed["x"] + weights)
