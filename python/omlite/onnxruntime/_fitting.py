"""Converts a model for the inputs that it is given, and again whenever they outgrow that."""

from __future__ import annotations

import enum
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from omlite._compile import Range, Request
from omlite._native import Cancellation, Model, Session
from omlite._types import Code, Error
from omlite.onnxruntime._cache import Converter
from omlite.onnxruntime._ports import Arrays, Labels, Port

# Each holds its own copy of the packed weights.
MOST_VARIANTS = 4
# Memory is reserved for the product of an input's bounds, so the more open axes it has, the less each gets at first.
FIRST_ROOM_BY_OPEN_AXES = {1: 1024, 2: 256}
# An input with no more elements than this may be a shape, a list of axes or a flag.
MOST_PINNED_ELEMENTS = 16

PASSED_BOUND = re.compile(r"a size of (\d+)\b.*--default_bound")
FAILED_GUARD = re.compile(r" must (equal|be at most) .*, but they are ")

Axis: TypeAlias = tuple[str, int]


class Fit(enum.IntEnum):
    """How closely a conversion follows one run's inputs. Each is tried if the one before fails."""

    WIDE = 0
    ONES_FIXED = 1  # An open size cannot broadcast or be squeezed.
    SHAPES_FIXED = 2
    VALUES_FIXED = 3  # Small inputs become constants, for a model that takes a rank or an axis from one.


@dataclass(eq=False)
class Variant:
    """One conversion, ready to run."""

    fit: Fit
    request: Request
    session: Session
    labels: Labels

    def run(self, feed: Mapping[str, Any], cancellation: Cancellation | None) -> dict[str, Any]:
        return self.labels.restore(self.session.run(feed, cancellation=cancellation))

    def remaining_inputs(self, arrays: Arrays) -> Arrays | None:
        """Those that are not constants, if it was converted for such inputs."""
        pinned = dict(self.request.values)
        if not all(name in arrays and _same_bits(arrays[name], value) for name, value in pinned.items()):
            return None
        rest = {name: array for name, array in arrays.items() if name not in pinned}
        inputs = self.session.model.inputs
        if {info.name for info in inputs} != rest.keys():
            return None
        for info in inputs:
            shape = rest[info.name].shape
            if len(shape) != len(info.shape) or np.any(
                np.less(shape, info.least_shape) | np.greater(shape, info.shape)
            ):
                return None
        return rest


def _same_bits(array: Any, other: Any) -> bool:
    return bool(array.shape == other.shape and array.tobytes() == other.tobytes())


def _power_of_two_from(size: int) -> int:
    """Bounds that are rounded so meet again in the cache folder."""
    return 1 << max(size - 1, 0).bit_length()


def _is_about_sizes(error: Error) -> bool:
    """Whether another conversion might run these inputs. An index outside its tensor would fail in all."""
    return error.code == Code.INVALID_ARGUMENT or bool(FAILED_GUARD.search(str(error)))


