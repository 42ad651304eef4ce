"""The engines that omlite is measured against, each set up at its best in true fp32.

A peer imports its package only when it is constructed, so any of them may be missing.
"""

from __future__ import annotations

import importlib
import importlib.metadata
import importlib.util
import re
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

import numpy as np
import onnx

import pnnx_input
from cases import Case, Tensor
from process import Failure, call, last_words


class Peer(ABC):
    """The constructor does the work that a program does once, whatever the model; it is not part of the load time."""

    packages: ClassVar[tuple[str, ...]]

    def __init__(self, case: Case, work: Path) -> None:
        self.case = case
        self.work = work

    @classmethod
    def installed(cls) -> bool:
        return all(importlib.util.find_spec(package) for package in cls.packages)

    @classmethod
    def version(cls) -> str:
        return importlib.metadata.version(cls.packages[0])

    @abstractmethod
    def convert(self) -> None:
        """Writes the model into `work` in the peer's own format. The other methods run in later processes."""

    @abstractmethod
    def load(self, threads: int) -> None:
        """Goes from the file to a model that is ready to run."""

    @abstractmethod
    def bind(self) -> None:
        """Attaches the case's inputs, so that `run` spends next to no time in Python."""

    @abstractmethod
    def run(self) -> None: ...

    @abstractmethod
    def outputs(self) -> list[Tensor]: ...


class OnnxRuntime(Peer):
    packages = ("onnxruntime",)

    def __init__(self, case: Case, work: Path) -> None:
        super().__init__(case, work)
        self.ort = importlib.import_module("onnxruntime")
        self.ort.set_default_logger_severity(3)

    def convert(self) -> None:
        """It reads the ONNX file itself."""

    def load(self, threads: int) -> None:
        options = self.ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        self.session = self.ort.InferenceSession(str(self.case.model), options, providers=["CPUExecutionProvider"])

    def bind(self) -> None:
        self.binding = self.session.io_binding()
        self.inputs = self.case.inputs()  # the binding points into these arrays
        for given in self.inputs:
            self.binding.bind_cpu_input(given.name, given.value)
        for output in self.session.get_outputs():
            self.binding.bind_output(output.name)

    def run(self) -> None:
        self.session.run_with_iobinding(self.binding)

    def outputs(self) -> list[Tensor]:
        return list(self.binding.copy_outputs_to_cpu())


class OpenVino(Peer):
    packages = ("openvino",)

    def __init__(self, case: Case, work: Path) -> None:
        super().__init__(case, work)
        # This optional converter sends usage statistics when it is imported. None makes openvino do without it.
        sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
        self.ov = importlib.import_module("openvino")
        self.core = self.ov.Core()
        self.core.get_versions("CPU")  # loads the plug-in

    def convert(self) -> None:
        model = self.core.read_model(self.case.model)
        if shapes := {given.name: list(given.value.shape) for given in self.case.inputs() if not given.fixed}:
            model.reshape(shapes)
        self.ov.save_model(model, self.work / "model.xml", compress_to_fp16=False)

    def load(self, threads: int) -> None:
        settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
        self.request = self.core.compile_model(self.work / "model.xml", "CPU", settings).create_infer_request()

    def bind(self) -> None:
        for k, given in enumerate(self.case.inputs()):
            self.request.set_input_tensor(k, self.ov.Tensor(given.value.copy()))

    def run(self) -> None:
        self.request.infer(share_outputs=True)

    def outputs(self) -> list[Tensor]:
        return [np.array(tensor.data) for tensor in self.request.output_tensors]


class Ncnn(Peer):
    packages = ("ncnn", "pnnx")
    TYPES: ClassVar = {"float32": "f32", "int32": "i32", "int64": "i64"}

    def __init__(self, case: Case, work: Path) -> None:
        super().__init__(case, work)
        self.ncnn = importlib.import_module("ncnn")

    def convert(self) -> None:
        model = onnx.load(str(self.case.model))
        pnnx_input.pad_embeddings(model.graph)
        as_float = pnnx_input.hoist_casts(model.graph)
        onnx.save(model, str(self.work / "model.onnx"))
        shapes = []
        for k, given in enumerate(self.case.inputs()):
            value = given.value.astype(np.float32) if given.name in as_float else given.value
            if value.dtype.name not in self.TYPES:
                raise Failure(f"input {given.name} is {value.dtype}")
            shapes.append(f"[{','.join(map(str, value.shape))}]{self.TYPES[value.dtype.name]}")
            np.save(self.work / f"in{k}.npy", value.astype(np.int32) if value.dtype == np.int64 else value)
        # The package's own launcher would import PyTorch, which the program does not need.
        program = Path(str(importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx")))
        log = call([program, "model.onnx", f"inputshape={','.join(shapes)}", "fp16=0"], cwd=self.work).stderr
        if not (self.work / "model_ncnn.py").exists():
            raise Failure(f"pnnx wrote no model: {last_words(log, 200)}")

    def load(self, threads: int) -> None:
        self.ncnn.set_omp_num_threads(threads)
        self.net = self.ncnn.Net()
        options = self.net.opt
        options.num_threads = threads
        options.use_vulkan_compute = False
        options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = False
        options.use_bf16_packed = options.use_bf16_storage = False
        stem = self.work / "model.ncnn"
        if self.net.load_param(f"{stem}.param") or self.net.load_model(f"{stem}.bin"):
            raise Failure("ncnn refuses the model that pnnx wrote")

    def bind(self) -> None:
        # ncnn keeps the batch axis apart, and only the example that pnnx writes says which axis that is.
        example = (self.work / "model_ncnn.py").read_text()
        self.batch_axis = {
            name: {"batch_index": int(axis)} if axis else {}
            for name, axis in re.findall(r"\b((?:in|out)\d+)\.numpy\((?:\), )?(?:batch_index=(\d+))?", example)
        }
        self.inputs = {}
        for name in self.net.input_names():
            value = np.load(self.work / f"{name}.npy")
            self.inputs[name] = self.ncnn.Mat(value, **self.batch_axis[name]).clone()
        self.names = [f"out{k}" for k in range(len(self.case.expected()))]

    def run(self) -> None:
        with self.net.create_extractor() as extractor:
            for name, value in self.inputs.items():
                extractor.input(name, value)
            self.results = [extractor.extract(name) for name in self.names]

    def outputs(self) -> list[Tensor]:
        if any(status for status, _ in self.results):
            raise Failure("ncnn fails to run the model that pnnx wrote")
        values = zip(self.names, self.results, strict=True)
        return [np.array(value.numpy(**self.batch_axis[name])) for name, (_, value) in values]


PEERS: dict[str, type[Peer]] = {"onnxruntime": OnnxRuntime, "openvino": OpenVino, "ncnn": Ncnn}
