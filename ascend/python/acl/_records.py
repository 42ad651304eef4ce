"""The structures of acl_mdl.h, which Python sees as dicts with the same names."""

from __future__ import annotations

import ctypes
import os
from typing import Any, ClassVar

from ._library import Int, Size

MOST = 128
Fields = list[tuple[str, Any]]


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, bytes):
        return os.fsdecode(value)
    return [_plain(item) for item in value] if isinstance(value, (list, ctypes.Array)) else value


class Record(ctypes.Structure):
    counted: ClassVar[tuple[str, str]] = ("", "")  # An array, and the field that says how much of it is used.

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name, *_ in self._fields_}
        array, count = self.counted
        if array:
            fields[array] = fields[array][: fields[count]]
        return {name: _plain(value) for name, value in fields.items()}


def _all(kind: Any, names: str) -> Fields:
    return [(name, kind) for name in names.split()]


class Dims(Record):
    _fields_: ClassVar[Fields] = [("name", ctypes.c_char * MOST), ("dimCount", Size), ("dims", ctypes.c_int64 * MOST)]
    counted = ("dims", "dimCount")


class DimsRange(Record):
    _fields_: ClassVar[Fields] = [("rangeCount", Size), ("range", ctypes.c_int64 * 2 * MOST)]
    counted = ("range", "rangeCount")


class Batches(Record):
    _fields_: ClassVar[Fields] = [("batchCount", Size), ("batch", ctypes.c_uint64 * MOST)]
    counted = ("batch", "batchCount")


class ImageSizes(Record):
    _fields_: ClassVar[Fields] = [("hwCount", Size), ("hw", ctypes.c_uint64 * 2 * MOST)]
    counted = ("hw", "hwCount")


class AippDims(Record):
    _fields_: ClassVar[Fields] = [("srcDims", Dims), ("srcSize", Size), ("aippOutdims", Dims), ("aippOutSize", Size)]


class AippInfo(Record):
    _fields_: ClassVar[Fields] = [
        *_all(Int, "inputFormat srcImageSizeW srcImageSizeH"),
        ("cropSwitch", ctypes.c_int8),
        *_all(Int, "loadStartPosW loadStartPosH cropSizeW cropSizeH"),
        ("resizeSwitch", ctypes.c_int8),
        *_all(Int, "resizeOutputW resizeOutputH"),
        ("paddingSwitch", ctypes.c_int8),
        *_all(Int, "leftPaddingSize rightPaddingSize topPaddingSize bottomPaddingSize"),
        *_all(ctypes.c_int8, "cscSwitch rbuvSwapSwitch axSwapSwitch singleLineMode"),
        *[(f"matrixR{row}C{column}", Int) for row in range(3) for column in range(3)],
        *_all(Int, "outputBias0 outputBias1 outputBias2 inputBias0 inputBias1 inputBias2"),
        *[(f"meanChn{channel}", Int) for channel in range(4)],
        *[(f"{name}Chn{channel}", ctypes.c_float) for name in ("min", "varReci") for channel in range(4)],
        *_all(Int, "srcFormat srcDatatype"),
        *_all(Size, "srcDimNum shapeCount"),
        ("outDims", AippDims * MOST),
        ("aippExtend", Size),
    ]
    counted = ("outDims", "shapeCount")
