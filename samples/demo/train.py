#!/usr/bin/env python3
"""Trains the demo's classifier on Fashion-MNIST and writes fashion.onnx, labels.txt and the sample images."""

from __future__ import annotations

import argparse
import gzip
import re
import struct
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn

Bytes = NDArray[np.uint8]

LABELS = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]
SAMPLES = {
    "Trouser": "png",
    "Pullover": "png",
    "Dress": "png",
    "Sneaker": "png",
    "Bag": "png",
    "Ankle boot": "png",
    "Coat": "jpg",
    "Sandal": "jpg",
}
EPOCHS = 6
BATCH = 128


def read_idx(path: Path) -> Bytes:
    data = gzip.decompress(path.read_bytes())
    rank = data[3]
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(struct.unpack_from(f">{rank}I", data, 4))


def read_split(folder: Path, split: str) -> tuple[Bytes, Bytes]:
    return read_idx(folder / f"{split}-images-idx3-ubyte.gz"), read_idx(folder / f"{split}-labels-idx1-ubyte.gz")


def scaled(pixels: Bytes) -> NDArray[np.float32]:
    return (pixels.reshape(-1, 1, 28, 28) / np.float32(255)).astype(np.float32)


def conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


class Net(nn.Module):  # type: ignore[misc]
    """Small, but with each kind of layer that the large image classifiers are made of."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(conv(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2), conv(16, 48, 3, stride=2), nn.ReLU())
        self.residual = nn.Sequential(conv(48, 48, 3), nn.ReLU(), conv(48, 48, 3))
        self.separable = nn.Sequential(conv(48, 48, 3, groups=48), nn.ReLU(), conv(48, 128, 1), nn.ReLU())
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(128, len(LABELS)))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.stem(image)
        features = torch.relu(features + self.residual(features))
        return self.head(self.separable(features))


def train(pixels: Bytes, classes: Bytes) -> Net:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the order of sums, and so the weights, would depend on the thread count
    images, targets = torch.from_numpy(scaled(pixels)), torch.from_numpy(classes.astype(np.int64))
    net = Net()
    for parameter in net.parameters():
        if parameter.dim() == 4:
            parameter.data = parameter.data.to(memory_format=torch.channels_last)  # trains faster on a CPU
    steps = len(images) // BATCH
    optimizer = torch.optim.AdamW(net.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.01, total_steps=EPOCHS * steps)
    for epoch in range(EPOCHS):
        total = 0.0
        for batch in torch.randperm(len(images)).split(BATCH)[:steps]:
            loss = nn.functional.cross_entropy(net(images[batch]), targets[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1} of {EPOCHS}: loss {total / steps:.3f}", flush=True)
    net.eval()
    return net


def export(net: Net, path: Path) -> None:
    # Without constant folding the batch norms stay in the file, for the converter to fold.
    torch.onnx.export(
        net,
        (torch.zeros(1, 1, 28, 28),),
        str(path),
        input_names=["image"],
        output_names=["logits"],
        opset_version=17,
        dynamo=False,
        do_constant_folding=False,
    )


def classify(model: Path, pixels: Bytes) -> list[int]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    return [int(session.run(None, {"image": scaled(image)})[0].argmax()) for image in pixels]


def write_samples(model: Path, pixels: Bytes, classes: Bytes, folder: Path) -> None:
    """Writes, for each label in SAMPLES, the first image that the model gets right when read back from its file."""
    folder.mkdir(exist_ok=True)
    for label, extension in SAMPLES.items():
        wanted = LABELS.index(label)
        path = folder / f"{re.sub('[^a-z]+', '-', label.lower())}.{extension}"
        for index in np.flatnonzero(classes == wanted):
            Image.fromarray(pixels[index]).save(path, quality=95)
            if classify(model, np.asarray(Image.open(path))[None]) == [wanted]:
                print(f"{path.name}: test image {index}")
                break
        else:
            raise SystemExit(f"the model recognises no test image of the class {label}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"), help="the IDX files")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent, help="default: beside this script")
    args = parser.parse_args()
    try:
        training, (pixels, classes) = read_split(args.data, "train"), read_split(args.data, "t10k")
    except FileNotFoundError as error:
        raise SystemExit(f"{error.filename} is missing: install dataset-fashion-mnist, or give --data") from None

    args.output.mkdir(parents=True, exist_ok=True)
    model = args.output / "fashion.onnx"
    export(train(*training), model)
    (args.output / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS))
    write_samples(model, pixels, classes, args.output / "images")
    right = int(np.sum(classes == classify(model, pixels)))
    print(f"test accuracy: {right} of {len(classes)} ({right / len(classes):.2%})")


if __name__ == "__main__":
    main()
