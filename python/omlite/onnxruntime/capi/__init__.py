"""The place from which programs import onnxruntime's exceptions."""

from omlite.onnxruntime.capi import onnxruntime_pybind11_state

__all__ = ["onnxruntime_pybind11_state"]
