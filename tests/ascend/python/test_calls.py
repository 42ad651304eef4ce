"""pyACL's conventions, its models and its memory."""

import ctypes
import gc
import inspect
import mmap
import subprocess
import threading

import numpy as np
import pytest

import acl
from board import BAD, TO_DEVICE, TO_HOST, dataset_of, do, download, floats_in, load, upload

SUM = "g (float[N,2] a, float[2] b) => (float[N,2] y) { y = Add(a, b) }"
A, B = np.arange(6, dtype=np.float32), np.float32([10, 20])


def test_a_failure_is_a_code():
    _, code = acl.rt.get_device()
    assert code != 0
    assert "aclInit" in acl.get_recent_err_msg()
    assert acl.get_soc_name() == "Ascend310P3"
    assert acl.media.vdec_create_channel_desc() == 0
    assert acl.media.venc_create_channel(0) == 200001
    assert not hasattr(acl.media, "vdec_nothing")
    with pytest.raises(TypeError):
        acl.rt.set_device("0")


def test_a_ranged_model(device, tmp_path):
    model, desc = load(tmp_path, SUM, "--input_shape=a:1~8,2")
    assert do(acl.mdl.get_input_dims(desc, 0)) == {"name": "a", "dimCount": 2, "dims": [-1, 2]}
    assert do(acl.mdl.get_input_dims_range(desc, 0)) == {"rangeCount": 2, "range": [[1, 8], [2, 2]]}
    assert (acl.mdl.get_num_inputs(desc), acl.mdl.get_input_name_by_index(desc, 1)) == (2, "b")
    inputs, outputs = dataset_of(A, B), dataset_of(None)
    assert acl.mdl.set_dataset_tensor_desc(inputs, acl.create_tensor_desc(0, [3, 2], 2), 0) == (inputs, 0)
    do(acl.mdl.execute(model, inputs, outputs))
    assert floats_in(outputs) == [10, 21, 12, 23, 14, 25]
    result = acl.mdl.get_dataset_tensor_desc(outputs, 0)
    assert (acl.get_tensor_desc_size(result), acl.get_tensor_desc_dim_v2(result, 0)) == (24, (3, 0))


def test_a_model_loads_from_memory_and_by_options(device, tmp_path):
    load(tmp_path, SUM, "--input_shape=a:3,2")
    file = (tmp_path / "net.om").read_bytes()
    models = [do(acl.mdl.load_from_mem(acl.util.bytes_to_ptr(file), len(file)))]
    handle = acl.mdl.create_config_handle()
    for options in ({1: 1, 2: str(tmp_path / "net.om")}, {1: 3, 3: acl.util.bytes_to_ptr(file), 4: len(file)}):
        for option in options.items():
            do(acl.mdl.set_config_opt(handle, *option))
        models.append(do(acl.mdl.load_with_config(handle)))
    for model in models:
        outputs = dataset_of(None)
        do(acl.mdl.execute(model, dataset_of(A, B), outputs))
        assert floats_in(outputs) == [10, 21, 12, 23, 14, 25]
    do(acl.mdl.set_config_opt(handle, 3, 8))
    assert acl.mdl.load_with_config(handle) == (0, BAD)
    do(acl.mdl.destroy_config_handle(handle))


def test_gears(device, tmp_path):
    model, desc = load(tmp_path, SUM, "--input_shape=a:-1,2;b:2", "--dynamic_dims=1;3")
    gears = do(acl.mdl.get_input_dynamic_dims(desc, -1, do(acl.mdl.get_input_dynamic_gear_count(desc, -1))))
    assert [gear["dims"] for gear in gears] == [[1, 2, 2], [3, 2, 2]]
    inputs, outputs = dataset_of(A, B, B), dataset_of(None)
    do(acl.mdl.set_input_dynamic_dims(model, inputs, 2, gears[0]))
    do(acl.mdl.execute(model, inputs, outputs))
    assert floats_in(outputs) == [10, 21]
    _, desc = load(tmp_path, SUM, "--input_shape=a:-1,2", "--dynamic_batch_size=1,4")
    assert do(acl.mdl.get_dynamic_batch(desc)) == {"batchCount": 2, "batch": [1, 4]}
    graph = "g (float[1,1,H,W] x) => (float[1,1,H,W] y) { y = Relu(x) }"
    _, desc = load(tmp_path, graph, "--input_shape=x:1,1,-1,-1", "--dynamic_image_size=2,3;4,5")
    assert do(acl.mdl.get_dynamic_hw(desc, -1)) == {"hwCount": 2, "hw": [[2, 3], [4, 5]]}


