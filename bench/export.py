#!/usr/bin/env python3
"""Writes the benchmark networks as cases: DIR/NAME/model.onnx, an input and the expected outputs.

Piper, which is timed only with shape ranges, is the one file DIR/piper.onnx.
Cases that are already in DIR are kept. Expected outputs come from onnxruntime with graph optimizations off.
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

import onnxruntime

import samples
from cases import Case, Tensor

TRAINED = {"resnet18": "resnet18.a1_in1k", "resnet50": "resnet50.a1_in1k"}
SEEDED = {"mobilenetv2": "mobilenetv2_100", "efficientnet_b0": "efficientnet_b0", "vit_small": "vit_small_patch16_224"}
NAMES = [*TRAINED, *SEEDED, "minilm", "piper"]


def fetch_minilm(path: Path) -> dict[str, Tensor]:
    """Copies the published ONNX file to `path` and returns an input for it."""
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)
    return samples.sentence(0)


def fetch_piper(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    published = hf_hub_download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
    shutil.copyfile(published, path.with_suffix(".part")).rename(path)


def write_model(name: str, exporter: str, path: Path) -> dict[str, Tensor]:
    if name == "minilm":
        return fetch_minilm(path)
    import vision  # here, so that PyTorch is needed only when there is something to export

    return vision.export((TRAINED | SEEDED)[name], name in TRAINED, exporter, path)


def reference_session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


def write_expected(case: Case, feeds: dict[str, Tensor], session: onnxruntime.InferenceSession | None = None) -> None:
    session = session or reference_session(case.model)
    inputs = {value.name: feeds[value.name] for value in session.get_inputs()}
    names = [value.name for value in session.get_outputs()]
    case.write_data(inputs, dict(zip(names, session.run(names, inputs), strict=True)))


def write_case(name: str, exporter: str, folder: Path) -> None:
    # Renamed into place when complete, so that an interrupted export is never taken for a case.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".export-") as scratch:
        case = Case(Path(scratch) / name)
        case.folder.mkdir()
        write_expected(case, write_model(name, exporter, case.model))
        case.folder.rename(folder)


def write_labels(path: Path) -> None:
    import vision

    path.write_text("".join(f"{label}\n" for label in vision.imagenet_labels()), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the folder of cases")
    parser.add_argument(
        "--exporter",
        choices=["torchscript", "dynamo"],
        default="torchscript",
        help="which of PyTorch's exporters writes the vision models (default: %(default)s)",
    )
    parser.add_argument("--labels", action="store_true", help="write labels.txt beside the trained classifiers")
    args = parser.parse_intermixed_args()
    if unknown := [name for name in args.names if name not in NAMES]:
        parser.error(f"no network named {', '.join(unknown)}; choose from {', '.join(NAMES)}")

    args.output.mkdir(parents=True, exist_ok=True)
    for name in args.names or NAMES:
        folder = args.output / name
        if name == "piper":
            print(f"{name}: writing {folder}.onnx", flush=True)
            fetch_piper(folder.with_suffix(".onnx"))
        elif Case(folder).model.exists():
            print(f"{name}: already in {folder}", flush=True)
        elif folder.exists() and any(folder.iterdir()):
            parser.exit(1, f"{folder} holds files but no model.onnx; move it away and run again\n")
        else:
            print(f"{name}: writing {folder}", flush=True)
            write_case(name, args.exporter, folder)
        if args.labels and name in TRAINED and not (folder / "labels.txt").exists():
            write_labels(folder / "labels.txt")


if __name__ == "__main__":
    main()
