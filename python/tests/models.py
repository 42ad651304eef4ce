"""Small ONNX models for the tests."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

DEMO = Path(__file__).parents[2] / "samples/demo/fashion.onnx"


def parse(graph, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]>\n{graph}')


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def one_node(op, inputs, constants=None, outputs=("y",), domain="", opset=21, **attributes):
    """`inputs` names the operands in order. Each is an array, or None to leave it out; `constants` are stored."""
    constants = constants or ()
    fed = {name: array for name, array in inputs.items() if array is not None and name not in constants}
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in fed.items()
    ]
    operands = ["" if array is None else name for name, array in inputs.items()]
    graph = helper.make_graph(
        [helper.make_node(op, operands, list(outputs), domain=domain, **attributes)],
        op,
        declared,
        [onnx.ValueInfoProto(name=name) for name in outputs if name],
        [numpy_helper.from_array(inputs[name], name) for name in constants],
    )
    versions = {"": opset, "com.microsoft": 1, "ai.onnx.ml": 5 if op == "TreeEnsemble" else 3}
    return helper.make_model(
        graph, ir_version=10, opset_imports=[helper.make_opsetid(*pair) for pair in versions.items()]
    ), fed


def reference(model, feed):
    """What onnxruntime computes, with its own rewrites off."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


SCALE = parse("scale (float[batch, length] x) => (float[batch, length] y) <float two = {2}> { y = Mul(x, two) }")
TOTAL = parse("total (float[2] x, float[2] sum) => (float[2] y, float[2] next) { next = Add(sum, x) y = Neg(next) }")
ENDLESS = parse("""endless (bool go, float[2] x) => (float[2] y) {
  y = Loop("", go, x) <body = step (int64 i, bool on, float[2] a) => (bool still, float[2] b) {
    still = Identity(on)
    b = Sin(a)
  }>
}""")
