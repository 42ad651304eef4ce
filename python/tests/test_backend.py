"""ONNX's own backend test runner, on a sample of its node cases."""

import re
import warnings

import onnx.backend.test
from onnx.backend.base import Backend, BackendRep

import omlite.onnxruntime as ort

SAMPLE = re.compile(
    r"test_(add|argmax|attention_3d|averagepool_2d|basic_conv|batchnorm_e|concat|convtranspose|cumsum|einsum|expand|"
    r"gather|gelu|gemm|gru|layer_normalization_3d|lstm|matmul|maxpool_2d|nonmaxsuppression|nonzero|reduce_sum|reshape|"
    r"resize_upsample|rms_normalization_2d|rotary|scan9|slice|softmax|split_variable|tile|top_k|transpose|unique|where|"
    r"ai_onnx_ml_(binarizer|tree_ensemble|array))(?!.*_expanded).*_cpu$"
)


class Prepared(BackendRep):
    def __init__(self, model):
        self.session = ort.InferenceSession(model)

    def run(self, inputs, **_):
        return self.session.run(None, {arg.name: x for arg, x in zip(self.session.get_inputs(), inputs, strict=True)})


class Omlite(Backend):
    @classmethod
    def prepare(cls, model, device="CPU", **_):
        return Prepared(model)

    @classmethod
    def supports_device(cls, device):
        return device == "CPU"


with warnings.catch_warnings(action="ignore"):  # Making the cases overflows on purpose.
    TestNodes = onnx.backend.test.BackendTest(Omlite, __name__).test_cases["OnnxBackendNodeModelTest"]
for name in [name for name in vars(TestNodes) if name.startswith("test_") and not SAMPLE.match(name)]:
    delattr(TestNodes, name)


def test_the_sample_is_there():
    assert sum(name.startswith("test_") for name in vars(TestNodes)) > 250
