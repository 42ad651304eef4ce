"""Calls into libascendcl as pyACL makes them: integers in, and what C returns through pointers first in a tuple."""

from __future__ import annotations

import ctypes
import operator
import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

INVALID_PARAM = 100000

Address = ctypes.c_size_t
Handle = ctypes.c_size_t
Size = ctypes.c_size_t
Int = ctypes.c_int32
Unsigned = ctypes.c_uint32
Text = ctypes.c_char_p

Function = Callable[..., Any]

library = ctypes.CDLL("libascendcl.so")
_refusals = threading.local()


class Out:
    """A parameter through which the C function gives a result."""

    def __init__(self, kind: Any) -> None:
        self.kind = kind


class Counted:
    """A list, which the C function takes as its length and an array."""

    def __init__(self, kind: Any) -> None:
        self.kind = kind


def to_c(kind: Any, value: Any) -> Any:
    """None is null. A value of another Python type raises TypeError."""
    if kind is ctypes.c_void_p:
        return value
    if kind is Text:
        return Text(None if value is None else os.fsencode(value))
    if kind in (ctypes.c_float, ctypes.c_double):
        return kind(value)
    return kind(0 if value is None else operator.index(value))


def array_of(kind: Any, values: Iterable[Any]) -> Any:
    items = [to_c(kind, value) for value in values]
    return (kind * len(items))(*items)


def _to_python(value: Any) -> Any:
    if isinstance(value, bytes):
        return os.fsdecode(value)
    return value.to_dict() if isinstance(value, ctypes.Structure) else value


def bind(name: str, *kinds: Any, returns: Any = Int) -> Function:
    """A Python function for the C function `name`. A c_void_p among `kinds` takes a ctypes object as it is."""
    function = library[name]
    function.restype = returns
    wanted = sum(not isinstance(kind, Out) for kind in kinds)

    def call(*given: Any) -> Any:
        if len(given) != wanted:
            raise TypeError(f"the call of {name} takes {wanted} arguments, not {len(given)}")
        values = iter(given)
        arguments: list[Any] = []
        results = []
        for kind in kinds:
            if isinstance(kind, Out):
                results.append(kind.kind())
                arguments.append(ctypes.byref(results[-1]))
            elif isinstance(kind, Counted):
                items = array_of(kind.kind, next(values))
                arguments += [Int(len(items)), items]
            else:
                arguments.append(to_c(kind, next(values)))
        result = _to_python(function(*arguments))
        if not results:
            return result
        return (*(_to_python(getattr(item, "value", item)) for item in results), result)

    call.__doc__ = f"As {name} in the C headers."
    return call


_library_reason = bind("aclGetRecentErrMsg", returns=Text)


def refuse(reason: str) -> int:
    """For a call that must not reach the library. Returns its code."""
    _library_reason()
    _refusals.reason = reason
    return INVALID_PARAM


def recent_reason() -> str | None:
    own: str | None = vars(_refusals).pop("reason", None)
    reason: str | None = _library_reason()
    return reason or own
