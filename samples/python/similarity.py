"""Ranks sentences by their similarity to the first, with MiniLM as the Hugging Face hub has it.

pip install huggingface_hub "tokenizers>=1"
python similarity.py "A man plays the guitar" "The market fell today" "Someone is making music"
"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

import omlite

REPOSITORY = "Xenova/all-MiniLM-L6-v2"


def main(sentences: list[str]) -> None:
    if len(sentences) < 2:
        sys.exit("usage: similarity.py SENTENCE SENTENCE...")
    model = omlite.compile(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    session = omlite.Session(model, threads=2)
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    longest = Truncation(model.ranges["sequence_length"][1])

    vectors = []
    for sentence in sentences:
        tokens = tokenizer.encode(sentence, padding=None, truncation=longest)  # Each runs at its own length.
        inputs = {
            "input_ids": [tokens.ids],
            "attention_mask": [tokens.attention_mask],
            "token_type_ids": [tokens.type_ids],
        }
        mean = session.run(inputs)["last_hidden_state"][0].mean(axis=0)
        vectors.append(mean / np.linalg.norm(mean))
    for score, sentence in sorted(zip(np.dot(vectors[1:], vectors[0]), sentences[1:], strict=True), reverse=True):
        print(f"{score:6.3f}  {sentence}")


if __name__ == "__main__":
    main(sys.argv[1:])
