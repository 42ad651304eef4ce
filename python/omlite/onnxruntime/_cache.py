"""Converted models that are kept in a folder, under a hash of all that they depend on."""

from __future__ import annotations

import contextlib
import hashlib
import os
import pathlib
import warnings

import numpy as np

from omlite import _native
from omlite._compile import Request
from omlite._types import Error, Path


def _hash_of(source: Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return hashlib.sha256(source).digest()
    with pathlib.Path(source).open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class Converter:
    """Converts one ONNX model, as it was when this was made. Without a folder it touches no file."""

    def __init__(self, source: Path | bytes, folder: Path | None) -> None:
        self.onnx = _native.OnnxModel(source)
        self._folder = pathlib.Path(folder).absolute() if folder else None
        if self._folder:
            weights = [] if isinstance(source, bytes) else map(os.fsdecode, _native.external_files(source))
            self._identity = b"".join(map(_hash_of, [_native.__file__, source, *weights]))

    def convert(self, request: Request) -> _native.Model:
        if not self._folder:
            return _native.convert(self.onnx, request)
        values = [(name, np.shape(value), np.asarray(value).tobytes()) for name, value in request.values]
        key = ascii((request.flags, request.ranges, request.shapes, values)).encode()
        path = self._folder / f"{_hash_of(self._identity + key).hex()}.om"
        with contextlib.suppress(Error):  # A missing or damaged file is made again.
            return _native.Model(path)
        model = _native.convert(self.onnx, request)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            model.save(path)
        except (OSError, Error) as error:
            warnings.warn(f"the converted model is not cached: {error}", stacklevel=2)
        return model
