"""One way to feed tokens to a language model in each engine."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

import omlite

Logits = NDArray[np.float32]
CAPACITY = 2048


class Decoder(Protocol):
    weight_bytes: int

    def reset(self) -> None: ...

    def feed(self, tokens: Sequence[int]) -> Logits:
        """A row for each of the tokens, or for the last alone."""


def inputs_for(tokens: Sequence[int], before: int) -> dict[str, NDArray[np.int64]]:
    return {"input_ids": np.array([tokens]), "attention_mask": np.ones((1, before + len(tokens)), np.int64)}


class OmliteDecoder:
    def __init__(self, path: Path, threads: int, quantize: str | None = None, all_logits: bool = False) -> None:
        model = omlite.compile(
            path,
            state={"present.*": "past_key_values.*"},
            dim={"sequence_length": (1, 512), "past_sequence_length": (0, CAPACITY)},
            last_position=() if all_logits else "logits",
            quantize=quantize,
            progress=False,
        )
        self.session = omlite.Session(model, threads=threads)
        self.weight_bytes = model.weight_bytes

    def reset(self) -> None:
        self.session.reset_state()

    def feed(self, tokens: Sequence[int]) -> Logits:
        return np.asarray(self.session.run(inputs_for(tokens, self.session.state_length))["logits"][0])


class OnnxRuntimeDecoder:
    HEAD_SIZE = 64

    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        self.session = onnxruntime.InferenceSession(path, options)
        self.weight_bytes = sum(file.stat().st_size for file in path.parent.glob(f"{path.name}*"))
        self.reset()

    def reset(self) -> None:
        pasts = [port for port in self.session.get_inputs() if port.name.startswith("past_key_values")]
        self.cache = {port.name: np.zeros((1, port.shape[1], 0, self.HEAD_SIZE), np.float32) for port in pasts}

    def feed(self, tokens: Sequence[int]) -> Logits:
        wanted = ["logits", *(name.replace("past_key_values", "present") for name in self.cache)]
        before = next(iter(self.cache.values())).shape[2]
        logits, *present = self.session.run(wanted, inputs_for(tokens, before) | self.cache)
        self.cache = dict(zip(self.cache, present, strict=True))
        return np.asarray(logits[0])


class LlamaCppDecoder:
    def __init__(self, path: Path, threads: int) -> None:
        import llama_cpp

        self.library = llama_cpp
        self.model = llama_cpp.Llama(
            str(path), n_ctx=CAPACITY, n_threads=threads, n_threads_batch=threads, use_mmap=False, verbose=False
        )
        self.weight_bytes = path.stat().st_size

    def reset(self) -> None:
        self.model.reset()

    def feed(self, tokens: Sequence[int]) -> Logits:
        self.model.eval(tokens)
        last = self.library.llama_get_logits_ith(self.model.ctx, -1)
        return np.array(np.ctypeslib.as_array(last, (1, self.model.n_vocab())))