def test_aipp(device, tmp_path):
    graph = "g (float[1,1,2,3] x) => (float[1,1,2,3] y) { y = Neg(x) }"
    (tmp_path / "a.cfg").write_text("aipp_op { aipp_mode: static input_format: YUV400_U8 var_reci_chn_2: 0.5 }")
    info = do(acl.mdl.get_first_aipp_info(load(tmp_path, graph, "--insert_op_conf=a.cfg")[0], 0))
    assert (info["inputFormat"], info["srcImageSizeW"], info["varReciChn2"]) == (4, 3, 0.5)
    assert [gear["srcDims"]["dims"] for gear in info["outDims"]] == [[1, 1, 2, 3]]

    (tmp_path / "a.cfg").write_text("aipp_op { aipp_mode: dynamic max_src_image_size: 64 }")
    model, _ = load(tmp_path, graph, "--insert_op_conf=a.cfg")
    assert acl.mdl.get_aipp_type(model, 0) == (2, 1, 0)
    inputs, outputs, aipp = dataset_of(np.arange(16, dtype=np.uint8), A), dataset_of(None), acl.mdl.create_aipp(1)
    do(acl.mdl.set_aipp_input_format(aipp, 4))
    do(acl.mdl.set_aipp_src_image_size(aipp, 4, 4))
    do(acl.mdl.set_aipp_crop_params(aipp, 1, 1, 2, 3, 2, 0))
    do(acl.mdl.set_aipp_pixel_var_reci(aipp, 2, 1, 1, 1, 0))
    do(acl.mdl.set_input_aipp(model, inputs, 1, aipp))
    do(acl.mdl.execute(model, inputs, outputs))
    assert floats_in(outputs) == [-18, -20, -22, -26, -28, -30]


def test_a_single_operator(device, tmp_path):
    tensor = '{"format": "ND", "shape": [2], "type": "float32"}'
    (tmp_path / "ops.json").write_text(
        f'[{{"op": "Mul", "input_desc": [{tensor}, {tensor}], "output_desc": [{tensor}]}}]'
    )
    subprocess.run(["atc-lite", "--singleop=ops.json", "--output=ops"], cwd=tmp_path, check=True, capture_output=True)
    do(acl.op.set_model_dir(str(tmp_path / "ops")))
    desc, (x, y) = acl.create_tensor_desc(0, [2], 2), (acl.create_data_buffer(upload(B), 8) for _ in range(2))
    do(acl.op.execute_v2("Mul", [desc, desc], [x, x], [desc], [y], acl.op.create_attr(), 0))
    do(acl.rt.synchronize_stream(0))
    assert download(acl.get_data_buffer_addr(y), 8, np.float32).tolist() == [100, 400]
    assert acl.op.execute_v2("Mul", [desc, desc], [x], [desc], [y], 0, 0) == BAD


def test_callbacks_run_on_the_subscribed_thread(device):
    def serve(_):
        while True:
            acl.rt.process_report(20)

    stream, thread, seen = do(acl.rt.create_stream()), do(acl.util.start_thread(serve, [])), []
    do(acl.rt.subscribe_report(thread, stream))
    do(acl.rt.launch_callback(lambda items: seen.append((items, threading.get_ident())), [1, "a"], 1, stream))
    do(acl.rt.synchronize_stream(stream))
    assert seen == [([1, "a"], thread)]
    do(acl.rt.unsubscribe_report(thread, stream))
    do(acl.util.stop_thread(thread))
    assert thread not in [alive.ident for alive in threading.enumerate()]
    assert acl.util.stop_thread(thread) == BAD


