"""Speaks a text into a WAV file, with a Piper voice as the Hugging Face hub has it.

sudo apt-get install espeak-ng && pip install huggingface_hub
python speak.py "Hello from a small engine." hello.wav
"""

import json
import shutil
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

import omlite

REPOSITORY = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def clauses_of(text: str, language: str) -> list[str]:
    """The phonemes of each clause."""
    if not shutil.which("espeak-ng"):
        sys.exit("espeak-ng turns text into phonemes; install it with: sudo apt-get install espeak-ng")
    command = ["espeak-ng", "-q", "--ipa", "-v", language, "--stdin"]
    lines = subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    return [line.strip() for line in lines.splitlines() if line.strip()]


def main(text: str, path: str) -> None:
    voice = json.loads(Path(hf_hub_download(REPOSITORY, f"{VOICE}.json")).read_bytes())
    numbers, settings = voice["phoneme_id_map"], voice["inference"]
    scales = [settings["noise_scale"], settings["length_scale"], settings["noise_w"]]
    clauses = clauses_of(text, voice["espeak"]["voice"])
    if not clauses:
        sys.exit("the text has nothing to say")
    session = omlite.Session(omlite.compile(hf_hub_download(REPOSITORY, VOICE), dim={"phonemes": (1, 2048)}), threads=2)

    sounds = []
    for clause in clauses:
        # The voice was trained with a start, an end, and a pad after each phoneme.
        symbols = "".join(f"{symbol}_" for symbol in f"^{clause}." if symbol in numbers) + "$"
        ids = [number for symbol in symbols for number in numbers[symbol]]
        sounds.append(session.run({"input": [ids], "input_lengths": [len(ids)], "scales": scales})["output"].ravel())
    with wave.open(path, "wb") as file:
        file.setparams((1, 2, voice["audio"]["sample_rate"], 0, "NONE", ""))
        file.writeframes((np.concatenate(sounds).clip(-1, 1) * 32767).astype(np.int16).tobytes())
        print(f"Wrote {file.tell() / file.getframerate():.1f} s of speech to {path}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: speak.py TEXT FILE.wav")
    main(*sys.argv[1:])
