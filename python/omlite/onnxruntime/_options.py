"""onnxruntime's options. Most only tune its own workings, and so have no effect."""

from __future__ import annotations

import enum
import os
from dataclasses import dataclass, field
from typing import NoReturn

from omlite._native import Cancellation
from omlite._types import Code, Path
from omlite.onnxruntime._errors import missing
from omlite.onnxruntime.capi import onnxruntime_pybind11_state as kinds

PROVIDER = "CPUExecutionProvider"
MOST_THREADS = 256

seed: int | None = None


def set_seed(value: int) -> None:
    """Seeds the random operators of the sessions that are made from now on."""
    global seed
    seed = value


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True, kw_only=True)
class SessionOptions:
    """`intra_op_num_threads` is the number of threads, where 0 is one for each CPU that the process may use.

    `cache_folder` is omlite's own: converted models are kept there. Its default is $OMLITE_CACHE_FOLDER.
    """

    intra_op_num_threads: int = 0
    cache_folder: Path | None = field(default_factory=lambda: os.environ.get("OMLITE_CACHE_FOLDER"))
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""
    _entries: dict[str, str] = field(default_factory=dict)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return self._entries[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """Accepted: sizes are taken from the arrays."""

    add_free_dimension_override_by_denotation = add_free_dimension_override_by_name

    def __getattr__(self, name: str) -> NoReturn:
        raise missing(f"SessionOptions.{name}")


def check_supported(options: SessionOptions) -> None:
    """Refuses the options that promise a file, which a program would look for later."""
    remedies = {"enable_profiling": "use omlite.profile()", "optimized_model_filepath": "set cache_folder instead"}
    for name, remedy in remedies.items():
        if getattr(options, name):
            raise kinds.NotImplemented(f"omlite.onnxruntime has no SessionOptions.{name}; {remedy}", Code.UNSUPPORTED)


def thread_count(options: SessionOptions) -> int:
    asked = options.intra_op_num_threads
    return min(asked if asked > 0 else len(os.sched_getaffinity(0)), MOST_THREADS)


@dataclass(slots=True, kw_only=True)
class RunOptions:
    """Setting `terminate`, from any thread, ends the runs that were given these options."""

    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    only_execute_path_to_fetches: bool = False
    cancellation: Cancellation = field(default_factory=Cancellation)
    _entries: dict[str, str] = field(default_factory=dict)

    @property
    def terminate(self) -> bool:
        return self.cancellation.cancelled

    @terminate.setter
    def terminate(self, value: bool) -> None:
        self.cancellation.cancelled = bool(value)

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return self._entries[key]

    def __getattr__(self, name: str) -> NoReturn:
        raise missing(f"RunOptions.{name}")
