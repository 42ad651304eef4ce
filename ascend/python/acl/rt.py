"""Devices, contexts, streams, events, memory and callbacks."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable
from typing import Any

from . import util
from ._library import Address, Function, Handle, Int, Out, Size, Unsigned, bind, refuse
from ._memory import allocating, freeing, refusal

set_device = bind("aclrtSetDevice", Int)
reset_device = bind("aclrtResetDevice", Int)
reset_device_force = bind("aclrtResetDeviceForce", Int)
get_device = bind("aclrtGetDevice", Out(Int))
get_device_count = bind("aclrtGetDeviceCount", Out(Unsigned))
get_run_mode = bind("aclrtGetRunMode", Out(Int))
synchronize_device = bind("aclrtSynchronizeDevice")
synchronize_device_with_timeout = bind("aclrtSynchronizeDeviceWithTimeout", Int)
device_can_access_peer = bind("aclrtDeviceCanAccessPeer", Out(Int), Int, Int)
device_enable_peer_access = bind("aclrtDeviceEnablePeerAccess", Int, Unsigned)
device_disable_peer_access = bind("aclrtDeviceDisablePeerAccess", Int)
set_op_execute_time_out = bind("aclrtSetOpExecuteTimeOut", Unsigned)
set_op_wait_timeout = bind("aclrtSetOpWaitTimeout", Unsigned)

create_context = bind("aclrtCreateContext", Out(Handle), Int)
destroy_context = bind("aclrtDestroyContext", Handle)
set_context = bind("aclrtSetCurrentContext", Handle)
get_context = bind("aclrtGetCurrentContext", Out(Handle))

create_stream = bind("aclrtCreateStream", Out(Handle))
create_stream_with_config = bind("aclrtCreateStreamWithConfig", Out(Handle), Unsigned, Unsigned)
destroy_stream = bind("aclrtDestroyStream", Handle)
destroy_stream_force = bind("aclrtDestroyStreamForce", Handle)
set_stream_failure_mode = bind("aclrtSetStreamFailureMode", Handle, ctypes.c_uint64)
stream_abort = bind("aclrtStreamAbort", Handle)
stream_query = bind("aclrtStreamQuery", Handle, Out(Int))
synchronize_stream = bind("aclrtSynchronizeStream", Handle)
synchronize_stream_with_timeout = bind("aclrtSynchronizeStreamWithTimeout", Handle, Int)
stream_wait_event = bind("aclrtStreamWaitEvent", Handle, Handle)

create_event = bind("aclrtCreateEvent", Out(Handle))
create_event_with_flag = bind("aclrtCreateEventWithFlag", Out(Handle), Unsigned)
create_event_ex_with_flag = bind("aclrtCreateEventExWithFlag", Out(Handle), Unsigned)
destroy_event = bind("aclrtDestroyEvent", Handle)
record_event = bind("aclrtRecordEvent", Handle, Handle)
reset_event = bind("aclrtResetEvent", Handle, Handle)
synchronize_event = bind("aclrtSynchronizeEvent", Handle)
synchronize_event_with_timeout = bind("aclrtSynchronizeEventWithTimeout", Handle, Int)
query_event = bind("aclrtQueryEvent", Handle, Out(Int))
query_event_status = bind("aclrtQueryEventStatus", Handle, Out(Int))
event_elapsed_time = bind("aclrtEventElapsedTime", Out(ctypes.c_float), Handle, Handle)

get_mem_info = bind("aclrtGetMemInfo", Int, Out(Size), Out(Size))
mem_flush = bind("aclrtMemFlush", Address, Size)
mem_invalidate = bind("aclrtMemInvalidate", Address, Size)
memset = bind("aclrtMemset", Address, Size, Int, Size)
memset_async = bind("aclrtMemsetAsync", Address, Size, Int, Size, Handle)
subscribe_report = bind("aclrtSubscribeReport", ctypes.c_uint64, Handle)
unsubscribe_report = bind("aclrtUnSubscribeReport", ctypes.c_uint64, Handle)

malloc = allocating(bind("aclrtMalloc", Out(Address), Size, Int))
malloc_align32 = allocating(bind("aclrtMallocAlign32", Out(Address), Size, Int))
malloc_cached = allocating(bind("aclrtMallocCached", Out(Address), Size, Int))
malloc_host = allocating(bind("aclrtMallocHost", Out(Address), Size), on_host=True)
free = freeing(bind("aclrtFree", Address))
free_host = freeing(bind("aclrtFreeHost", Address), on_host=True)


def _copying(function: Function) -> Function:
    def call(dst: int, dst_max: int, src: int, count: int, *rest: int) -> int:
        return int(
            refusal("dst", dst, min(count, dst_max), True)
            or refusal("src", src, count)
            or function(dst, dst_max, src, count, *rest)
        )

    return call


def _copying_rows(function: Function) -> Function:
    def call(dst: int, dst_pitch: int, src: int, src_pitch: int, width: int, height: int, *rest: int) -> int:
        def extent(pitch: int) -> int:
            return (int(height) - 1) * int(pitch) + int(width) if width and height else 0

        if min(dst_pitch, src_pitch, width, height) < 0:
            return refuse("a pitch or size is negative")
        return int(
            refusal("dst", dst, extent(dst_pitch), True)
            or refusal("src", src, extent(src_pitch))
            or function(dst, dst_pitch, src, src_pitch, width, height, *rest)
        )

    return call


memcpy = _copying(bind("aclrtMemcpy", Address, Size, Address, Size, Int))
memcpy_async = _copying(bind("aclrtMemcpyAsync", Address, Size, Address, Size, Int, Handle))
memcpy2d = _copying_rows(bind("aclrtMemcpy2d", Address, Size, Address, Size, Size, Size, Int))
memcpy2d_async = _copying_rows(bind("aclrtMemcpy2dAsync", Address, Size, Address, Size, Size, Size, Int, Handle))

_Callback = ctypes.CFUNCTYPE(None, Address)
_launch_callback = bind("aclrtLaunchCallback", ctypes.c_void_p, Address, Int, Handle)
_process_report = bind("aclrtProcessReport", Int)
_set_exception_callback = bind("aclrtSetExceptionInfoCallback", ctypes.c_void_p)
_numbers = itertools.count(1)
_due: dict[int, tuple[Callable[[Any], object], Any]] = {}
_exception_callbacks: list[Any] = []  # A stream may still be in an earlier one.
_live_exceptions: set[int] = set()


def _run_due(number: int) -> None:
    function, arguments = _due.pop(number)
    function(arguments)


_due_callback = _Callback(_run_due)


def launch_callback(function: Callable[[Any], object], arguments: Any, block_type: int, stream: int) -> int:
    """Has the subscribed thread call `function(arguments)` when the stream gets here."""
    number = next(_numbers)
    _due[number] = (function, arguments)
    code: int = _launch_callback(_due_callback, number, block_type, stream)
    if code != 0:
        del _due[number]
    return code


def process_report(timeout: int) -> int:
    util._end_if_stopped()
    return int(_process_report(timeout))


def set_exception_info_callback(function: Callable[[int], object] | None) -> int:
    if function is None:
        return int(_set_exception_callback(None))

    def call(info: int) -> None:
        _live_exceptions.add(info)
        try:
            function(info)
        finally:
            _live_exceptions.discard(info)

    _exception_callbacks.append(_Callback(call))
    return int(_set_exception_callback(_exception_callbacks[-1]))


def _exception_field(name: str) -> Function:
    get = bind(f"aclrtGet{name}FromExceptionInfo", Address, returns=Unsigned)
    return lambda info: get(info if info in _live_exceptions else 0)


get_task_id_from_exception_info = _exception_field("TaskId")
get_stream_id_from_exception_info = _exception_field("StreamId")
get_device_id_from_exception_info = _exception_field("DeviceId")
get_thread_id_from_exception_info = _exception_field("ThreadId")
get_error_code_from_exception_info = _exception_field("ErrorCode")
