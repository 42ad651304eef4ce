"""Runs a program with omlite.onnxruntime in the place of onnxruntime."""

from __future__ import annotations

import runpy
import sys
from pathlib import Path

import omlite.onnxruntime


def main() -> None:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).exists():
        sys.exit("usage: python -m omlite.onnxruntime PROGRAM.py [ARGUMENT...]")
    for name in [name for name in sys.modules if name.startswith(omlite.onnxruntime.__name__)]:
        sys.modules[name.removeprefix("omlite.")] = sys.modules[name]
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
