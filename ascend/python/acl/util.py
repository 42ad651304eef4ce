"""Between Python's objects and addresses, and threads for callbacks. Only the NumPy calls need NumPy."""

from __future__ import annotations

import ctypes
import math
import operator
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from . import _memory
from ._library import refuse

# NumPy's own numbers for its types.
_NUMPY_TYPES = dict(enumerate("?bBhHiIlLqQfd")) | {14: "F", 15: "D", 23: "e"}
_STOP_SECONDS = 5

_threads: dict[int, threading.Thread] = {}
_stopped = "acl_is_stopped"


def _check(address: int, size: int) -> None:
    if reason := _memory.fault(address, size):
        raise ValueError(reason)


def bytes_to_ptr(data: bytes) -> int:
    if not isinstance(data, bytes):
        raise TypeError(f"bytes_to_ptr takes bytes, not {type(data).__name__}")
    address = ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0
    _memory.lend(data, address, len(data))
    return address


def ptr_to_bytes(address: int, size: int) -> bytes:
    """A copy. It raises ValueError for a wrong address."""
    _check(address, size)
    return bytes((ctypes.c_char * operator.index(size)).from_address(operator.index(address))) if size else b""


def numpy_to_ptr(array: Any) -> int:
    """An array that is not contiguous in C's order gives the address of a copy that is."""
    if not array.flags.c_contiguous:
        warnings.warn("the array is not contiguous, so what is written to this address will not reach it", stacklevel=2)
        array = array.copy()
    owner = array
    while getattr(owner, "base", None) is not None:
        owner = owner.base
    if isinstance(owner, bytes):
        bytes_to_ptr(owner)
    elif hasattr(owner, "flags") and owner.flags.owndata:
        _memory.lend(owner, owner.ctypes.data, owner.nbytes)
    return int(array.ctypes.data)


def numpy_contiguous_to_ptr(array: Any) -> tuple[int, Any]:
    contiguous = array if array.flags.c_contiguous else array.copy()
    return numpy_to_ptr(contiguous), contiguous


def ptr_to_numpy(address: int, shape: Sequence[int], type_number: int) -> Any:
    """A view of memory from acl.rt or acl.util, and a copy of any other. It raises ValueError for a wrong address."""
    import numpy as np

    if type_number not in _NUMPY_TYPES:
        raise ValueError(f"{type_number} is not NumPy's number for a type; float32 is 11, and uint8 is 2")
    dtype = np.dtype(_NUMPY_TYPES[type_number])
    size = math.prod(operator.index(length) for length in shape) * dtype.itemsize
    _check(address, size)
    memory: Any = (ctypes.c_char * size).from_address(operator.index(address))
    memory.span = _memory.span_at(address)
    array = np.frombuffer(memory, dtype).reshape(shape)
    if memory.span is None:
        return array.copy()
    memory.span.is_viewed = True
    return array


def start_thread(function: Callable[[Any], object], arguments: Any) -> tuple[int, int]:
    """Runs `function(arguments)`. The id is for acl.rt.subscribe_report."""
    thread = threading.Thread(target=function, args=(arguments,), daemon=True)
    thread.start()
    _threads[thread.ident or 0] = thread
    return thread.ident or 0, 0


def stop_thread(thread_id: int) -> int:
    """The thread ends by itself, or in its next call of acl.rt.process_report."""
    thread = _threads.pop(thread_id, None)
    if thread is None:
        return refuse(f"stop_thread: {thread_id} is not from start_thread, or has been stopped")
    setattr(thread, _stopped, True)
    if thread is not threading.current_thread():
        thread.join(_STOP_SECONDS)
    return 0


def _end_if_stopped() -> None:
    if getattr(threading.current_thread(), _stopped, False):
        raise SystemExit
