"""A model's inputs and outputs as the ONNX file declares them, and the values that pass through them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from omlite._types import Error

Arrays: TypeAlias = dict[str, NDArray[Any]]


@dataclass
class NodeArg:
    """An input or output. An axis of `shape` is a size, a name or None."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


class Port(NamedTuple):
    name: str
    type: str
    dtype: np.dtype[Any] | None  # None unless it is a tensor of numbers.
    shape: list[int | str | None] | None  # None if even the rank is open.
    is_optional: bool = False  # An initializer fills it unless a run does.

    def node_arg(self) -> NodeArg:
        return NodeArg(self.name, self.type, list(self.shape or []))

    def open_axes(self, rank: int) -> list[int]:
        return [axis for axis in range(rank) if self.shape is None or not isinstance(self.shape[axis], int)]

    def checked(self, value: Any) -> NDArray[Any]:
        """`value` as an array, if this input takes it. As in onnxruntime, only a list is converted."""
        array = np.asarray(value, None if hasattr(value, "dtype") else self.dtype)
        if self.dtype is not None and array.dtype.newbyteorder("=") != self.dtype:
            remedy = f"convert it with .astype({self.dtype.name!r})"
            raise Error(f"input {self.name!r} must be {self.type}, not {array.dtype}; {remedy}")
        if self.shape == [] and array.size == 1:  # onnxruntime checks no shape against a scalar's.
            return array.reshape(())
        if self.shape is not None and (
            array.ndim != len(self.shape)
            or any(isinstance(own, int) and own != size for own, size in zip(self.shape, array.shape, strict=True))
        ):
            raise Error(f"input {self.name!r} must have the shape {self.shape}, not {list(array.shape)}")
        return array


class Labels:
    """Rebuilds the text and the lists of maps that the converter leaves as numbers."""

    def __init__(self, outputs: list[Port], metadata: Mapping[str, str]) -> None:
        labelled = [port for port in outputs if port.dtype is None and f"labels.{port.name}" in metadata]
        self._outputs = [(port, json.loads(metadata[f"labels.{port.name}"])) for port in labelled]

    def restore(self, results: dict[str, Any]) -> dict[str, Any]:
        for port, labels in self._outputs:
            numbers = results[port.name]
            if port.type == "tensor(string)":
                results[port.name] = np.asarray(np.array(labels, object)[numbers], object)
            else:
                results[port.name] = [dict(zip(labels, row, strict=True)) for row in numbers.tolist()]
        return results
