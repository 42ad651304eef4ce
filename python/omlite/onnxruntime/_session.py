"""onnxruntime's InferenceSession."""

from __future__ import annotations

import copy
import secrets
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from omlite._compile import OnnxSource, path_or_bytes
from omlite._native import Session
from omlite._types import Code, Error
from omlite.onnxruntime import _options
from omlite.onnxruntime._cache import Converter
from omlite.onnxruntime._errors import missing, translated
from omlite.onnxruntime._fitting import Fitter
from omlite.onnxruntime._options import PROVIDER, RunOptions, SessionOptions
from omlite.onnxruntime._ports import Arrays, ModelMetadata, NodeArg, Port
from omlite.onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument, InvalidProtobuf

Providers = Sequence[str | tuple[str, Mapping[str, Any]]]


class InferenceSession:
    """Runs an ONNX model, given as a path or bytes.

    It converts the model in its first run, for ranges around the sizes that it sees, and again when they are
    passed. Threads that share it take turns.
    """

    def __init__(
        self,
        path_or_bytes: OnnxSource,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        **_tuning: object,
    ) -> None:
        self._options = copy.copy(sess_options or SessionOptions())
        _options.check_supported(self._options)
        self.set_providers(providers, provider_options)
        converter = _open(path_or_bytes, self._options)
        facts = converter.onnx.describe()
        self._inputs = {port.name: port for port in map(_port, facts["inputs"])}
        self._inputs |= {port.name: port._replace(is_optional=True) for port in map(_port, facts["optional_inputs"])}
        self._outputs = list(map(_port, facts["outputs"]))
        self._output_names = [port.name for port in self._outputs]
        self._metadata = ModelMetadata(*facts["about"])

        threads = _options.thread_count(self._options)
        seed = secrets.randbits(64) if _options.seed is None else _options.seed % 2**64
        self._fitter = Fitter(
            converter, list(self._inputs.values()), self._outputs, lambda model: Session(model, threads, seed=seed)
        )

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: RunOptions | None = None
    ) -> list[Any]:
        """The named outputs, or all of them if there are no names."""
        try:
            results = self._results(input_feed, run_options)
        except Error as error:
            raise translated(error) from None
        try:
            return [results[name] for name in output_names or self._output_names]
        except KeyError as error:
            raise InvalidArgument(f"the model has no output {error}; it has {self._output_names}") from None

    def _results(self, feed: Mapping[str, Any], options: RunOptions | None) -> dict[str, Any]:
        cancellation = options.cancellation if options else None
        if ready := self._fitter.ready:
            try:
                return ready.run(feed, cancellation)
            except Error as error:
                if error.code not in (Code.INVALID_ARGUMENT, Code.OUT_OF_RANGE, Code.LIMIT_EXCEEDED):
                    raise
        return self._fitter.run(self._checked(feed), cancellation)

    def _checked(self, feed: Mapping[str, Any]) -> Arrays:
        required = [port.name for port in self.get_inputs()]
        if absent := [name for name in required if name not in feed]:
            raise ValueError(f"the inputs {absent} are missing from the feed, which has {list(feed)}")
        if unknown := [name for name in feed if name not in self._inputs]:
            raise Error(f"the model has no input {unknown[0]!r}; it has {required}")
        return {name: self._inputs[name].checked(value) for name, value in feed.items()}

    def get_inputs(self) -> list[NodeArg]:
        return [port.node_arg() for port in self._inputs.values() if not port.is_optional]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [port.node_arg() for port in self._inputs.values() if port.is_optional]

    def get_outputs(self) -> list[NodeArg]:
        return [port.node_arg() for port in self._outputs]

    def get_modelmeta(self) -> ModelMetadata:
        return copy.deepcopy(self._metadata)

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {PROVIDER: {}}

    def set_providers(
        self, providers: Providers | None = None, provider_options: Sequence[Mapping[str, Any]] | None = None
    ) -> None:
        """As onnxruntime does, it warns of a provider that is not available, and runs on the CPU."""
        for provider in providers or []:
            if (name := provider if isinstance(provider, str) else provider[0]) != PROVIDER:
                warnings.warn(f"the provider {name!r} is not available; omlite runs on the CPU", stacklevel=2)

    def disable_fallback(self) -> None:
        """Accepted: there is only one provider."""

    enable_fallback = disable_fallback

    def __getattr__(self, name: str) -> NoReturn:
        raise missing(f"InferenceSession.{name}")


def _port(fields: Sequence[Any]) -> Port:
    return Port(*fields)


def _open(model: OnnxSource, options: SessionOptions) -> Converter:
    try:
        return Converter(path_or_bytes(model), options.cache_folder)
    except Error as error:
        raise (
            InvalidProtobuf(str(error), error.code) if error.code == Code.INVALID_MODEL else translated(error)
        ) from None
