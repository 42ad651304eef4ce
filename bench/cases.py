"""Cases in the layout of ONNX's test data: model.onnx beside test_data_set_N/{input,output}_K.pb."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

Tensor = NDArray[Any]

INT8_SUFFIX = "_int8"
# In a quantized network, one rounding that goes the other way moves later values by whole steps, so two right
# engines agree only as a whole.
LEAST_INT8_COSINE = 0.99
# Without VNNI, onnxruntime's 8-bit products saturate. Its time is wanted all the same.
LEAST_PEER_INT8_COSINE = 0.95
# A vocoder magnifies the last bits of its input, so that onnxruntime misses the usual tolerance against itself.
DRIFT_FACTOR = 2


def read_tensor(path: Path) -> Tensor:
    return numpy_helper.to_array(onnx.load_tensor(str(path)))


@dataclass(frozen=True)
class Input:
    name: str
    value: Tensor
    fixed: bool  # whether the model states every dimension

    @property
    def is_setting(self) -> bool:
        """A single whole number, such as a sample rate, which an offline model fixes at conversion."""
        return self.value.ndim == 0 and self.value.dtype.kind == "i"


@dataclass(frozen=True)
class Case:
    folder: Path
    data_set: int = 0

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def data(self) -> Path:
        return self.folder / f"test_data_set_{self.data_set}"

    @property
    def drift(self) -> Path:
        """May hold how far onnxruntime's optimizations move its own outputs from the expected ones, at most."""
        return self.data / "drift.txt"

    def inputs(self) -> list[Input]:
        declared = enumerate(_declared_inputs(self.model))
        return [Input(name, read_tensor(self.data / f"input_{k}.pb"), fixed) for k, (name, fixed) in declared]

    def weight_bytes(self) -> int:
        return sum(numpy_helper.to_array(tensor).nbytes for tensor in onnx.load(str(self.model)).graph.initializer)

    def input_files(self) -> list[Path]:
        return _numbered(self.data, "input")

    def expected(self) -> list[Tensor]:
        return read_outputs(self.data)

    def fault_in(self, got: Sequence[Tensor], least_cosine: float = LEAST_INT8_COSINE) -> str | None:
        """Describes how these outputs are wrong, if they are."""
        want = self.expected()
        if not self.name.endswith(INT8_SUFFIX) or [x.shape for x in got] != [x.shape for x in want]:
            return difference(got, want, DRIFT_FACTOR * float(self.drift.read_text()) if self.drift.exists() else 0)
        for k, similarity in enumerate(map(cosine, got, want)):
            if not similarity >= least_cosine:
                return f"output {k}: its cosine similarity is {similarity:.4f}, under {least_cosine}"
        return None

    def write_data(self, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> None:
        self.data.mkdir()
        for role, tensors in (("input", inputs), ("output", outputs)):
            for k, (name, value) in enumerate(tensors.items()):
                onnx.save_tensor(numpy_helper.from_array(value, name), str(self.data / f"{role}_{k}.pb"))


def find_cases(folder: Path) -> list[Case]:
    return [Case(model.parent) for model in sorted(folder.resolve().glob("*/model.onnx"))]


def read_outputs(folder: Path) -> list[Tensor]:
    return [read_tensor(file) for file in _numbered(folder, "output")]


@functools.cache
def _declared_inputs(model: Path) -> list[tuple[str, bool]]:
    """Each input's name, and whether the model states every dimension."""
    graph = onnx.load(str(model), load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    kinds = {value.name: value.type.tensor_type for value in graph.input if value.name not in weights}
    return [
        (name, kind.HasField("shape") and all(dim.dim_value > 0 for dim in kind.shape.dim))
        for name, kind in kinds.items()
    ]


def _numbered(folder: Path, role: str) -> list[Path]:
    return sorted(folder.glob(f"{role}_*.pb"), key=lambda file: int(file.stem.rpartition("_")[2]))


def cosine(a: Tensor, b: Tensor) -> float:
    x, y = a.astype(np.float64).ravel(), b.astype(np.float64).ravel()
    return float(x @ y / (np.linalg.norm(x) * np.linalg.norm(y)))


def difference(got: Sequence[Tensor], want: Sequence[Tensor], least_atol: float = 0) -> str | None:
    """Describes the first output that is outside the tolerance for whole networks, if there is one."""
    if len(got) != len(want):
        return f"{len(got)} outputs, expected {len(want)}"
    for k, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        if ours.shape != theirs.shape or ours.dtype != theirs.dtype:
            return f"output {k} is {ours.dtype}{list(ours.shape)}, expected {theirs.dtype}{list(theirs.shape)}"
        close = _close(ours, theirs, max(least_atol, 1e-5))
        if not close.all():
            at = int(np.argmin(close))
            return (
                f"output {k}: {close.size - close.sum()} of {close.size} values differ; "
                f"[{at}] is {ours.flat[at]:.6g}, expected {theirs.flat[at]:.6g}"
            )
    return None


def _close(got: Tensor, want: Tensor, least_atol: float) -> Tensor:
    if want.dtype.kind != "f":
        return np.asarray(got == want)
    # Rounding error follows the tensor's typical size, not each value's. Mask values would distort that size.
    sizes = np.abs(want[np.abs(want) < 1e6].astype(np.float64))
    atol = max(least_atol, 1e-3 * float(sizes.mean())) if sizes.size else least_atol
    return np.asarray(np.isclose(got, want, rtol=1e-3 if want.itemsize >= 4 else 1e-2, atol=atol, equal_nan=True))
