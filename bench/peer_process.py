"""Does one step of one peer and exits, so that its spinning workers never overlap another engine's run."""

from __future__ import annotations

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from cases import LEAST_PEER_INT8_COSINE, Case
from peers import PEERS, Peer
from process import Failure

WARM_UP_RUNS = 3


def milliseconds(action: Callable[[], None]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e3


def check(peer: Peer, threads: int) -> None:
    peer.load(threads)
    peer.bind()
    for _ in range(2):  # a run that damaged its inputs would spoil the next one
        peer.run()
    if found := peer.case.fault_in(peer.outputs(), LEAST_PEER_INT8_COSINE):
        raise Failure(f"wrong {found}")


def measure(peer: Peer, threads: int, runs: int) -> dict[str, float]:
    load_ms = milliseconds(lambda: peer.load(threads))
    peer.bind()
    times = [milliseconds(peer.run) for _ in range(WARM_UP_RUNS + runs)][WARM_UP_RUNS:]
    return {"median_ms": statistics.median(times), "min_ms": min(times), "load_ms": load_ms}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["convert", "check", "time"])
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("case", type=Path)
    parser.add_argument("work", type=Path, help="holds the converted model between steps")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runs", type=int, default=10)
    args = parser.parse_args()
    try:
        peer = PEERS[args.peer](Case(args.case), args.work)
        if args.step == "convert":
            peer.convert()
        elif args.step == "check":
            check(peer, args.threads)
        else:
            print(json.dumps(measure(peer, args.threads, args.runs)))
    except Exception as error:  # each peer has its own exception types, and the report wants the reason alone
        raise SystemExit(str(error) or repr(error)) from None


if __name__ == "__main__":
    main()
