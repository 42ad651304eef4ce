"""DVPP V1: decoding, encoding and transforming images."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

from ._library import Address, Function, Handle, Int, Out, Size, Unsigned, array_of, bind, library, refuse
from ._memory import allocating, freeing, reading, refusal

dvpp_malloc = allocating(bind("acldvppMalloc", Out(Address), Size))
dvpp_free = freeing(bind("acldvppFree", Address))

dvpp_create_channel_desc = bind("acldvppCreateChannelDesc", returns=Handle)
dvpp_destroy_channel_desc = bind("acldvppDestroyChannelDesc", Handle)
dvpp_set_channel_desc_mode = bind("acldvppSetChannelDescMode", Handle, Unsigned)
dvpp_create_channel = bind("acldvppCreateChannel", Handle)
dvpp_destroy_channel = bind("acldvppDestroyChannel", Handle)
dvpp_get_channel_desc_channel_id = bind("acldvppGetChannelDescChannelId", Handle, returns=ctypes.c_uint64)

dvpp_create_pic_desc = bind("acldvppCreatePicDesc", returns=Handle)
dvpp_destroy_pic_desc = bind("acldvppDestroyPicDesc", Handle)
dvpp_set_pic_desc_data = bind("acldvppSetPicDescData", Handle, Address)
dvpp_get_pic_desc_data = bind("acldvppGetPicDescData", Handle, returns=Address)
dvpp_set_pic_desc_format = bind("acldvppSetPicDescFormat", Handle, Int)
dvpp_get_pic_desc_format = bind("acldvppGetPicDescFormat", Handle, returns=Int)
dvpp_set_pic_desc_size = bind("acldvppSetPicDescSize", Handle, Unsigned)
dvpp_get_pic_desc_size = bind("acldvppGetPicDescSize", Handle, returns=Unsigned)
dvpp_set_pic_desc_width = bind("acldvppSetPicDescWidth", Handle, Unsigned)
dvpp_get_pic_desc_width = bind("acldvppGetPicDescWidth", Handle, returns=Unsigned)
dvpp_set_pic_desc_height = bind("acldvppSetPicDescHeight", Handle, Unsigned)
dvpp_get_pic_desc_height = bind("acldvppGetPicDescHeight", Handle, returns=Unsigned)
dvpp_set_pic_desc_width_stride = bind("acldvppSetPicDescWidthStride", Handle, Unsigned)
dvpp_get_pic_desc_width_stride = bind("acldvppGetPicDescWidthStride", Handle, returns=Unsigned)
dvpp_set_pic_desc_height_stride = bind("acldvppSetPicDescHeightStride", Handle, Unsigned)
dvpp_get_pic_desc_height_stride = bind("acldvppGetPicDescHeightStride", Handle, returns=Unsigned)
dvpp_set_pic_desc_ret_code = bind("acldvppSetPicDescRetCode", Handle, Unsigned)
dvpp_get_pic_desc_ret_code = bind("acldvppGetPicDescRetCode", Handle, returns=Unsigned)
dvpp_create_batch_pic_desc = bind("acldvppCreateBatchPicDesc", Unsigned, returns=Handle)
dvpp_destroy_batch_pic_desc = bind("acldvppDestroyBatchPicDesc", Handle)
dvpp_get_pic_desc = bind("acldvppGetPicDesc", Handle, Unsigned, returns=Handle)

dvpp_create_roi_config = bind("acldvppCreateRoiConfig", Unsigned, Unsigned, Unsigned, Unsigned, returns=Handle)
dvpp_destroy_roi_config = bind("acldvppDestroyRoiConfig", Handle)
dvpp_set_roi_config = bind("acldvppSetRoiConfig", Handle, Unsigned, Unsigned, Unsigned, Unsigned)
dvpp_set_roi_config_left = bind("acldvppSetRoiConfigLeft", Handle, Unsigned)
dvpp_set_roi_config_right = bind("acldvppSetRoiConfigRight", Handle, Unsigned)
dvpp_set_roi_config_top = bind("acldvppSetRoiConfigTop", Handle, Unsigned)
dvpp_set_roi_config_bottom = bind("acldvppSetRoiConfigBottom", Handle, Unsigned)
dvpp_create_resize_config = bind("acldvppCreateResizeConfig", returns=Handle)
dvpp_destroy_resize_config = bind("acldvppDestroyResizeConfig", Handle)
dvpp_set_resize_config_interpolation = bind("acldvppSetResizeConfigInterpolation", Handle, Unsigned)
dvpp_get_resize_config_interpolation = bind("acldvppGetResizeConfigInterpolation", Handle, returns=Unsigned)
dvpp_create_border_config = bind("acldvppCreateBorderConfig", returns=Handle)
dvpp_destroy_border_config = bind("acldvppDestroyBorderConfig", Handle)
dvpp_set_border_config_border_type = bind("acldvppSetBorderConfigBorderType", Handle, Int)
dvpp_get_border_config_border_type = bind("acldvppGetBorderConfigBorderType", Handle, returns=Int)
dvpp_set_border_config_left = bind("acldvppSetBorderConfigLeft", Handle, Unsigned)
dvpp_get_border_config_left = bind("acldvppGetBorderConfigLeft", Handle, returns=Unsigned)
dvpp_set_border_config_right = bind("acldvppSetBorderConfigRight", Handle, Unsigned)
dvpp_get_border_config_right = bind("acldvppGetBorderConfigRight", Handle, returns=Unsigned)
dvpp_set_border_config_top = bind("acldvppSetBorderConfigTop", Handle, Unsigned)
dvpp_get_border_config_top = bind("acldvppGetBorderConfigTop", Handle, returns=Unsigned)
dvpp_set_border_config_bottom = bind("acldvppSetBorderConfigBottom", Handle, Unsigned)
dvpp_get_border_config_bottom = bind("acldvppGetBorderConfigBottom", Handle, returns=Unsigned)
dvpp_set_border_config_value = bind("acldvppSetBorderConfigValue", Handle, Unsigned, ctypes.c_double)
dvpp_get_border_config_value = bind("acldvppGetBorderConfigValue", Handle, Unsigned, returns=ctypes.c_double)
dvpp_create_jpege_config = bind("acldvppCreateJpegeConfig", returns=Handle)
dvpp_destroy_jpege_config = bind("acldvppDestroyJpegeConfig", Handle)
dvpp_set_jpege_config_level = bind("acldvppSetJpegeConfigLevel", Handle, Unsigned)
dvpp_get_jpege_config_level = bind("acldvppGetJpegeConfigLevel", Handle, returns=Unsigned)

dvpp_jpeg_predict_enc_size = bind("acldvppJpegPredictEncSize", Handle, Handle, Out(Unsigned))
dvpp_jpeg_decode_async = bind("acldvppJpegDecodeAsync", Handle, Address, Unsigned, Handle, Handle)
dvpp_png_decode_async = bind("acldvppPngDecodeAsync", Handle, Address, Unsigned, Handle, Handle)
dvpp_vpc_resize_async = bind("acldvppVpcResizeAsync", *[Handle] * 5)
dvpp_vpc_convert_color_async = bind("acldvppVpcConvertColorAsync", *[Handle] * 4)
dvpp_vpc_crop_async = bind("acldvppVpcCropAsync", *[Handle] * 5)
dvpp_vpc_crop_resize_async = bind("acldvppVpcCropResizeAsync", *[Handle] * 6)
dvpp_vpc_crop_and_paste_async = bind("acldvppVpcCropAndPasteAsync", *[Handle] * 6)
dvpp_vpc_crop_resize_paste_async = bind("acldvppVpcCropResizePasteAsync", *[Handle] * 7)
dvpp_vpc_make_border_async = bind("acldvppVpcMakeBorderAsync", *[Handle] * 5)

_FILE = (Address, Unsigned)
_INFO = (Out(Unsigned), Out(Unsigned), Out(Int))
dvpp_jpeg_get_image_info = reading(bind("acldvppJpegGetImageInfo", *_FILE, *_INFO), 3)
dvpp_jpeg_get_image_info_v2 = reading(bind("acldvppJpegGetImageInfoV2", *_FILE, *_INFO, Out(Int)), 4)
dvpp_png_get_image_info = reading(bind("acldvppPngGetImageInfo", *_FILE, *_INFO), 3)
dvpp_jpeg_predict_dec_size = reading(bind("acldvppJpegPredictDecSize", *_FILE, Int, Out(Unsigned)), 1)
dvpp_png_predict_dec_size = reading(bind("acldvppPngPredictDecSize", *_FILE, Int, Out(Unsigned)), 1)
_encode = bind("acldvppJpegEncodeAsync", Handle, Handle, Address, Address, Handle, Handle)


def dvpp_jpeg_encode_async(channel: int, picture: int, data: int, size_address: int, config: int, stream: int) -> int:
    """At `size_address` is a 32-bit number: the room at `data`, and afterwards the file's length."""
    return int(refusal("size", size_address, 4, True) or _encode(channel, picture, data, size_address, config, stream))


