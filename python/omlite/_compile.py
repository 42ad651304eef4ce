"""The converter's flags as keywords."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from omlite import _native
from omlite._types import Path

Size: TypeAlias = int | tuple[int, int]
Sample: TypeAlias = ArrayLike | Mapping[str, ArrayLike]


@runtime_checkable
class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


OnnxSource: TypeAlias = Path | bytes | bytearray | memoryview | ModelProto


class Range(NamedTuple):
    name: str
    low: int
    high: int
    is_guess: bool = False  # Where the model allows less, it is narrowed instead of refused.


@dataclass
class Request:
    """What the native module converts by. Names stay out of `flags`, where their punctuation would be syntax."""

    flags: list[str] = field(default_factory=list)
    ranges: list[Range] = field(default_factory=list)
    shapes: list[tuple[str, list[int]]] = field(default_factory=list)
    values: list[tuple[str, ArrayLike]] = field(default_factory=list)
    states: list[tuple[str, str]] = field(default_factory=list)
    out_nodes: list[str] = field(default_factory=list)
    keep_dtype: list[str] = field(default_factory=list)
    fp16_inputs: list[str] = field(default_factory=list)
    samples: Iterable[Sample] | None = None
    progress: bool = False

    def add_flag(self, name: str, value: object) -> None:
        if value is not None and (text := _flag_text(value)):
            self.flags += [f"--{name}={text}"]

    def add_shape(self, name: str, sizes: Sequence[Size]) -> None:
        self.shapes.append((name, [-1 if np.ndim(size) else _ends(name, size)[0] for size in sizes]))
        places = {f"{name}:{axis}": size for axis, size in enumerate(sizes) if np.ndim(size)}
        given = {known.name for known in self.ranges}
        self.ranges += [Range(place, *_ends(place, size)) for place, size in places.items() if place not in given]


def path_or_bytes(model: OnnxSource) -> Path | bytes:
    if isinstance(model, str | os.PathLike | bytes):
        return model
    if isinstance(model, bytearray | memoryview):
        return bytes(model)
    if isinstance(model, ModelProto):
        return model.SerializeToString()
    raise TypeError(f"an ONNX model is a path, bytes or an onnx.ModelProto, not {type(model).__name__}")


def _ends(name: str, size: Any) -> tuple[int, int]:
    try:
        low, high = size if np.ndim(size) else (size, size)
        return int(np.int64(operator.index(low))), int(np.int64(operator.index(high)))
    except (TypeError, ValueError, OverflowError):
        raise TypeError(
            f"a size of {name!r} is {size!r}; give a 64-bit whole number, or a pair such as (1, 512)"
        ) from None


def _flag_text(value: object) -> str:
    """A list has commas between its items, and a list of lists has semicolons."""
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Iterable):
        items = list(value)
        return (";" if items and np.ndim(items[0]) else ",").join(map(_flag_text, items))
    return str(value)


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def _pinned(value: ArrayLike) -> ArrayLike:
    """Plain numbers go as text, which the converter reads as the input's type."""
    return value if isinstance(value, np.ndarray | str) else _flag_text(np.ravel(value).tolist()).lower()


def compile(
    model: OnnxSource,
    *,
    dim: Mapping[str, Size] | None = None,
    input_shape: Mapping[str, Sequence[Size]] | str | None = None,
    input_value: Mapping[str, ArrayLike] | None = None,
    out_nodes: Sequence[str] = (),
    state: Mapping[str, str] | None = None,
    last_position: Sequence[str] = (),
    default_bound: int | None = None,
    dynamic_batch_size: Sequence[int] | None = None,
    dynamic_image_size: Sequence[Sequence[int]] | None = None,
    dynamic_dims: Sequence[Sequence[int]] | None = None,
    soc_version: Path | None = None,
    precision_mode: str | None = None,
    precision_mode_v2: str | None = None,
    keep_dtype: Sequence[str] = (),
    input_fp16_nodes: Sequence[str] = (),
    output_type: str | None = None,
    quantize: str | None = None,
    calibration: Iterable[Sample] | Path | None = None,
    calibration_method: str | None = None,
    calibration_percentile: float | None = None,
    calibration_mean: Sequence[float] | None = None,
    calibration_std: Sequence[float] | None = None,
    insert_op_conf: Path | None = None,
    op_plugin: Sequence[Path] = (),
    no_fallback: bool = False,
    disable_pass: Sequence[str] = (),
    progress: bool = True,
) -> _native.Model:
    """Converts an ONNX model, given as a path, bytes or an `onnx.ModelProto`. It writes no file.

    The keywords are atc-lite's flags, and none is needed. It raises Error if the model cannot be converted.

    dim: a size or a range for each open dimension, as in `{"batch": (1, 8), "length": 128}`.
    input_shape: the same by position, as in `{"image": (1, 3, (32, 960), -1)}`, or the flag's text.
    input_value: inputs that become constants.
    state: for each output, the input that it becomes in the next run. `{"present.*": "past_key_values.*"}` pairs many.
    last_position: outputs, such as "logits", that are computed only for the last token.
    keep_dtype: the nodes that keep their type, each as a line of the flag's file.
    calibration: typical inputs for `quantize="int8"`. Each is an array, or a dict of them by the inputs' names.
        Any iterable will do, and so will a folder's path.
    progress: whether to show a bar, if standard error is a terminal.
    """
    request = Request(
        ranges=[Range(name, *_ends(name, size)) for name, size in (dim or {}).items()],
        values=[(name, _pinned(value)) for name, value in (input_value or {}).items()],
        states=list((state or {}).items()),
        out_nodes=_listed(out_nodes),
        keep_dtype=_listed(keep_dtype),
        fp16_inputs=_listed(input_fp16_nodes),
        flags=["--no_fallback"] if no_fallback else [],
        progress=progress,
    )
    if isinstance(input_shape, Mapping):
        for name, sizes in input_shape.items():
            request.add_shape(name, sizes)
    else:
        request.add_flag("input_shape", input_shape)
    if isinstance(calibration, str | os.PathLike):
        request.add_flag("calibration", calibration)
    else:
        request.samples = calibration
    for library in _listed(op_plugin):
        request.add_flag("op_plugin", library)
    for output in _listed(last_position):
        request.add_flag("last_position", output)
    plain = {
        "default_bound": default_bound,
        "dynamic_batch_size": dynamic_batch_size,
        "dynamic_image_size": dynamic_image_size,
        "dynamic_dims": dynamic_dims,
        "soc_version": soc_version,
        "precision_mode": precision_mode,
        "precision_mode_v2": precision_mode_v2,
        "output_type": output_type,
        "quantize": quantize,
        "calibration_method": calibration_method,
        "calibration_percentile": calibration_percentile,
        "calibration_mean": calibration_mean,
        "calibration_std": calibration_std,
        "insert_op_conf": insert_op_conf,
        "disable_pass": disable_pass,
    }
    for name, value in plain.items():
        request.add_flag(name, value)
    return _native.convert(path_or_bytes(model), request)
