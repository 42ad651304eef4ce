"""The method of every comparison: convert, check the outputs, then time the engines in turns."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from engines import Engine
from process import Failure
from results import OURS, ModelResult

ROUND_MS = 500
LEAST_RUNS, MOST_RUNS = 10, 2000


@dataclass(frozen=True)
class Schedule:
    threads: Sequence[int]
    rounds: int
    runs: int | None  # in each round; by default ROUND_MS of them
    least_runs: int = LEAST_RUNS
    times_wrong: bool = False  # whether an engine with wrong outputs is timed, as well as reported


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def on_first_cpus(count: int) -> Iterator[None]:
    """Keeps every engine on the same CPUs, since those of a shared machine differ in speed."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@contextmanager
def noting_failure(result: ModelResult, engine: str, step: str) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        progress(f"{result.name}: {engine} failed to {step}: {failure}")
        result.failures[engine] = f"failed to {step}: {failure}"
        result.rounds.pop(engine, None)


@contextmanager
def noting_wrong_outputs(result: ModelResult, engine: str, place: str = "") -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        progress(f"{result.name}: {engine}: {place}{failure}")
        result.wrong.setdefault(engine, []).append(f"{place}{failure}")


def take_turns(result: ModelResult, engines: Mapping[str, Engine], schedule: Schedule) -> None:
    """Fills in `result`. An engine that fails a step takes no further part."""

    def remaining() -> list[tuple[str, Engine]]:
        return [(name, engine) for name, engine in engines.items() if name not in result.failures]

    progress(f"{result.name}: converting and checking")
    for name, engine in remaining():
        with noting_failure(result, name, "convert it"):
            engine.convert()
    for name, engine in remaining():
        dropping = noting_failure(result, name, "give the expected outputs")
        with noting_wrong_outputs(result, name) if schedule.times_wrong else dropping:
            for threads in schedule.threads:
                engine.check(threads)
    result.runs = schedule.runs or schedule.least_runs
    if OURS not in result.failures and not schedule.runs:
        with noting_failure(result, OURS, "run it"):
            once_ms = max(engines[OURS].time(schedule.threads[0], 3).min_ms, ROUND_MS / MOST_RUNS)
            result.runs = max(schedule.least_runs, round(ROUND_MS / once_ms))

    for threads in schedule.threads:
        progress(f"{result.name}: timing, threads {threads}, rounds {schedule.rounds}, runs {result.runs}")
        for number in range(schedule.rounds):
            # Every other round goes backwards, so that a drift in the machine's speed favours no engine.
            for name, engine in remaining()[:: -1 if number % 2 else 1]:
                with noting_failure(result, name, "run it"), on_first_cpus(threads):
                    timed = engine.time(threads, result.runs)
                    result.rounds.setdefault(name, {}).setdefault(threads, []).append(timed)
