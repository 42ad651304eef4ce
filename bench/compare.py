#!/usr/bin/env python3
"""Checks and times omlite beside other engines on a folder of cases, and prints Markdown tables.

An engine that cannot convert a model, or gets it wrong, is reported and not timed. The exit status is 1 if
that engine is omlite.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import report
from cases import Case, find_cases
from engines import Engine, Omlite, PeerProcess, measure_peak
from peers import PEERS
from process import Failure
from results import OURS, ModelResult, Results

ROUND_MS = 500
LEAST_RUNS, MOST_RUNS = 10, 2000


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"^model name\s*: (.+)$", info.read_text(), re.MULTILINE) if info.exists() else None
    return found[1] if found else platform.machine()


@contextmanager
def on_first_cpus(count: int) -> Iterator[None]:
    """Keeps every engine on the same CPUs, since those of a shared machine differ in speed."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def compare(case: Case, scratch: Path, args: argparse.Namespace) -> ModelResult:
    result = ModelResult(case.name, case.weight_bytes(), runs=args.runs or LEAST_RUNS)
    ours = Omlite(args.bin, case, scratch / OURS)
    engines: dict[str, Engine] = {OURS: ours, **{name: PeerProcess(name, case, scratch / name) for name in args.peers}}

    @contextmanager
    def dropped_on_failure(name: str, step: str) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            progress(f"{case.name}: {name} failed to {step}: {failure}")
            result.failures[name] = f"failed to {step}: {failure}"
            result.rounds.pop(name, None)
            del engines[name]

    progress(f"{case.name}: converting and checking")
    for name, engine in list(engines.items()):
        (scratch / name).mkdir()
        with dropped_on_failure(name, "convert it"):
            engine.convert()
    for name, engine in list(engines.items()):
        with dropped_on_failure(name, "give the expected outputs"):
            for threads in args.threads:
                engine.check(threads)
    if OURS in engines:
        with dropped_on_failure(OURS, "inspect and time it"):
            result.plan = ours.plan()
            if not args.runs:
                once_ms = max(ours.time(args.threads[0], 3).min_ms, ROUND_MS / MOST_RUNS)
                result.runs = max(LEAST_RUNS, round(ROUND_MS / once_ms))

    for threads in args.threads:
        progress(f"{case.name}: timing, threads {threads}, rounds {args.rounds}, runs {result.runs}")
        for number in range(args.rounds):
            # Every other round goes backwards, so that a drift in the machine's speed favours no engine.
            for name, engine in list(engines.items())[:: -1 if number % 2 else 1]:
                with dropped_on_failure(name, "run it"), on_first_cpus(threads):
                    timed = engine.time(threads, result.runs)
                    result.rounds.setdefault(name, {}).setdefault(threads, []).append(timed)
    return result


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def thread_counts(text: str) -> list[int]:
    return list(dict.fromkeys(map(positive, text.split(","))))


def peer_names(text: str) -> list[str]:
    names = list(dict.fromkeys(text.split(",")))
    for name in names:
        if name not in PEERS:
            raise argparse.ArgumentTypeError(f"no peer named {name!r}; choose from {', '.join(PEERS)}")
        if not PEERS[name].installed():
            raise argparse.ArgumentTypeError(f"{name} is not installed; see bench/requirements*.txt")
    return names


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from None


def options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    installed = ",".join(name for name, peer in PEERS.items() if peer.installed()) or "onnxruntime"
    add("--bin", type=Path, default=Path("build/bin"), metavar="DIR", help="omlite's programs (default: %(default)s)")
    add("--models", type=Path, required=True, metavar="DIR", help="a folder of cases, as export.py writes it")
    add("--threads", type=thread_counts, default="1,2", metavar="N,N", help="thread counts (default: %(default)s)")
    add("--rounds", type=positive, default=5, metavar="N", help="turns that each engine gets (default: %(default)s)")
    add("--runs", type=positive, metavar="N", help=f"runs in a round (default: {ROUND_MS} ms, {LEAST_RUNS} at least)")
    add("--only", type=pattern, default="", metavar="REGEX", help="selects cases by name")
    add("--peers", type=peer_names, default=installed, help=f"any of {','.join(PEERS)} (default: those installed)")
    add("--statistic", choices=report.STATISTICS, default="median", help="min is steadier on a busy machine")
    add("--json", type=Path, metavar="FILE", help="also write every round's figures to this file")
    return parser


def main() -> int:
    args = options().parse_args()
    args.bin = args.bin.resolve()
    cases = [case for case in find_cases(args.models) if args.only.search(case.name)]
    if not cases:
        sys.exit(f"no matching cases in {args.models}; bench/export.py writes them")
    if incomplete := [case.name for case in cases if not case.expected()]:
        sys.exit(f"no test_data_set_0/output_0.pb in {', '.join(incomplete)}")
    if missing := [name for name in ("atc-lite", "omlite") if not (args.bin / name).exists()]:
        sys.exit(f"no {' or '.join(missing)} in {args.bin}; build first, or give --bin")
    if args.json and not args.json.parent.is_dir():
        sys.exit(f"cannot write {args.json}: no such folder")

    results = Results(cpu_name(), {name: PEERS[name].version() for name in args.peers}, args.threads, args.rounds)
    try:
        results.peak = measure_peak(args.bin)
    except Failure as failure:
        results.peak_failure = str(failure)
    for case in cases:
        with tempfile.TemporaryDirectory(prefix="omlite-bench-") as scratch:
            results.models.append(compare(case, Path(scratch), args))
    print(report.markdown(results, args.statistic))
    if args.json:
        args.json.write_text(json.dumps(asdict(results), indent=2) + "\n")
    return int(any(OURS in model.failures for model in results.models))


if __name__ == "__main__":
    sys.exit(main())
