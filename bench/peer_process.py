"""Does one step of one peer and exits, so that its spinning workers never overlap another engine's run."""

from __future__ import annotations

import argparse
import copy
import json
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from cases import LEAST_PEER_INT8_COSINE, Case
from peers import PEERS, Peer
from process import Failure

WARM_UP_RUNS = 3


def milliseconds(action: Callable[[], None]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e3


def bound_to_each(loaded: Peer, cases: Sequence[Case]) -> list[Peer]:
    """Copies that share the loaded model."""
    peers = [copy.copy(loaded) for _ in cases]
    for peer, case in zip(peers, cases, strict=True):
        peer.case = case
        peer.bind()
    return peers


def check(loaded: Peer, cases: Sequence[Case], threads: int) -> None:
    loaded.load(threads)
    for peer in bound_to_each(loaded, cases):
        for _ in range(2):  # a run that damaged its inputs would spoil the next one
            peer.run()
        if found := peer.case.fault_in(peer.outputs(), LEAST_PEER_INT8_COSINE):
            raise Failure(f"wrong {found}")


def measure(loaded: Peer, cases: Sequence[Case], threads: int, runs: int) -> dict[str, float]:
    load_ms = milliseconds(lambda: loaded.load(threads))
    peers = bound_to_each(loaded, cases)
    times = [sum(milliseconds(peer.run) for peer in peers) for _ in range(WARM_UP_RUNS + runs)][WARM_UP_RUNS:]
    return {"median_ms": statistics.median(times), "min_ms": min(times), "load_ms": load_ms}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["convert", "check", "time"])
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("case", type=Path)
    parser.add_argument("work", type=Path, help="holds the converted model between steps")
    parser.add_argument("data_sets", type=int, nargs="+", help="a run takes each in turn")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runs", type=int, default=10)
    args = parser.parse_args()
    try:
        cases = [Case(args.case, number) for number in args.data_sets]
        peer = PEERS[args.peer](cases[0], args.work)
        if args.step == "convert":
            peer.convert()
        elif args.step == "check":
            check(peer, cases, args.threads)
        else:
            print(json.dumps(measure(peer, cases, args.threads, args.runs)))
    except Exception as error:  # each peer has its own exception types, and the report wants the reason alone
        raise SystemExit(str(error) or repr(error)) from None


if __name__ == "__main__":
    main()
