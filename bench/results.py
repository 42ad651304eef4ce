"""What a comparison measures. These records are also the layout of compare.py's JSON file."""

from __future__ import annotations

from dataclasses import dataclass, field

OURS = "omlite"


@dataclass(frozen=True)
class Round:
    median_ms: float
    min_ms: float
    load_ms: float


@dataclass(frozen=True)
class Plan:
    arena_bytes: int
    arena_lower_bound_bytes: int
    weight_bytes: int
    macs: int
    ai_core_macs: int


@dataclass(frozen=True)
class Peak:
    target: str
    fma_peak_gflops: float
    matmul_1024_gflops: float


@dataclass
class ModelResult:
    name: str
    onnx_weight_bytes: int = 0
    plan: Plan | None = None
    runs: int = 0  # in each round
    rounds: dict[str, dict[int, list[Round]]] = field(default_factory=dict)  # by engine, then thread count
    failures: dict[str, str] = field(default_factory=dict)  # by engine; such an engine has no rounds


@dataclass
class Results:
    cpu: str
    peers: dict[str, str]  # name and version
    threads: list[int]
    rounds: int
    peak: Peak | None = None
    peak_failure: str | None = None
    models: list[ModelResult] = field(default_factory=list)