class Fitter:
    """The conversions of one model. Any thread may call run()."""

    def __init__(
        self, converter: Converter, inputs: list[Port], outputs: list[Port], start: Callable[[Model], Session]
    ) -> None:
        self._converter = converter
        self._inputs = {port.name: port for port in inputs}
        self._outputs = outputs
        self._start = start
        self._lock = threading.RLock()
        self._variants: list[Variant] = []  # The one that ran last is first.
        self._ranges: dict[Axis, tuple[int, int]] = {}
        self._default_bound: int | None = None
        self.ready: Variant | None = None  # The last to run, if it checks for itself that it suits the inputs.

    def run(self, arrays: Arrays, cancellation: Cancellation | None) -> dict[str, Any]:
        with self._lock:
            for variant in list(self._variants):
                if (rest := variant.remaining_inputs(arrays)) is None:
                    continue
                try:
                    return self._run_variant(variant, rest, cancellation)
                except Error as error:
                    if not self._raise_bound(error) and not _is_about_sizes(error):
                        raise
            return self._convert_and_run(arrays, cancellation)

    def _run_variant(self, variant: Variant, arrays: Arrays, cancellation: Cancellation | None) -> dict[str, Any]:
        results = variant.run(arrays, cancellation)
        self._variants = [variant, *(other for other in self._variants if other is not variant)][:MOST_VARIANTS]
        self.ready = None if variant.request.values else variant
        return results

    def _raise_bound(self, error: Error) -> bool:
        passed = PASSED_BOUND.search(str(error)) if error.code in (Code.OUT_OF_RANGE, Code.LIMIT_EXCEEDED) else None
        if passed:
            self._default_bound = max(self._default_bound or 1, _power_of_two_from(2 * int(passed[1])))
        return passed is not None

    def _convert_and_run(self, arrays: Arrays, cancellation: Cancellation | None) -> dict[str, Any]:
        ranges = self._ranges_around(arrays)
        tried: list[object] = []
        failure = Error("the model cannot run on these inputs")
        for fit in Fit:
            while True:
                request = self._request(fit, arrays, ranges)
                key = (request.flags, request.ranges, request.shapes, [name for name, _ in request.values])
                if key in tried:
                    break
                tried.append(key)
                try:
                    variant = self._variant_for(fit, request)
                except Error as error:
                    failure = error
                    break
                try:
                    results = self._run_variant(
                        variant, {info.name: arrays[info.name] for info in variant.session.model.inputs}, cancellation
                    )
                except Error as error:
                    failure = error
                    if self._raise_bound(error):
                        continue
                    self._keep(variant)
                    if not _is_about_sizes(error):
                        raise
                    break
                self._keep(variant)
                self._ranges = ranges
                return results
        raise failure

    def _variant_for(self, fit: Fit, request: Request) -> Variant:
        for known in self._variants:
            if not request.values and not known.request.values and known.request == request:
                return known
        model = self._converter.convert(request)
        return Variant(fit, request, self._start(model), Labels(self._outputs, model.metadata))

    def _keep(self, variant: Variant) -> None:
        """A new conversion replaces those that it has outgrown, and otherwise the one that has waited longest."""
        others = [other for other in self._variants if other is not variant and not _outgrows(variant, other)]
        self._variants = [variant, *others][:MOST_VARIANTS]

    def _ranges_around(self, arrays: Arrays) -> dict[Axis, tuple[int, int]]:
        ranges = dict(self._ranges)
        for name, array in arrays.items():
            axes = self._inputs[name].open_axes(array.ndim)
            for axis in axes:
                size = array.shape[axis]
                if axis == 0:
                    first = 1 if size == 1 else 2 * size  # A batch of 1 usually stays so.
                else:
                    first = max(2 * size, FIRST_ROOM_BY_OPEN_AXES.get(len(set(axes) - {0}), 1))
                low, high = ranges.get((name, axis), (1, _power_of_two_from(first)))
                ranges[name, axis] = (min(low, size), high if size <= high else _power_of_two_from(2 * size))
        return ranges

    def _request(self, fit: Fit, arrays: Arrays, ranges: Mapping[Axis, tuple[int, int]]) -> Request:
        request = Request()
        request.add_flag("default_bound", self._default_bound)
        for name, array in sorted(arrays.items()):
            port = self._inputs[name]
            is_small = array.size <= MOST_PINNED_ELEMENTS and array.ndim <= 1
            if port.is_optional or (fit == Fit.VALUES_FIXED and is_small):
                request.values.append((name, array.copy()))
                continue
            shape = list(array.shape)
            for axis in port.open_axes(array.ndim):
                low, high = ranges[name, axis]
                if low < high and (fit == Fit.WIDE or (fit == Fit.ONES_FIXED and shape[axis] > 1)):
                    shape[axis] = -1
                    request.ranges.append(Range(f"{name}:{axis}", low if fit == Fit.WIDE else 1, high, is_guess=True))
            request.shapes.append((name, shape))
        return request


def _outgrows(new: Variant, old: Variant) -> bool:
    """Whether `new` is as general, and takes every shape that `old` does."""
    if new.fit != old.fit or new.request.values or old.request.values:
        return False
    return all(
        len(wide.shape) == len(narrow.shape)
        and np.all(np.less_equal(wide.least_shape, narrow.least_shape) & np.greater_equal(wide.shape, narrow.shape))
        for wide, narrow in zip(new.session.model.inputs, old.session.model.inputs, strict=True)
    )
