"""What a comparison measures. These records are also the layout of compare.py's JSON file."""

from __future__ import annotations

from dataclasses import dataclass, field

OURS = "omlite"
FIXED = "fixed"  # omlite on a conversion for one size, where OURS has ranges
RANGES_PEER = "onnxruntime"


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
    wrong: dict[str, list[str]] = field(default_factory=dict)  # by engine; failed checks of one that is still timed


@dataclass
class RangedResult:
    whole: ModelResult  # converting it and checking the ends of its ranges; it has no rounds
    flags: list[str]
    sizes: list[ModelResult] = field(default_factory=list)
    mixed: ModelResult | None = None

    def parts(self) -> list[ModelResult]:
        return [self.whole, *self.sizes, *([self.mixed] if self.mixed else [])]


@dataclass
class Results:
    cpu: str
    peers: dict[str, str]  # name and version
    threads: list[int]
    rounds: int
    peak: Peak | None = None
    peak_failure: str | None = None
    models: list[ModelResult] = field(default_factory=list)
    ranged: list[RangedResult] = field(default_factory=list)

    def parts(self) -> list[ModelResult]:
        return [*self.models, *(part for network in self.ranged for part in network.parts())]
