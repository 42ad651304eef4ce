"""Stands in for onnxruntime's Python package: `import omlite.onnxruntime as ort`.

`python -m omlite.onnxruntime PROGRAM.py` runs a program that imports onnxruntime itself.
"""

from __future__ import annotations

from typing import NoReturn

from omlite.onnxruntime import capi
from omlite.onnxruntime._errors import missing
from omlite.onnxruntime._options import (
    PROVIDER,
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    set_seed,
)
from omlite.onnxruntime._ports import ModelMetadata, NodeArg
from omlite.onnxruntime._session import InferenceSession

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "RunOptions",
    "SessionOptions",
    "capi",
    "disable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "get_version_string",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_seed",
]

# The release whose interface this follows, since programs test for features by it.
__version__ = "1.32.0"


def get_version_string() -> str:
    return __version__


def get_available_providers() -> list[str]:
    return [PROVIDER]


def get_device() -> str:
    return "CPU"


def _without_effect(*_arguments: object, **_keywords: object) -> None:
    """Accepted, since omlite has no log, no telemetry and no other libraries to load."""


get_all_providers = get_available_providers
set_default_logger_severity = set_default_logger_verbosity = disable_telemetry_events = preload_dlls = _without_effect


def __getattr__(name: str) -> NoReturn:
    raise missing(name)
