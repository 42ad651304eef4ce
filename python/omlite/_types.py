"""The plain types of the interface. The native module makes instances of them."""

from __future__ import annotations

import enum
import os
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Path: TypeAlias = str | os.PathLike[str]


class Code(enum.IntEnum):
    """The kind of a failure, numbered as in C and C++."""

    IO = 1
    INVALID_ARGUMENT = 2
    INVALID_MODEL = 3
    UNSUPPORTED = 4
    UNKNOWN_SHAPE = 5
    DAMAGED_FILE = 6
    NEWER_FORMAT = 7
    ARENA_TOO_SMALL = 8
    OUT_OF_MEMORY = 9
    OUT_OF_RANGE = 10
    ILLEGAL_PROGRAM = 11
    LIMIT_EXCEEDED = 12
    INTERNAL = 13
    CANCELLED = 14
    DEADLINE_EXCEEDED = 15


class Error(RuntimeError):
    """A failure of the converter or the runtime. Where the message names a flag, compile() has it as a keyword."""

    __module__ = "omlite"

    def __init__(self, message: str, code: int = Code.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = Code(code)


class TensorInfo(NamedTuple):
    """An input, output or state. An axis is open where `least_shape` is below `shape`."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    least_shape: tuple[int, ...]
    sized_by_data: bool
