"""omlite's failures as onnxruntime raises them."""

from __future__ import annotations

from omlite._types import Code, Error
from omlite.onnxruntime.capi import onnxruntime_pybind11_state as kinds

_KINDS: dict[Code, type[Error]] = {
    Code.IO: kinds.NoSuchFile,
    Code.INVALID_ARGUMENT: kinds.InvalidArgument,
    Code.OUT_OF_RANGE: kinds.InvalidArgument,
    Code.INVALID_MODEL: kinds.InvalidGraph,
    Code.UNSUPPORTED: kinds.NotImplemented,
    Code.OUT_OF_MEMORY: kinds.RuntimeException,
}


def translated(error: Error) -> Error:
    return _KINDS.get(error.code, kinds.Fail)(str(error), error.code)


def missing(name: str) -> AttributeError:
    return AttributeError(f"omlite.onnxruntime has no {name}; docs/python.md lists the part of onnxruntime that it has")
