"""Drives omlite and the peers alike: convert a case, check the outputs, time a round. Each step is a process."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from cases import Case, read_outputs
from process import Failure, call
from results import Peak, Plan, Round


class Engine(Protocol):
    """One engine with one case. Every method raises Failure."""

    def convert(self) -> None: ...

    def check(self, threads: int) -> None: ...

    def time(self, threads: int, runs: int) -> Round: ...


def _ask(command: list[object], *keys: str) -> list[Any]:
    """Runs a command that prints a JSON object and returns the values of `keys`."""
    printed = call(command).stdout
    try:
        answer = json.loads(printed)
        return [answer[key] for key in keys]
    except (ValueError, KeyError, TypeError):
        raise Failure(f"expected JSON with {', '.join(keys)}, got {printed[:100]!r}") from None


def _round(command: list[object]) -> Round:
    return Round(*_ask(command, "median_ms", "min_ms", "load_ms"))


def measure_peak(binaries: Path) -> Peak:
    return Peak(*_ask([binaries / "omlite-peak"], "target", "fma_peak_gflops", "matmul_1024_gflops"))


@dataclass(frozen=True)
class Omlite:
    binaries: Path
    case: Case
    work: Path

    def convert(self) -> None:
        unfixed = [given for given in self.case.inputs() if not given.fixed]
        shapes = ";".join(f"{given.name}:{','.join(map(str, given.value.shape))}" for given in unfixed)
        flags = [f"--input_shape={shapes}"] if shapes else []
        flags += [f"--input_value={given.name}={given.value}" for given in self.case.inputs() if given.is_setting]
        call([self.binaries / "atc-lite", self.case.model, f"--output={self.work / 'model'}", *flags])

    def check(self, threads: int) -> None:
        folder = self.work / f"outputs-{threads}"
        folder.mkdir()
        call([*self._command("run", threads), "--output", folder, "--format", "pb"])
        if found := self.case.fault_in(read_outputs(folder)):
            raise Failure(f"wrong {found}")

    def time(self, threads: int, runs: int) -> Round:
        return _round([*self._command("bench", threads), "--runs", runs, "--json"])

    def plan(self) -> Plan:
        command: list[object] = [self.binaries / "omlite", "inspect", self.work / "model.om", "--json"]
        keys = ("arena_bytes", "arena_lower_bound_bytes", "weight_bytes", "macs", "tasks")
        arena, lower_bound, weights, macs, tasks = _ask(command, *keys)
        ai_core_macs = sum(task["macs"] for task in tasks if task["engine"] == "ai_core")
        return Plan(arena, lower_bound, weights, macs, ai_core_macs)

    def _command(self, verb: str, threads: int) -> list[object]:
        fed = zip(self.case.inputs(), self.case.input_files(), strict=True)
        inputs = [word for given, file in fed if not given.is_setting for word in ("--input", file)]
        return [self.binaries / "omlite", verb, self.work / "model.om", *inputs, "--threads", threads]


@dataclass(frozen=True)
class PeerProcess:
    peer: str
    case: Case
    work: Path

    def convert(self) -> None:
        call(self._command("convert"))

    def check(self, threads: int) -> None:
        call([*self._command("check"), "--threads", threads])

    def time(self, threads: int, runs: int) -> Round:
        return _round([*self._command("time"), "--threads", threads, "--runs", runs])

    def _command(self, step: str) -> list[object]:
        script = Path(__file__).with_name("peer_process.py")
        return [sys.executable, script, step, self.peer, self.case.folder, self.work]