def test_the_exception_callback(device, tmp_path):
    model, _ = load(tmp_path, "g (float[2] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }")
    seen = []
    do(acl.rt.set_exception_info_callback(lambda info: seen.append(acl.rt.get_error_code_from_exception_info(info))))
    assert seen == [acl.mdl.execute(model, dataset_of(B, np.int64([7])), dataset_of(None))]


def test_objects_and_addresses(device):
    addresses = [acl.util.bytes_to_ptr(np.full(1 << 20, k, np.uint8).tobytes()) for k in range(3)]
    assert [acl.util.ptr_to_bytes(address + 5, 2) for address in addresses] == [b"\0\0", b"\1\1", b"\2\2"]
    transposed = A.reshape(2, 3).T
    with pytest.warns(UserWarning, match="not contiguous"):
        np.testing.assert_array_equal(acl.util.ptr_to_numpy(acl.util.numpy_to_ptr(transposed), (3, 2), 11), transposed)
    address, contiguous = acl.util.numpy_contiguous_to_ptr(transposed)
    assert (address, contiguous.flags.c_contiguous) == (contiguous.ctypes.data, True)
    assert acl.util.ptr_to_bytes(0, 0) == b""
    assert acl.util.ptr_to_numpy(acl.util.bytes_to_ptr(b"\0\x3c"), (1,), 23).tolist() == [1]


def test_an_array_views_a_block_and_outlives_it(device):
    block = do(acl.rt.malloc_host(24))
    view = acl.util.ptr_to_numpy(block, (6,), 11)
    do(acl.rt.memcpy(block, 24, upload(A), 24, TO_HOST))
    do(acl.rt.free_host(block))
    assert acl.rt.free_host(block) == BAD
    for _ in range(2000):
        other = do(acl.rt.malloc_host(24))
        do(acl.rt.memset(other, 24, 255, 24))
        do(acl.rt.free_host(other))
    assert view.tolist() == A.tolist()
    del view
    gc.collect()
    assert acl.rt.memset(block, 24, 0, 24) == BAD


def test_a_wrong_address_gives_a_code(device):
    block, small = upload(bytes(8192)), np.zeros(4, np.uint8)
    for address in (None, 8, -1, 1 << 62, acl.util.numpy_to_ptr(small), acl.mdl.create_desc()):
        assert acl.rt.memcpy(block, 8192, address, 8192, TO_DEVICE) == BAD
        assert "src: 8192 bytes" in acl.get_recent_err_msg()
        assert acl.rt.memcpy(address, 8192, block, 8192, TO_HOST) == BAD
        assert acl.rt.memcpy2d(address, 64, block, 64, 64, 2, TO_HOST) == BAD
        assert acl.mdl.load_from_mem(address, 8192) == (0, BAD)
        assert acl.media.dvpp_jpeg_get_image_info(address, 8192) == (0, 0, 0, BAD)
        assert acl.rt.free(address) == BAD
        with pytest.raises(ValueError, match="8192 bytes"):
            acl.util.ptr_to_bytes(address, 8192)
    read_only = np.frombuffer(mmap.mmap(-1, 4096, prot=mmap.PROT_READ), np.uint8)
    assert acl.rt.memcpy(read_only.ctypes.data, 4, block, 4, TO_HOST) == BAD
    foreign = ctypes.create_string_buffer(b"abc")
    do(acl.rt.memcpy(block, 3, ctypes.addressof(foreign), 3, TO_DEVICE))
    assert download(block, 3).tobytes() == b"abc"


@pytest.mark.parametrize("module", [acl, acl.rt, acl.mdl, acl.op, acl.media])
@pytest.mark.parametrize("number", [0, 24, 123456789])
def test_no_call_crashes_on_wrong_handles(device, module, number):
    waits_or_prints = ("finalize", "process_report", "app_log")
    plain = [
        function
        for name, function in vars(module).items()
        if inspect.isfunction(function)
        and function.__name__ == "call"
        and name not in waits_or_prints
        and name[0] != "_"
    ]
    answered = set()
    for function in plain:
        for count in range(18):
            try:
                function(*[number] * count)
                answered.add(function)
            except TypeError:
                pass
    assert len(answered) >= len(plain) // 4
