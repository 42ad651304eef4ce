#!/usr/bin/env python3
"""Times a small model through Python, and prints what each way adds to the run that `omlite bench` times in C++."""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
import timeit
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import omlite
import omlite.onnxruntime
from process import call

ROUNDS = 9
CALLS = 20_000
NATIVE = "C++"
MODEL = """<ir_version: 10, opset_import: ["": 18]>
small (float[1, 32] x, float[32, 32] w) => (float[1, 32] y) { product = MatMul(x, w) y = Tanh(product) }"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), metavar="DIR", help="omlite's programs")
    programs = parser.parse_args().bin

    source = onnx.parser.parse_model(MODEL).SerializeToString()
    model = omlite.compile(source)
    inputs = {info.name: np.ones(info.shape, np.float32) for info in model.inputs}
    session = omlite.Session(model)
    stand_in = omlite.onnxruntime.InferenceSession(source, omlite.onnxruntime.SessionOptions(intra_op_num_threads=1))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    peer = onnxruntime.InferenceSession(source, options)
    ways: dict[str, Callable[[], object]] = {
        "omlite.Session": lambda: session.run(inputs),
        "omlite.onnxruntime": lambda: stand_in.run(None, inputs),
        "onnxruntime": lambda: peer.run(None, inputs),
    }

    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="omlite-bench-") as folder:
        path = Path(folder) / "small.om"
        model.save(path)
        for _ in range(ROUNDS):
            report = json.loads(call([programs / "omlite", "bench", path, "--json", "--runs", CALLS]).stdout)
            times[NATIVE].append(1e3 * report["median_ms"])
            for name, way in ways.items():
                times[name].append(1e6 * timeit.timeit(way, number=CALLS) / CALLS)
    print("| Through | µs a run | µs over omlite in C++ |\n| --- | --- | --- |")
    for name, rounds in times.items():
        median = statistics.median(rounds)
        print(f"| {name} | {median:.2f} | {median - statistics.median(times[NATIVE]):.2f} |")


if __name__ == "__main__":
    main()
