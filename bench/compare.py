#!/usr/bin/env python3
"""Checks and times omlite beside other engines on a folder of cases, and prints Markdown tables.

If the folder has MiniLM, ResNet-50 or Piper, each is also converted once with shape ranges and timed at three sizes.

An engine that cannot convert a model, or gets it wrong, is reported and not timed. With ranges, one that gets it
wrong is reported and timed. The exit status is 1 if that engine is omlite.
"""

from __future__ import annotations

import argparse
import json
import platform
import re
import shlex
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import ranges
import report
from cases import Case, find_cases
from engines import Engine, Omlite, PeerProcess, measure_peak
from peers import PEERS
from process import Failure
from results import FIXED, OURS, RANGES_PEER, ModelResult, Results
from rounds import LEAST_RUNS, ROUND_MS, Schedule, noting_failure, take_turns


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"^model name\s*: (.+)$", info.read_text(), re.MULTILINE) if info.exists() else None
    return found[1] if found else platform.machine()


def compare(case: Case, scratch: Path, args: argparse.Namespace, schedule: Schedule) -> ModelResult:
    result = ModelResult(case.name, case.weight_bytes())
    ours = Omlite(args.bin, case, scratch / OURS)
    engines: dict[str, Engine] = {
        OURS: ours,
        **{name: PeerProcess(name, [case], scratch / name) for name in args.peers},
    }
    for name in engines:
        (scratch / name).mkdir()
    take_turns(result, engines, schedule)
    if OURS not in result.failures:
        with noting_failure(result, OURS, "inspect it"):
            result.plan = ours.plan()
    return result


def ranged_networks(args: argparse.Namespace) -> list[ranges.Network]:
    """A folder of other cases has none of them, which is an error only if they were asked for."""
    wanted = [network for network in ranges.NETWORKS if args.ranges is not False and args.only.search(network.name)]
    missing = [network for network in wanted if not (args.models / network.file).exists()]
    if missing and args.ranges:
        names = " ".join(network.name for network in missing)
        sys.exit(f"{args.models} lacks networks; run bench/export.py --output {shlex.quote(str(args.models))} {names}")
    return [network for network in wanted if network not in missing]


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
    add("--ranges", action=argparse.BooleanOptionalAction, help="time only shape ranges, or leave them out")
    add("--statistic", choices=report.STATISTICS, default="median", help="min is steadier on a busy machine")
    add("--json", type=Path, metavar="FILE", help="also write every round's figures to this file")
    return parser


def main() -> int:
    args = options().parse_args()
    args.bin = args.bin.resolve()
    cases = [case for case in find_cases(args.models) if args.only.search(case.name) and not args.ranges]
    networks = ranged_networks(args)
    if not cases and not networks:
        sys.exit(f"no matching cases in {args.models}; bench/export.py writes them")
    if incomplete := [case.name for case in cases if not case.expected()]:
        sys.exit(f"no test_data_set_0/output_0.pb in {', '.join(incomplete)}")
    programs = ["atc-lite", "omlite", *(["omlite-mixed"] if any(network.mixed for network in networks) else [])]
    if missing := [name for name in programs if not (args.bin / name).exists()]:
        sys.exit(f"no {' or '.join(missing)} in {args.bin}; build first, or give --bin")
    if args.json and not args.json.parent.is_dir():
        sys.exit(f"cannot write {args.json}: no such folder")

    peers = args.peers if cases else [RANGES_PEER]
    results = Results(cpu_name(), {name: PEERS[name].version() for name in peers}, args.threads, args.rounds)
    schedule = Schedule(args.threads, args.rounds, args.runs)
    try:
        results.peak = measure_peak(args.bin) if cases else None
    except Failure as failure:
        results.peak_failure = str(failure)
    for case in cases:
        with tempfile.TemporaryDirectory(prefix="omlite-bench-") as scratch:
            results.models.append(compare(case, Path(scratch), args, schedule))
    for network in networks:
        with tempfile.TemporaryDirectory(prefix="omlite-bench-") as scratch:
            results.ranged.append(ranges.compare(network, args.models, args.bin, Path(scratch), schedule))
    print(report.markdown(results, args.statistic))
    if args.json:
        args.json.write_text(json.dumps(asdict(results), indent=2) + "\n")
    return int(any({OURS, FIXED} & {*part.failures, *part.wrong} for part in results.parts()))


if __name__ == "__main__":
    sys.exit(main())
