#!/usr/bin/env python3
"""Times SmolLM2-135M on a prompt and on the steps after it, beside onnxruntime and, if it is installed, llama.cpp."""

from __future__ import annotations

import argparse
import ctypes
import importlib.util
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

from decoders import Decoder, LlamaCppDecoder, OmliteDecoder, OnnxRuntimeDecoder
from language_model import REPOSITORY, gguf_file, onnx_file
from rounds import on_first_cpus, progress

PROMPT, STEPS = 128, 32
TEXT = Path("/usr/share/common-licenses/GPL-3")
REFERENCE = "onnxruntime fp32"
# The peers' threads spin for a while after a run.
PAUSE_SECONDS = 0.3


def memory_rate(threads: int) -> float:
    """Bytes a second, with each thread searching its part of an array that no cache holds."""
    memchr = ctypes.CDLL(None).memchr
    memchr.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t]
    parts = np.ones((threads, (512 << 20) // threads), np.uint8)
    with ThreadPoolExecutor(threads) as pool:
        seconds = []
        for _ in range(8):
            start = time.perf_counter()
            list(pool.map(lambda part: memchr(part.ctypes.data, 0, part.size), parts))
            seconds.append(time.perf_counter() - start)
    return parts.size / min(seconds)


def engines(models: Path, threads: int) -> dict[str, Decoder]:
    fp32, int4 = onnx_file(models, "fp32"), onnx_file(models, "int4")
    found: dict[str, Decoder] = {
        REFERENCE: OnnxRuntimeDecoder(fp32, threads),
        "omlite fp32": OmliteDecoder(fp32, threads),
        "omlite w8": OmliteDecoder(fp32, threads, "w8"),
        "omlite w4": OmliteDecoder(fp32, threads, "w4"),
        "onnxruntime int4": OnnxRuntimeDecoder(int4, threads),
        "omlite int4": OmliteDecoder(int4, threads),
    }
    if importlib.util.find_spec("llama_cpp") is None:
        progress("llama-cpp-python is not installed; going on without")
        return found
    return found | {f"llama.cpp {kind}": LlamaCppDecoder(gguf_file(models, kind), threads) for kind in ("Q8_0", "Q4_0")}


def trial(decoder: Decoder, tokens: list[int]) -> tuple[float, float, list[int]]:
    """Milliseconds for the prompt and for a step, and the token that each step finds likeliest."""
    time.sleep(PAUSE_SECONDS)
    decoder.reset()
    start = time.perf_counter()
    decoder.feed(tokens[:PROMPT])
    middle = time.perf_counter()
    logits = [decoder.feed([token]) for token in tokens[PROMPT:]]
    step = (time.perf_counter() - middle) / STEPS
    return 1e3 * (middle - start), 1e3 * step, [int(row.argmax()) for row in logits]


def print_table(models: Path, threads: int, rounds: int, tokens: list[int]) -> None:
    decoders = engines(models, threads)
    rate = memory_rate(threads)
    trials = [{name: trial(decoder, tokens) for name, decoder in decoders.items()} for _ in range(rounds)]
    print(f"\n## Decoding, {threads} thread{'s' * (threads > 1)}\n\nMemory is read at {rate / 1e9:.1f} GB/s.\n")
    print("| Engine | weights MB | prompt ms | step ms | of memory rate | same token as fp32 |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, decoder in decoders.items():
        prompt, step = np.median([one[name][:2] for one in trials], axis=0)
        same = np.equal(trials[0][name][2], trials[0][REFERENCE][2]).mean()
        share = decoder.weight_bytes / (step / 1e3) / rate
        print(f"| {name} | {decoder.weight_bytes / 1e6:.0f} | {prompt:.0f} | {step:.1f} | {share:.0%} | {same:.0%} |")
        if same < 0.5:
            raise SystemExit(f"{name} does not compute this model; delete {models} and run again")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, required=True, metavar="DIR", help="where the exports are kept")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    tokens = AutoTokenizer.from_pretrained(REPOSITORY)(" ".join(TEXT.read_text().split()[:1000])).input_ids
    for threads in args.threads:
        with on_first_cpus(threads):
            print_table(args.models, threads, args.rounds, tokens[: PROMPT + STEPS])


if __name__ == "__main__":
    main()
