"""Drives omlite and the peers alike: convert a case, check the outputs, time a round. Each step is a process."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    flags: Sequence[str] = ()  # for each conversion

    def convert(self) -> None:
        """Fixes the model's open dimensions at the case's sizes."""
        unfixed = [given for given in self.case.inputs() if not given.fixed]
        shapes = ";".join(f"{given.name}:{','.join(map(str, given.value.shape))}" for given in unfixed)
        flags = [f"--input_shape={shapes}"] if shapes else []
        flags += [f"--input_value={given.name}={given.value}" for given in self.case.inputs() if given.is_setting]
        self.convert_from(self.case.model, flags)

    def convert_from(self, model: Path, flags: Sequence[str]) -> None:
        call([self.binaries / "atc-lite", model, f"--output={self.work / 'model'}", *flags, *self.flags])

    def check(self, threads: int) -> None:
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            call([*self._command("run", threads), "--output", folder, "--format", "pb"])
            if found := self.case.fault_in(read_outputs(Path(folder))):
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
    cases: Sequence[Case]  # data sets of one model; a run takes each in turn
    work: Path

    def convert(self) -> None:
        call(self._command("convert"))

    def check(self, threads: int) -> None:
        call([*self._command("check"), "--threads", threads])

    def time(self, threads: int, runs: int) -> Round:
        return _round([*self._command("time"), "--threads", threads, "--runs", runs])

    def _command(self, step: str) -> list[object]:
        script = Path(__file__).with_name("peer_process.py")
        data_sets = [case.data_set for case in self.cases]
        return [sys.executable, script, step, self.peer, self.cases[0].folder, self.work, *data_sets]


@dataclass(frozen=True)
class RangedOmlite:
    """A model that `converted` has converted with ranges. A run takes each of the cases in turn, in one session."""

    converted: Omlite
    cases: Sequence[Case]

    def convert(self) -> None:
        """All sizes share one file."""

    def check(self, threads: int) -> None:
        for case in self.cases:
            replace(self.converted, case=case).check(threads)

    def time(self, threads: int, runs: int) -> Round:
        if len(self.cases) == 1:
            return replace(self.converted, case=self.cases[0]).time(threads, runs)
        files = [file for case in self.cases for file in case.input_files()]
        return _round(
            [self.converted.binaries / "omlite-mixed", self.converted.work / "model.om", threads, runs, *files]
        )