def _batch(name: str, lists: int, resizes: bool) -> Function:
    """It takes `lists` lists of areas or borders. One with no resize configuration returns its outputs too."""
    kinds = [ctypes.c_void_p, Unsigned, Handle, *[ctypes.c_void_p] * lists, *[Handle] * (2 if resizes else 1)]
    function = bind(f"acldvppVpcBatch{name}Async", Handle, Handle, *kinds)

    def call(channel: int, inputs: int, counts: Sequence[int], outputs: int, *rest: Any) -> Any:
        numbers = array_of(Unsigned, counts)
        arrays = [array_of(Handle, items) for items in rest[:lists]]
        if any(len(items) < sum(numbers) for items in arrays):
            code = refuse(f"the counts add up to {sum(numbers)}, but a list of areas or borders is shorter")
        else:
            code = function(channel, inputs, numbers, len(numbers), outputs, *arrays, *rest[lists:])
        return code if resizes else (outputs, code)

    return call


dvpp_vpc_batch_crop_async = _batch("Crop", 1, resizes=False)
dvpp_vpc_batch_crop_and_paste_async = _batch("CropAndPaste", 2, resizes=False)
dvpp_vpc_batch_crop_resize_async = _batch("CropResize", 1, resizes=True)
dvpp_vpc_batch_crop_resize_paste_async = _batch("CropResizePaste", 2, resizes=True)
dvpp_vpc_batch_crop_resize_make_border_async = _batch("CropResizeMakeBorder", 2, resizes=True)


def __getattr__(name: str) -> Function:
    """The video calls, which fail as they do in C."""
    first, *others = name.split("_")
    symbol = "acl" + first + "".join(word.capitalize() for word in others)
    if not (first in ("vdec", "venc") or "stream_desc" in name) or not hasattr(library, symbol):
        raise AttributeError(f"module 'acl.media' has no attribute {name!r}")
    function = bind(symbol)
    return lambda *_: function()
