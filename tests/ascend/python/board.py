"""Short ways to use pyACL."""

import subprocess

import numpy as np
import onnx

import acl

TO_DEVICE, TO_HOST = 1, 2
BAD = 100000


def do(result):
    """Returns what comes before the code."""
    *values, code = result if isinstance(result, tuple) else (result,)
    assert code == 0, acl.get_recent_err_msg()
    return values[0] if len(values) == 1 else tuple(values)


def upload(data):
    data = data if isinstance(data, bytes) else data.tobytes()
    address = do(acl.rt.malloc(len(data), 0))
    do(acl.rt.memcpy(address, len(data), acl.util.bytes_to_ptr(data), len(data), TO_DEVICE))
    return address


def download(address, size, dtype=np.uint8):
    array = np.empty(size, np.uint8)
    do(acl.rt.memcpy(acl.util.numpy_to_ptr(array), size, address, size, TO_HOST))
    return array.view(dtype)


def dataset_of(*arrays):
    """None asks the run for the memory."""
    dataset = acl.mdl.create_dataset()
    for array in arrays:
        buffer = acl.create_data_buffer(*((0, 0) if array is None else (upload(array), array.nbytes)))
        assert acl.mdl.add_dataset_buffer(dataset, buffer) == (dataset, 0)
    return dataset


def floats_in(dataset):
    buffer = acl.mdl.get_dataset_buffer(dataset, 0)
    return download(acl.get_data_buffer_addr(buffer), acl.get_data_buffer_size_v2(buffer), np.float32).tolist()


def load(folder, graph, *flags):
    """The id and the description of a model in ONNX's text form."""
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]>{graph}'), folder / "net.onnx")
    subprocess.run(["atc-lite", "net.onnx", *flags], cwd=folder, check=True, capture_output=True)
    model, desc = do(acl.mdl.load_from_file(str(folder / "net.om"))), acl.mdl.create_desc()
    do(acl.mdl.get_desc(desc, model))
    return model, desc
