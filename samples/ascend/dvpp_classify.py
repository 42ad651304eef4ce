"""Classifies JPEG files through pyACL: DVPP decodes and resizes, and the model's AIPP does the rest.

atc --model=resnet50.onnx --framework=5 --output=resnet50 --insert_op_conf=imagenet.cfg
python dvpp_classify.py resnet50.om dog.jpg
"""

import sys
from array import array
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import acl

NV12 = 1
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2


def check(result: Any) -> Any:
    """Takes a call's code, or its results and then its code. Returns the first result."""
    *values, code = result if isinstance(result, tuple) else (result,)
    if code != 0:
        sys.exit(acl.get_recent_err_msg())
    return values[0] if values else None


def device_memory(resources: ExitStack, size: int) -> int:
    address: int = check(acl.media.dvpp_malloc(size))
    resources.callback(acl.media.dvpp_free, address)
    return address


def dataset_of(resources: ExitStack, address: int, size: int) -> int:
    dataset: int = acl.mdl.create_dataset()
    buffer = acl.create_data_buffer(address, size)
    resources.callback(acl.mdl.destroy_dataset, dataset)
    resources.callback(acl.destroy_data_buffer, buffer)
    check(acl.mdl.add_dataset_buffer(dataset, buffer))
    return dataset


def describe_nv12(resources: ExitStack, address: int, size: int, width: int = 0, height: int = 0) -> int:
    picture: int = acl.media.dvpp_create_pic_desc()
    resources.callback(acl.media.dvpp_destroy_pic_desc, picture)
    check(acl.media.dvpp_set_pic_desc_data(picture, address))
    check(acl.media.dvpp_set_pic_desc_size(picture, size))
    check(acl.media.dvpp_set_pic_desc_format(picture, NV12))
    check(acl.media.dvpp_set_pic_desc_width(picture, width))
    check(acl.media.dvpp_set_pic_desc_width_stride(picture, width))
    check(acl.media.dvpp_set_pic_desc_height(picture, height))
    check(acl.media.dvpp_set_pic_desc_height_stride(picture, height))
    return picture


def decode_and_resize(file: bytes, channel: int, resized: int, stream: int) -> None:
    with ExitStack() as resources:
        source = acl.util.bytes_to_ptr(file)
        size = check(acl.media.dvpp_jpeg_predict_dec_size(source, len(file), NV12))
        jpeg = device_memory(resources, len(file))
        decoded = describe_nv12(resources, device_memory(resources, size), size)
        check(acl.rt.memcpy(jpeg, len(file), source, len(file), HOST_TO_DEVICE))
        check(acl.media.dvpp_jpeg_decode_async(channel, jpeg, len(file), decoded, stream))
        check(acl.rt.synchronize_stream(stream))  # The description now has the picture's size and strides.

        bilinear = acl.media.dvpp_create_resize_config()
        resources.callback(acl.media.dvpp_destroy_resize_config, bilinear)
        check(acl.media.dvpp_vpc_resize_async(channel, decoded, resized, bilinear, stream))
        check(acl.rt.synchronize_stream(stream))


def classify(resources: ExitStack, model_path: str, paths: list[str]) -> None:
    check(acl.init())
    resources.callback(acl.finalize)
    check(acl.rt.set_device(0))
    resources.callback(acl.rt.reset_device, 0)
    stream = check(acl.rt.create_stream())
    resources.callback(acl.rt.destroy_stream, stream)
    channel = acl.media.dvpp_create_channel_desc()
    resources.callback(acl.media.dvpp_destroy_channel_desc, channel)
    check(acl.media.dvpp_create_channel(channel))
    resources.callback(acl.media.dvpp_destroy_channel, channel)

    model = check(acl.mdl.load_from_file(model_path))
    resources.callback(acl.mdl.unload, model)
    desc = acl.mdl.create_desc()
    resources.callback(acl.mdl.destroy_desc, desc)
    check(acl.mdl.get_desc(desc, model))
    aipp, _ = acl.mdl.get_first_aipp_info(model, 0)
    if aipp["inputFormat"] != NV12 or acl.mdl.get_output_data_type(desc, 0) != 0:
        sys.exit("the model must take NV12 and give f32 scores; convert it with --insert_op_conf=imagenet.cfg")
    input_size, output_size = acl.mdl.get_input_size_by_index(desc, 0), acl.mdl.get_output_size_by_index(desc, 0)
    image, output = device_memory(resources, input_size), device_memory(resources, output_size)
    resized = describe_nv12(resources, image, input_size, aipp["srcImageSizeW"], aipp["srcImageSizeH"])
    inputs, outputs = dataset_of(resources, image, input_size), dataset_of(resources, output, output_size)
    on_host = check(acl.rt.malloc_host(output_size))
    resources.callback(acl.rt.free_host, on_host)

    for path in paths:
        decode_and_resize(Path(path).read_bytes(), channel, resized, stream)
        check(acl.mdl.execute(model, inputs, outputs))
        check(acl.rt.memcpy(on_host, output_size, output, output_size, DEVICE_TO_HOST))
        scores = array("f", acl.util.ptr_to_bytes(on_host, output_size))
        name = "".join(letter if letter.isprintable() else "?" for letter in path)
        print(f"{name}: class {scores.index(max(scores))}, score {max(scores):.4f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("usage: dvpp_classify.py MODEL.om JPEG...")
    try:
        with ExitStack() as stack:
            classify(stack, sys.argv[1], sys.argv[2:])
    except OSError as error:
        sys.exit(str(error))
