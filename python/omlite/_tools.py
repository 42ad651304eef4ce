"""`omlite compare` and `omlite profile` as functions."""

from __future__ import annotations

import json
import os
import pathlib
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from numpy.typing import ArrayLike

from omlite import _native
from omlite._commands import program
from omlite._compile import OnnxSource, path_or_bytes
from omlite._types import Error, Path


class _Command:
    """One call of `omlite`, with a folder for what it takes only as files."""

    def __init__(self, name: str, folder: pathlib.Path) -> None:
        self._words = [name, "--json"]
        self._folder = folder

    def add_file(self, source: Path | bytes | _native.Model, suffix: str) -> None:
        if isinstance(source, bytes | _native.Model):
            path = self._folder / f"model{suffix}"
            path.write_bytes(bytes(source))
        else:
            path = pathlib.Path(source).absolute()  # so that it cannot look like a flag
        self._words.append(str(path))

    def add_tensors(self, flag: str, tensors: Mapping[str, ArrayLike] | None) -> None:
        for name, array in (tensors or {}).items():
            path = self._folder / f"{len(self._words)}.pb"
            _native.write_tensor(path, array)
            self._words.append(f"--{flag}={name}={path}")

    def add_flags(self, **flags: object) -> None:
        for name, value in flags.items():
            if value is not None and value is not False:
                text = os.fspath(value) if isinstance(value, os.PathLike) else value
                self._words.append(f"--{name}" if value is True else f"--{name}={text}")

    def run(self) -> dict[str, Any]:
        done = subprocess.run([program("omlite"), *self._words], capture_output=True, check=False)
        # A comparison that finds a divergence has a failing status, and a report.
        if not done.stdout:
            raise Error(done.stderr.decode(errors="replace").strip() or f"omlite ended with status {done.returncode}")
        report: dict[str, Any] = json.loads(done.stdout)
        return {**report, "passed": done.returncode == 0} if self._words[0] == "compare" else report


@contextmanager
def _command(name: str) -> Iterator[_Command]:
    with tempfile.TemporaryDirectory(prefix="omlite-") as folder:
        yield _Command(name, pathlib.Path(folder))


def compare(
    onnx: OnnxSource,
    model: _native.Model | Path,
    inputs: Mapping[str, ArrayLike],
    *,
    expect: Mapping[str, ArrayLike] | None = None,
    min_cosine: float | None = None,
    op_plugin: Path | Sequence[Path] = (),
) -> dict[str, Any]:
    """Finds the first tensor in which `model` drifts from the ONNX model that it was converted from.

    It gives what `omlite compare --json` prints, and under "passed" whether every output agrees. `expect` holds
    outputs from another framework, to compare with as well.
    """
    with _command("compare") as command:
        command.add_file(path_or_bytes(onnx), ".onnx")
        command.add_file(model, ".om")
        command.add_tensors("input", inputs)
        command.add_tensors("expect", expect)
        command.add_flags(min_cosine=min_cosine)
        for library in [op_plugin] if isinstance(op_plugin, str | os.PathLike) else op_plugin:
            command.add_flags(op_plugin=library)
        return command.run()


def profile(
    model: _native.Model | Path,
    inputs: Mapping[str, ArrayLike] | None = None,
    *,
    dim: Mapping[str, int] | None = None,
    threads: int | None = None,
    measure: bool = False,
    trace: Path | None = None,
    html: Path | None = None,
) -> dict[str, Any]:
    """The time of each task: measured on `host`, and estimated for a chip unless `measure` is set.

    It gives what `omlite profile --json` prints. Inputs that are not given are made up, at the sizes in `dim` or
    else the greatest. `trace` and `html` are files to write a timeline and a page to.
    """
    with _command("profile") as command:
        command.add_file(model, ".om")
        command.add_tensors("input", inputs)
        for name, size in (dim or {}).items():
            command.add_flags(dim=f"{name}={size}")
        command.add_flags(threads=threads, measure=measure, trace=trace, html=html)
        return command.run()
