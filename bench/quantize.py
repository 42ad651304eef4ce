#!/usr/bin/env python3
"""Adds NAME_int8 beside each convolutional case: the QDQ model that onnxruntime's quantizer makes of it.

Weights are signed with a scale for each channel, and activations are signed, as that tool advises. Cases that
are already there are kept.
"""

from __future__ import annotations

import argparse
import logging
import tempfile
from pathlib import Path

import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, quantize_static

import samples
from cases import INT8_SUFFIX, Case, Tensor
from export import write_expected

NAMES = ["resnet18", "resnet50", "mobilenetv2"]
CALIBRATION_SEEDS = range(100, 108)


class Images(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        self.feeds = ({name: samples.image(seed)} for seed in CALIBRATION_SEEDS)

    def get_next(self) -> dict[str, Tensor] | None:
        return next(self.feeds, None)


def write_case(source: Case, folder: Path) -> None:
    (image,) = source.inputs()
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".quantize-") as scratch:
        case = Case(Path(scratch) / folder.name)
        case.folder.mkdir()
        quantize_static(source.model, case.model, Images(image.name), quant_format=QuantFormat.QDQ, per_channel=True)
        write_expected(case, {image.name: image.value})
        case.folder.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"cases of one image (default: {', '.join(NAMES)})")
    parser.add_argument("--models", type=Path, required=True, metavar="DIR", help="as export.py writes it")
    parser.add_argument("--output", type=Path, metavar="DIR", help="where to write (default: beside the sources)")
    args = parser.parse_intermixed_args()
    logging.disable(logging.WARNING)  # advice to fold batch norms first, which the exporter has done
    onnxruntime.set_default_logger_severity(3)

    output = args.output or args.models
    for name in args.names or NAMES:
        source, folder = Case(args.models / name), output / (name + INT8_SUFFIX)
        if not source.model.exists():
            parser.exit(1, f"no {source.model}; bench/export.py writes it\n")
        if not Case(folder).model.exists():
            print(f"{name}: writing {folder}", flush=True)
            output.mkdir(parents=True, exist_ok=True)
            write_case(source, folder)


if __name__ == "__main__":
    main()
