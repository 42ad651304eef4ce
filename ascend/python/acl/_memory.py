"""What is known of the addresses that a program holds, so that a wrong one does not crash the interpreter.

The library checks its own blocks, but must trust any other address. Those are checked here: exactly if they came from
acl.util, and otherwise against the process's memory map.
"""

from __future__ import annotations

import bisect
import collections
import operator
import threading
from pathlib import Path
from typing import Any

from ._library import Function, refuse

_GRANULE = 32  # A block's size counts as a multiple of this.
_MOST_LENT = 64
_MOST_LENT_BYTES = 128 << 20


class Span:
    """A block of the library's, or the bytes of a Python object. An array from ptr_to_numpy keeps it alive."""

    def __init__(self, start: int, size: int, owner: Any = None, is_host_block: bool = False) -> None:
        self.start = start
        self.size = size
        self.owner = owner
        self.is_host_block = is_host_block
        self.is_viewed = False
        self.release: Function | None = None

    def __del__(self) -> None:
        if self.release is not None:
            self.release(self.start)


_lock = threading.RLock()
_spans: dict[int, Span] = {}
_starts: list[int] = []
# Programs write bytes_to_ptr(array.tobytes()), whose object would be gone before the copy. The latest are kept.
_lent: collections.OrderedDict[int, Span] = collections.OrderedDict()
_freed_but_viewed: set[int] = set()


def _add(span: Span) -> None:
    with _lock:
        if span.start not in _spans:
            bisect.insort(_starts, span.start)
        _spans[span.start] = span


def _remove(start: int) -> None:
    with _lock:
        if _spans.pop(start, None) is not None:
            del _starts[bisect.bisect_left(_starts, start)]


def span_at(address: int) -> Span | None:
    with _lock:
        index = bisect.bisect_right(_starts, address)
        span = _spans[_starts[index - 1]] if index > 0 else None
    return span if span is not None and address < span.start + span.size else None


def lend(owner: Any, start: int, size: int) -> None:
    """`owner` alone has these bytes."""
    with _lock:
        _lent[start] = Span(start, size, owner)
        _lent.move_to_end(start)
        _add(_lent[start])
        total = sum(span.size for span in _lent.values())
        while len(_lent) > _MOST_LENT or (total > _MOST_LENT_BYTES and len(_lent) > 2):
            _, oldest = _lent.popitem(last=False)
            total -= oldest.size
            _remove(oldest.start)


def _is_mapped(address: int, end: int, writes: bool) -> bool:
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        ends, rights, _ = line.split(b" ", 2)
        low, high = (int(number, 16) for number in ends.split(b"-"))
        if low <= address < high and rights.startswith(b"rw" if writes else b"r"):
            address = high
            if address >= end:
                return True
    return False


def fault(address: Any, size: Any, writes: bool = False) -> str | None:
    """Why these bytes cannot be used, or None."""
    address, size = operator.index(address or 0), operator.index(size or 0)
    if size <= 0:
        return None if size == 0 else f"the size is {size}"
    span = span_at(address)
    if span is None:
        if _is_mapped(address, address + size, writes):
            return None
        return f"{size} bytes at {address:#x} are not memory that can be {'written' if writes else 'read'}"
    room = span.size if span.owner is not None else -(-span.size // _GRANULE) * _GRANULE
    if address + size <= span.start + room:
        return None
    return f"{size} bytes at offset {address - span.start} go past the end of a buffer of {span.size}"


def refusal(name: str, address: Any, size: Any, writes: bool = False) -> int:
    """0, or the code for bytes that the parameter `name` cannot use."""
    reason = fault(address, size, writes)
    return 0 if reason is None else refuse(f"{name}: {reason}")


def reading(function: Function, results: int = 0) -> Function:
    """For a function whose first arguments are an address and a size, and which gives `results` before its code."""

    def call(address: int, size: int, *rest: Any) -> Any:
        code = refusal("the data", address, size)
        if code == 0:
            return function(address, size, *rest)
        return (*[0] * results, code) if results else code

    return call


def allocating(function: Function, on_host: bool = False) -> Function:
    def call(size: int, *rest: Any) -> tuple[int, int]:
        address, code = function(size, *rest)
        if code == 0:
            _add(Span(address, operator.index(size), is_host_block=on_host))
        return address, code

    return call


def freeing(function: Function, on_host: bool = False) -> Function:
    """A block that arrays still view is freed when the last of them goes."""

    def release(address: int) -> None:
        _freed_but_viewed.discard(address)
        function(address)

    def call(address: int) -> int:
        with _lock:
            if address in _freed_but_viewed:
                return refuse(f"{address:#x} has been freed already")
            span = _spans.get(address)
            if span is not None and span.is_viewed and span.owner is None and span.is_host_block == on_host:
                _freed_but_viewed.add(address)
                span.release = release
                code = 0
            else:
                code = function(address)
            if code == 0:
                _remove(address)
            return code

    return call
