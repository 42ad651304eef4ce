"""Builds timm's image classifiers, with trained or seeded weights, and writes them as ONNX."""

from __future__ import annotations

from pathlib import Path

import timm
import torch
from timm.data.imagenet_info import ImageNetInfo
from torch import nn

from cases import Tensor

SIDE = 224


def images(count: int) -> torch.Tensor:
    """Noise with detail at several scales, as in a photo: white noise would vanish in the first pooling."""
    scales = [torch.randn(count, 3, side, side) for side in (2, 7, 28, SIDE)]
    layers = [nn.functional.interpolate(scale, size=SIDE, mode="bilinear") for scale in scales]
    return torch.stack(layers).sum(0) * 0.6


def seed_weights(model: nn.Module) -> None:
    """Replaces the initial zeros and ones, which exporters merge or drop and which would hide mistakes."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d | nn.LayerNorm):
            nn.init.uniform_(layer.weight, 0.6, 1.2)
            nn.init.normal_(layer.bias, 0.1, 0.2)
        elif isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
            if layer.bias is not None:
                nn.init.normal_(layer.bias, 0.0, 0.1)


def calibrate(model: nn.Module) -> None:
    """Sets each batch norm's statistics to those of its input, so activations neither vanish nor explode."""
    norms = [layer for layer in model.modules() if isinstance(layer, nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    if norms:
        with torch.no_grad():
            model(images(8))
    model.eval()


def export(architecture: str, trained: bool, exporter: str, path: Path) -> dict[str, Tensor]:
    """Writes the model to `path` and returns an input for it."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    image = images(1)
    model = timm.create_model(architecture, pretrained=trained).eval()
    if not trained:
        seed_weights(model)
        calibrate(model)
    dynamo = exporter == "dynamo"
    torch.onnx.export(
        model,
        (image,),
        str(path),
        input_names=["image"],
        output_names=["logits"],
        dynamo=dynamo,
        external_data=dynamo,
        verbose=False,
    )
    return {"image": image.numpy()}


def imagenet_labels() -> list[str]:
    info = ImageNetInfo("imagenet-1k")
    return [info.index_to_description(k).split(",")[0] for k in range(info.num_classes())]
