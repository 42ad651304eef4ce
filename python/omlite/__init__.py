"""Converts ONNX models, and runs them.

    model = omlite.compile("model.onnx")
    outputs = omlite.Session(model).run({"image": image})

`omlite.onnxruntime` runs programs that were written for onnxruntime.
"""

from omlite._compile import compile
from omlite._native import Cancellation, Model, Session
from omlite._native import version as __version__
from omlite._tools import compare, profile
from omlite._types import Code, Error, TensorInfo

__all__ = [
    "Cancellation",
    "Code",
    "Error",
    "Model",
    "Session",
    "TensorInfo",
    "__version__",
    "compare",
    "compile",
    "profile",
]
