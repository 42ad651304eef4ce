"""Writes down the speech in a WAV file with Whisper, 30 seconds at a time.

pip install "tokenizers>=1" soundfile soxr
python transcribe.py FOLDER talk.wav    # docs/decoders.md has the command that exports the folder
"""

import json
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray
from tokenizers import Tokenizer

import omlite

Floats = NDArray[np.float32]
RATE, WINDOW, HOP, FRAMES = 16_000, 400, 160, 3000
NEEDED = ("encoder_model.onnx", "decoder_model_merged.onnx", "tokenizer.json", "generation_config.json")


def mel_filters(bands: int) -> Floats:
    """Triangles of equal area, evenly spaced on Slaney's scale: linear up to 1 kHz, which is 15, then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    triangles = [np.interp(hertz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(bands)]
    return np.array(triangles, np.float32)


def features_of(sound: Floats, bands: int) -> Floats:
    padded = np.pad(np.pad(sound, (0, FRAMES * HOP - len(sound))), WINDOW // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][:FRAMES]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(mel_filters(bands) @ power.T, 1e-10))
    return np.asarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)[None]


class Whisper:
    def __init__(self, folder: Path) -> None:
        encoder, decoder, tokenizer, settings = (folder / name for name in NEEDED)
        self.tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self.settings = json.loads(settings.read_bytes())
        self.encoder = omlite.Session(omlite.compile(encoder), threads=2)
        sizes = {
            "encoder_sequence_length": (FRAMES // 2, FRAMES // 2),
            "decoder_sequence_length": (1, 4),
            "past_decoder_sequence_length": (0, self.settings["max_length"]),
        }
        model = omlite.compile(decoder, state={"present.*": "past_key_values.*"}, dim=sizes, last_position="logits")
        self.decoder = omlite.Session(model, threads=2)

    def step(self, tokens: list[int], heard: Floats) -> Floats:
        """The first step computes the keys and values of what was heard, and the state keeps them."""
        goes_on = np.array([self.decoder.state_length > 0])
        inputs = {"input_ids": np.array([tokens]), "encoder_hidden_states": heard, "use_cache_branch": goes_on}
        logits: Floats = self.decoder.run(inputs)["logits"][0, 0]
        return logits

    def transcribe(self, sound: Floats) -> str:
        settings = self.settings
        features = features_of(sound, self.encoder.model.inputs[0].shape[1])
        heard = self.encoder.run({"input_features": features})["last_hidden_state"]
        self.decoder.reset_state()
        logits = self.step([settings["decoder_start_token_id"]], heard)
        prompt = [settings["no_timestamps_token_id"]]
        if settings.get("is_multilingual"):
            language = max(settings["lang_to_id"].values(), key=lambda token: logits[token])
            prompt = [language, settings["task_to_id"]["transcribe"], *prompt]
        logits = self.step(prompt, heard)
        logits[settings["begin_suppress_tokens"]] = -np.inf
        tokens = []
        while self.decoder.state_length < self.decoder.state_capacity:
            logits[settings["suppress_tokens"]] = -np.inf
            tokens.append(int(logits.argmax()))
            if tokens[-1] == settings["eos_token_id"]:
                break
            logits = self.step(tokens[-1:], heard)
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True)).strip()


def main(folder: Path, path: str) -> None:
    for name in NEEDED:
        if not (folder / name).is_file():
            sys.exit(f"there is no {folder / name}; export the model as docs/decoders.md says")
    channels, rate = soundfile.read(path, dtype="float32", always_2d=True)
    if len(channels) == 0:
        sys.exit(f"{path} holds no sound")
    sound = soxr.resample(channels.mean(axis=1), rate, RATE)
    whisper = Whisper(folder)
    for first in range(0, len(sound), FRAMES * HOP):
        text = whisper.transcribe(sound[first : first + FRAMES * HOP])
        print("".join(filter(str.isprintable, text)), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: transcribe.py FOLDER FILE.wav")
    try:
        main(Path(sys.argv[1]), sys.argv[2])
    except (omlite.Error, soundfile.SoundFileError) as error:
        sys.exit(str(error))
