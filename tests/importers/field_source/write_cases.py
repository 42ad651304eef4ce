"""Write small, valid ONNX models that converters and runtimes tend to get wrong.

Usage: write_cases.py OUT [CASE ...]

Each case is written in ONNX's standard test layout, in the set that its module names:

    OUT/<set>/<name>/model.onnx
    OUT/<set>/<name>/data.json, if it has flags for atc-lite ("atc") and its own tolerance ("atol")
    OUT/<set>/<name>/test_data_set_0/input_N.pb, output_N.pb

input_N.pb follows the order of the graph inputs that have no initializer. Where a
model has symbolic input dimensions, the shapes of those files are the ones to fix.

Expected outputs come from onnxruntime with graph optimizations disabled. A case is
written only if it passes onnx.checker and onnx.reference gives the same outputs,
unless `@exception` says why not.
Compare shapes, types, integers and booleans exactly, and floats within RTOL and ATOL.
"""

from __future__ import annotations

import argparse
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import field_cases  # noqa: F401 (registers the cases)
import numpy as np
import onnx
import onnxruntime as ort
import operator_cases  # noqa: F401
import reported_cases  # noqa: F401
from case_kit import CASES, DEVIATIONS, ML, MS, Array, Case, Deviation, Graph
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.ops import op_conv_transpose

RTOL = 1e-3
ATOL = 1e-5


class ConvTranspose(op_conv_transpose.ConvTranspose):
    """The reference operator, run once per group: alone it needs one channel per group."""

    op_domain = ""

    def _run(self, *inputs: Any, **attrs: Any) -> tuple[Array]:
        x, w, b = inputs[0], inputs[1], inputs[2] if len(inputs) > 2 else None
        groups = attrs.pop("group")
        run: Any = super()._run
        biases = [None] * groups if b is None else np.split(b, groups)
        parts = zip(np.split(x, groups, axis=1), np.split(w, groups), biases, strict=True)
        return (np.concatenate([run(*part, group=1, **attrs)[0] for part in parts], axis=1),)


def build_model(name: str, spec: Case) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """Return the model, with its outputs named but not yet typed, and its input values."""
    g = Graph(seed=zlib.crc32(name.encode()))
    outputs = [onnx.ValueInfoProto(name=output) for output in spec.build(g)]
    opsets = [helper.make_opsetid("", spec.opset)]
    ir_version = helper.find_min_ir_version_for(opsets)
    domains = {f.domain for f in g.functions} | ({node.domain for node in g.nodes} & {MS, ML})
    opsets += [helper.make_opsetid(domain, 1) for domain in sorted(domains)]
    inputs = g.inputs
    if ir_version < 4:  # requires every initializer to be an input too
        declare = helper.make_tensor_value_info
        inputs = [declare(t.name, t.data_type, t.dims) for t in g.initializers] + inputs
    graph = helper.make_graph(g.nodes, name, inputs, outputs, g.initializers, spec.build.__doc__)
    model = helper.make_model(graph, ir_version=ir_version, opset_imports=opsets, functions=g.functions)
    return model, g.feeds


def run_onnxruntime(model: onnx.ModelProto, feeds: dict[str, Array]) -> list[Array]:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    runtime = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return [np.array(value) for value in runtime.run(None, feeds)]


def declare_outputs(model: onnx.ModelProto, values: Sequence[Array]) -> None:
    """Type the outputs, leaving their sizes open if any input size is symbolic."""
    dims = [dim for info in model.graph.input for dim in info.type.tensor_type.shape.dim]
    symbolic = any(dim.dim_param for dim in dims)
    for info, value in zip(model.graph.output, values, strict=True):
        shape = [None] * value.ndim if symbolic else value.shape
        element = helper.np_dtype_to_tensor_dtype(value.dtype)
        info.type.CopyFrom(helper.make_tensor_type_proto(element, shape))


def cross_check(model: onnx.ModelProto, spec: Case, feeds: dict[str, Array], expected: Sequence[Array]) -> None:
    """Raise unless onnx.reference reproduces the expected outputs."""
    if spec.for_reference is not None:
        model = spec.for_reference(model)
    results: Any = ReferenceEvaluator(model, new_ops=[ConvTranspose]).run(None, feeds)
    for info, got, want in zip(model.graph.output, results, expected, strict=True):
        where = f"{model.graph.name}: {info.name}"
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, RTOL, ATOL, True, where, strict=True)
        else:
            np.testing.assert_array_equal(got, want, where, strict=True)


def checked_outputs(model: onnx.ModelProto, spec: Case, feeds: dict[str, Array], rule: Deviation) -> list[Array]:
    """Return the expected outputs, and leave the model as it is to be written."""
    if rule.oracle == "reference":
        results: Any = ReferenceEvaluator(model).run(None, feeds)
        expected = [np.array(value) for value in results]
    else:
        expected = run_onnxruntime(model, feeds)
    declare_outputs(model, expected)
    if rule.checked:
        onnx.checker.check_model(model, full_check=True)
    if rule.oracle == "both":
        cross_check(model, spec, feeds, expected)
    if rule.spoil is not None:
        rule.spoil(model)
        for got, want in zip(run_onnxruntime(model, feeds), expected, strict=True):
            np.testing.assert_array_equal(got, want)
    return expected


def write_settings(path: Path, flag: str, expected: Sequence[Array]) -> None:
    """Inputs and results fit 16-bit floats, so converting to them must cost only rounding."""
    largest = max(float(np.abs(value).max()) for value in expected)
    atol = 0.02 if flag.startswith("--soc_version") else 0.02 * largest
    path.write_text(json.dumps({"atc": [flag], "atol": atol}) + "\n")


def write_case(name: str, out: Path) -> None:
    spec = CASES[name]
    root = out / spec.build.__module__.removesuffix("_cases")
    model, feeds = build_model(name, spec)
    expected = checked_outputs(model, spec, feeds, DEVIATIONS.get(name, Deviation()))

    data = root / name / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    weights = root / name / "model.onnx.data"
    for stale in [weights, *data.glob("*.pb")]:
        stale.unlink(missing_ok=True)
    onnx.save_model(
        model,
        root / name / "model.onnx",
        save_as_external_data=spec.external_data,
        location=weights.name,
        size_threshold=0,
    )
    if spec.flag:
        write_settings(root / name / "data.json", spec.flag, expected)
    outputs = {info.name: value for info, value in zip(model.graph.output, expected, strict=True)}
    for kind, tensors in (("input", feeds), ("output", outputs)):
        for index, (label, value) in enumerate(tensors.items()):
            onnx.save_tensor(numpy_helper.from_array(value, label), data / f"{kind}_{index}.pb")


def main() -> None:
    cli = argparse.ArgumentParser(description="Write ONNX test cases.")
    cli.add_argument("out", type=Path, help="directory that receives one folder per set")
    cli.add_argument("cases", nargs="*", help="names of the cases to write (default: all)")
    args = cli.parse_args()
    if unknown := sorted(set(args.cases) - set(CASES)):
        cli.error(f"unknown case: {', '.join(unknown)}")
    for name in args.cases or CASES:
        write_case(name, args.out)
        print(f"{name} (opset {CASES[name].opset}): {CASES[name].build.__doc__}")


if __name__ == "__main__":
    main()
