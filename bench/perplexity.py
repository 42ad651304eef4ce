#!/usr/bin/env python3
"""The perplexity of SmolLM2-135M on a text, with omlite's small weights and with those of onnxruntime's quantizer."""

from __future__ import annotations

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from transformers import AutoTokenizer

from decoders import Decoder, OmliteDecoder, OnnxRuntimeDecoder
from language_model import REPOSITORY, onnx_file

WINDOW = 512
BLOCK = 32
THREADS = 2


def perplexity(decoder: Decoder, windows: list[list[int]]) -> float:
    losses = []
    for tokens in windows:
        decoder.reset()
        logits = decoder.feed(tokens)[:-1]
        logits -= logits.max(axis=1, keepdims=True)
        losses.append(np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(logits)), tokens[1:]])
    return float(np.exp(np.mean(losses)))


def quantized_by_peer(path: Path, symmetric: bool, folder: Path) -> Path:
    quantizer = MatMulNBitsQuantizer(onnx.load(path), block_size=BLOCK, is_symmetric=symmetric)
    quantizer.process()
    onnx.save(quantizer.model.model, folder / "model.onnx")
    return folder / "model.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a file in UTF-8")
    parser.add_argument("--models", type=Path, required=True, metavar="DIR", help="where the exports are kept")
    parser.add_argument("--windows", type=int, default=8, help=f"how many of {WINDOW} tokens, spread over the text")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    tokens = AutoTokenizer.from_pretrained(REPOSITORY)(" ".join(args.text.read_text("utf-8-sig").split())).input_ids
    if not 0 < args.windows <= len(tokens) // WINDOW:
        parser.error(f"{args.text} has tokens for {len(tokens) // WINDOW} windows; give a longer text or fewer")
    windows = [tokens[first : first + WINDOW] for first in range(0, len(tokens), len(tokens) // args.windows)]
    windows = windows[: args.windows]

    def report(name: str, decoder: Decoder) -> None:
        print(f"| {name} | {decoder.weight_bytes / 1e6:.0f} | {perplexity(decoder, windows):.2f} |", flush=True)

    fp32 = onnx_file(args.models, "fp32")
    print("| Weights | MB | perplexity |\n| --- | ---: | ---: |")
    for quantize in None, "w8", "w4":
        report(quantize or "fp32", OmliteDecoder(fp32, THREADS, quantize, all_logits=True))
    for symmetric in False, True:
        with tempfile.TemporaryDirectory(prefix="omlite-bench-") as folder:
            peer = OnnxRuntimeDecoder(quantized_by_peer(fp32, symmetric, Path(folder)), THREADS)
            report(f"onnxruntime's 4 bits, {'without' if symmetric else 'with'} zero points", peer)


if __name__ == "__main__":
    main()
