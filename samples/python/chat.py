"""Chats with a language model whose turns are in ChatML, as SmolLM2's and Qwen's are. Each line of input is a turn.

pip install "tokenizers>=1"
python chat.py FOLDER    # with model.onnx and tokenizer.json; docs/decoders.md has the commands that export them
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

import omlite

CAPACITY = 2048
AT_ONCE = 128
LONGEST_ANSWER = 400
SYSTEM = "You are a helpful assistant."


class Chat:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self.start, self.end = (self.tokenizer.token_to_id(mark) for mark in ("<|im_start|>", "<|im_end|>"))
        if self.start is None or self.end is None:
            sys.exit(f"the tokenizer in {folder} has no <|im_start|>; use a model that was tuned for ChatML")
        model = omlite.compile(
            folder / "model.onnx",
            state={"present.*": "past_key_values.*"},
            dim={"sequence_length": (1, AT_ONCE), "past_sequence_length": (0, CAPACITY)},
            last_position="logits",
            quantize="w8",  # Weights that are quantized already stay as they are.
        )
        self.session = omlite.Session(model, threads=2)
        self.feed([self.start, *self.ids(f"system\n{SYSTEM}"), self.end])
        self.opening = self.session.state_length

    def ids(self, text: str) -> list[int]:
        """A mark that the user types stays text."""
        options = {"add_special_tokens": False, "encode_special_tokens": True, "padding": None, "truncation": None}
        return list(self.tokenizer.encode(text, **options).ids)

    def feed(self, tokens: list[int]) -> int:
        """Adds them to the cache, and gives the likeliest to follow."""
        for first in range(0, len(tokens), AT_ONCE):
            part = tokens[first : first + AT_ONCE]
            positions = np.arange(self.session.state_length + len(part))[None]
            known = {
                "input_ids": np.array([part]),
                "attention_mask": np.ones_like(positions),
                "position_ids": positions[:, -len(part) :],
            }
            logits = self.session.run({info.name: known[info.name] for info in self.session.model.inputs})["logits"]
        return int(logits.argmax())

    def answer(self, question: str) -> Iterator[str]:
        turn = [*self.ids("\n"), self.start, *self.ids(f"user\n{question}"), self.end]
        turn += [*self.ids("\n"), self.start, *self.ids("assistant\n")]
        room = self.session.state_capacity - LONGEST_ANSWER - 1 - len(turn)
        if self.opening > room:
            yield f"[That is {self.opening - room} tokens too long for the cache; say less.]"
            return
        if self.session.state_length > room:
            yield "[The cache is full, so the earlier turns are forgotten.]\n"
            self.session.truncate_state(self.opening)
        stream = self.tokenizer.decode_stream(skip_special_tokens=True)
        token = self.feed(turn)
        for _ in range(LONGEST_ANSWER):
            if token == self.end:
                break
            yield stream.step(token) or ""
            token = self.feed([token])
        self.feed([self.end])


def main(folder: Path) -> None:
    for name in "model.onnx", "tokenizer.json":
        if not (folder / name).is_file():
            sys.exit(f"there is no {folder / name}; export the model as docs/decoders.md says")
    chat = Chat(folder)
    print("Type a question, or Ctrl-D to end.", file=sys.stderr)
    for question in filter(None, map(str.strip, sys.stdin)):
        for piece in chat.answer(question):
            # The model's text must not command the terminal.
            print("".join(c for c in piece if c.isprintable() or c in "\n\t"), end="", flush=True)
        print("\n", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: chat.py FOLDER")
    try:
        main(Path(sys.argv[1]))
    except omlite.Error as error:
        sys.exit(str(error))
