#!/usr/bin/env python3
"""Measures what fp16 and int8 cost in accuracy, and prints a Markdown table. The exit status is 1 if a bound is missed.

Trained ResNet-50 and MiniLM are held to their own fp32 outputs by cosine similarity, on inputs that calibration
has not seen. The demo model is scored on Fashion-MNIST's test set. Chip profiles run in check mode.
"""

from __future__ import annotations

import argparse
import gzip
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

import samples
from cases import Case, Tensor, cosine
from process import Failure, call

Feeds = Mapping[str, Tensor]

DEMO = Path(__file__).parents[1] / "samples/demo/fashion.onnx"
FP32, FP16 = ["--precision_mode_v2=origin"], ["--precision_mode_v2=fp16"]
DEMO_BATCH = 250


@dataclass(frozen=True)
class Line:
    model: str
    precision: str
    profile: str
    figure: str
    bound: str
    holds: bool


@dataclass(frozen=True)
class Trials:
    args: argparse.Namespace
    work: Path

    def outputs(self, model: Path, flags: Sequence[str], profile: str, inputs: Sequence[Feeds]) -> list[Tensor]:
        shapes = ";".join(f"{name}:{','.join(map(str, value.shape))}" for name, value in inputs[0].items())
        convert = [f"--output={self.work / 'm'}", f"--soc_version={profile}", f"--input_shape={shapes}", *flags]
        call([self.args.bin / "atc-lite", model, *convert])
        found = []
        for feeds in inputs:
            for name, value in feeds.items():
                np.save(self.work / f"{name}.npy", value)
            files = [f"--input={name}={self.work / name}.npy" for name in feeds]
            mode = "fast" if profile == "host" else "check"
            call([self.args.bin / "omlite", "run", self.work / "m.om", *files, "--output", self.work, "--mode", mode])
            found.append(np.load(self.work / "output_0.npy"))
        return found

    def int8(self, name: str, images: Sequence[Tensor]) -> list[str]:
        """Writes calibration files, and returns the flags that use them."""
        folder = self.work / name
        folder.mkdir()
        for k, image in enumerate(images):
            np.save(folder / f"{k}.npy", image)
        return ["--quantize=int8", f"--calibration={folder}", f"--calibration_method={self.args.method}"]

    def cosines(self, name: str, inputs: Sequence[Feeds], label: str, quantize: list[str]) -> Iterator[Line]:
        model = Case(self.args.models / name).model
        want = self.outputs(model, FP32, "host", inputs)
        for profile in self.args.profiles:
            for precision, flags, least in (("fp16", FP16, 0.999), (label, quantize, 0.99)):
                worst = min(map(cosine, self.outputs(model, flags, profile, inputs), want))
                yield Line(name, precision, profile, f"least cosine {worst:.5f}", f"{least}", worst >= least)

    def resnet50(self) -> Iterator[Line]:
        flags = self.int8("resnet50", [samples.image(seed) for seed in range(100, 132)])
        return self.cosines("resnet50", [{"image": samples.image(k)} for k in range(self.args.inputs)], "int8", flags)

    def minilm(self) -> Iterator[Line]:
        return self.cosines("minilm", [samples.sentence(k) for k in range(self.args.inputs)], "w8", ["--quantize=w8"])

    def demo(self) -> Iterator[Line]:
        def read(name: str, header: int) -> Tensor:
            return np.frombuffer(gzip.decompress((self.args.fashion / name).read_bytes()), np.uint8, offset=header)

        def images(name: str, count: int) -> Tensor:
            return read(name, 16).reshape(-1, 1, 28, 28)[:count].astype(np.float32) / 255

        labels = read("t10k-labels-idx1-ubyte.gz", 8)[: self.args.demo_batches * DEMO_BATCH]
        tests = images("t10k-images-idx3-ubyte.gz", len(labels))
        batches = [{"image": batch} for batch in tests.reshape(-1, DEMO_BATCH, 1, 28, 28)]
        training = images("train-images-idx3-ubyte.gz", 2 * DEMO_BATCH)
        flags = self.int8("demo", np.split(training, 2))
        model = self.work / "demo.onnx"
        onnx.save(with_open_batch(onnx.load(DEMO)), model)

        def percent(flags: list[str], profile: str) -> float:
            return 100 * float(
                (np.concatenate(self.outputs(model, flags, profile, batches)).argmax(1) == labels).mean()
            )

        full = percent(FP32, "host")
        for profile in self.args.profiles:
            ours = percent(flags, profile)
            figure = f"{ours:.2f}% of {len(labels)} right, fp32 {full:.2f}%"
            yield Line("demo", "int8", profile, figure, "loses under 1 point", full - ours < 1)


def with_open_batch(model: onnx.ModelProto) -> onnx.ModelProto:
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    del model.graph.value_info[:]
    return model


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    names = ["resnet50", "minilm", "demo"]
    add = parser.add_argument
    add("--bin", type=Path, default=Path("build/bin"), metavar="DIR", help="omlite's programs (default: %(default)s)")
    add("--models", type=Path, default=Path("build/models"), metavar="DIR", help="as export.py writes it")
    add("--fashion", type=Path, default=Path("/usr/share/datasets/fashion-mnist"), metavar="DIR", help="the data set")
    add("--only", nargs="+", choices=names, default=names, help="the models (default: all)")
    add("--profiles", nargs="+", default=["host", "a2a3"], metavar="NAME", help="(default: host a2a3)")
    add("--method", choices=["minmax", "percentile", "entropy"], default="percentile", help="of calibration")
    add("--inputs", type=int, choices=range(1, 101), default=4, metavar="N", help="for each cosine (default: 4)")
    add("--demo-batches", type=int, choices=range(1, 41), default=40, metavar="N", help="of 250 images (default: 40)")
    args = parser.parse_args()

    print("| Model | Precision | Profile | Measured | Bound | Holds |\n| --- | --- | --- | --- | --- | --- |")
    holds = True
    with tempfile.TemporaryDirectory(prefix="omlite-accuracy-") as scratch:
        trials = Trials(args, Path(scratch))
        for name in dict.fromkeys(args.only):
            try:
                for line in getattr(trials, name)():
                    cells = [line.model, line.precision, line.profile, line.figure, line.bound]
                    print(f"| {' | '.join(cells)} | {'yes' if line.holds else 'NO'} |", flush=True)
                    holds &= line.holds
            except (Failure, OSError) as failure:
                print(f"{name}: {failure}", file=sys.stderr)
                holds = False
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
