"""Offline models: loading, describing and running them."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from typing import Any

from ._library import Address, Handle, Int, Out, Size, Text, Unsigned, array_of, bind, refuse, to_c
from ._memory import reading, refusal
from ._records import MOST, AippInfo, Batches, Dims, DimsRange, ImageSizes

load_from_file = bind("aclmdlLoadFromFile", Text, Out(Unsigned))
load_from_file_with_mem = bind("aclmdlLoadFromFileWithMem", Text, Out(Unsigned), Address, Size, Address, Size)
query_size = bind("aclmdlQuerySize", Text, Out(Size), Out(Size))
unload = bind("aclmdlUnload", Unsigned)
load_from_mem = reading(bind("aclmdlLoadFromMem", Address, Size, Out(Unsigned)), 1)
load_from_mem_with_mem = reading(
    bind("aclmdlLoadFromMemWithMem", Address, Size, Out(Unsigned), Address, Size, Address, Size), 1
)
query_size_from_mem = reading(bind("aclmdlQuerySizeFromMem", Address, Size, Out(Size), Out(Size)), 2)

create_desc = bind("aclmdlCreateDesc", returns=Handle)
destroy_desc = bind("aclmdlDestroyDesc", Handle)
get_desc = bind("aclmdlGetDesc", Handle, Unsigned)
get_desc_from_file = bind("aclmdlGetDescFromFile", Handle, Text)
get_num_inputs = bind("aclmdlGetNumInputs", Handle, returns=Size)
get_num_outputs = bind("aclmdlGetNumOutputs", Handle, returns=Size)
get_input_size_by_index = bind("aclmdlGetInputSizeByIndex", Handle, Size, returns=Size)
get_input_name_by_index = bind("aclmdlGetInputNameByIndex", Handle, Size, returns=Text)
get_input_index_by_name = bind("aclmdlGetInputIndexByName", Handle, Text, Out(Size))
get_input_data_type = bind("aclmdlGetInputDataType", Handle, Size)
get_input_format = bind("aclmdlGetInputFormat", Handle, Size)
get_input_dims = bind("aclmdlGetInputDims", Handle, Size, Out(Dims))
get_output_size_by_index = bind("aclmdlGetOutputSizeByIndex", Handle, Size, returns=Size)
get_output_name_by_index = bind("aclmdlGetOutputNameByIndex", Handle, Size, returns=Text)
get_output_index_by_name = bind("aclmdlGetOutputIndexByName", Handle, Text, Out(Size))
get_output_data_type = bind("aclmdlGetOutputDataType", Handle, Size)
get_output_format = bind("aclmdlGetOutputFormat", Handle, Size)
get_output_dims = bind("aclmdlGetOutputDims", Handle, Size, Out(Dims))
get_input_dims_v2 = bind("aclmdlGetInputDimsV2", Handle, Size, Out(Dims))
get_input_dims_range = bind("aclmdlGetInputDimsRange", Handle, Size, Out(DimsRange))
get_cur_output_dims = bind("aclmdlGetCurOutputDims", Handle, Size, Out(Dims))
get_tensor_real_name = bind("aclmdlGetTensorRealName", Handle, Text, returns=Text)

create_dataset = bind("aclmdlCreateDataset", returns=Handle)
destroy_dataset = bind("aclmdlDestroyDataset", Handle)
get_dataset_num_buffers = bind("aclmdlGetDatasetNumBuffers", Handle, returns=Size)
get_dataset_buffer = bind("aclmdlGetDatasetBuffer", Handle, Size, returns=Handle)
get_dataset_tensor_desc = bind("aclmdlGetDatasetTensorDesc", Handle, Size, returns=Handle)
execute = bind("aclmdlExecute", Unsigned, Handle, Handle)
execute_async = bind("aclmdlExecuteAsync", Unsigned, Handle, Handle, Handle)
execute_v2 = bind("aclmdlExecuteV2", Unsigned, Handle, Handle, Handle, Handle)
create_exec_config_handle = bind("aclmdlCreateExecConfigHandle", returns=Handle)
destroy_exec_config_handle = bind("aclmdlDestroyExecConfigHandle", Handle)

get_dynamic_batch = bind("aclmdlGetDynamicBatch", Handle, Out(Batches))
get_dynamic_hw = bind("aclmdlGetDynamicHW", Handle, Size, Out(ImageSizes))
get_input_dynamic_gear_count = bind("aclmdlGetInputDynamicGearCount", Handle, Size, Out(Size))
set_dynamic_batch_size = bind("aclmdlSetDynamicBatchSize", Unsigned, Handle, Size, ctypes.c_uint64)
set_dynamic_hw_size = bind("aclmdlSetDynamicHWSize", Unsigned, Handle, Size, ctypes.c_uint64, ctypes.c_uint64)

get_aipp_type = bind("aclmdlGetAippType", Unsigned, Size, Out(Int), Out(Size))
get_first_aipp_info = bind("aclmdlGetFirstAippInfo", Unsigned, Size, Out(AippInfo))
create_aipp = bind("aclmdlCreateAIPP", ctypes.c_uint64, returns=Handle)
destroy_aipp = bind("aclmdlDestroyAIPP", Handle)
set_aipp_input_format = bind("aclmdlSetAIPPInputFormat", Handle, Int)
set_aipp_src_image_size = bind("aclmdlSetAIPPSrcImageSize", Handle, Int, Int)
set_aipp_csc_params = bind(
    "aclmdlSetAIPPCscParams", Handle, ctypes.c_int8, *[ctypes.c_int16] * 9, *[ctypes.c_uint8] * 6
)
set_aipp_rbuv_swap_switch = bind("aclmdlSetAIPPRbuvSwapSwitch", Handle, ctypes.c_int8)
set_aipp_ax_swap_switch = bind("aclmdlSetAIPPAxSwapSwitch", Handle, ctypes.c_int8)
set_aipp_scf_params = bind("aclmdlSetAIPPScfParams", Handle, ctypes.c_int8, Int, Int, Int, Int, ctypes.c_uint64)
set_aipp_crop_params = bind("aclmdlSetAIPPCropParams", Handle, ctypes.c_int8, Int, Int, Int, Int, ctypes.c_uint64)
set_aipp_padding_params = bind("aclmdlSetAIPPPaddingParams", Handle, ctypes.c_int8, Int, Int, Int, Int, ctypes.c_uint64)
set_aipp_dtc_pixel_mean = bind("aclmdlSetAIPPDtcPixelMean", Handle, *[ctypes.c_int16] * 4, ctypes.c_uint64)
set_aipp_dtc_pixel_min = bind("aclmdlSetAIPPDtcPixelMin", Handle, *[ctypes.c_float] * 4, ctypes.c_uint64)
set_aipp_pixel_var_reci = bind("aclmdlSetAIPPPixelVarReci", Handle, *[ctypes.c_float] * 4, ctypes.c_uint64)
set_input_aipp = bind("aclmdlSetInputAIPP", Unsigned, Handle, Size, Handle)
set_aipp_by_input_index = bind("aclmdlSetAIPPByInputIndex", Unsigned, Handle, Size, Handle)

init_dump = bind("aclmdlInitDump")
set_dump = bind("aclmdlSetDump", Text)
finalize_dump = bind("aclmdlFinalizeDump")

_get_desc_from_mem = bind("aclmdlGetDescFromMem", Handle, Address, Size)
_add_buffer = bind("aclmdlAddDatasetBuffer", Handle, Handle)
_set_tensor_desc = bind("aclmdlSetDatasetTensorDesc", Handle, Handle, Size)
_set_exec_option = bind("aclmdlSetExecConfigOpt", Handle, Int, ctypes.c_void_p, Size)
_get_dynamic_dims = bind("aclmdlGetInputDynamicDims", Handle, Size, ctypes.c_void_p, Size)
_set_dynamic_dims = bind("aclmdlSetInputDynamicDims", Unsigned, Handle, Size, ctypes.c_void_p)
create_config_handle = bind("aclmdlCreateConfigHandle", returns=Handle)
_destroy_config = bind("aclmdlDestroyConfigHandle", Handle)
_set_option = bind("aclmdlSetConfigOpt", Handle, Int, ctypes.c_void_p, Size)
_load_with_config = bind("aclmdlLoadWithConfig", Handle, Out(Unsigned))

_PRIORITY, _PATH, _FILE_ADDRESS, _FILE_SIZE = 0, 2, 3, 4
_load_options: dict[int, dict[int, Any]] = {}


def set_config_opt(handle: int, option: int, value: int | str) -> int:
    item = to_c({_PRIORITY: Int, _PATH: Text}.get(option, Size), value)
    code: int = _set_option(handle, option, ctypes.byref(item), ctypes.sizeof(item))
    if code == 0:
        _load_options.setdefault(handle, {})[option] = value
    return code


def load_with_config(handle: int) -> tuple[int, int]:
    options = _load_options.get(handle, {})
    code = refusal("the data", options.get(_FILE_ADDRESS), options.get(_FILE_SIZE))
    return (0, code) if code != 0 else _load_with_config(handle)


def destroy_config_handle(handle: int) -> int:
    _load_options.pop(handle, None)
    return int(_destroy_config(handle))


def get_desc_from_mem(desc: int, address: int, size: int) -> int:
    return int(refusal("the data", address, size) or _get_desc_from_mem(desc, address, size))


def add_dataset_buffer(dataset: int, buffer: int) -> tuple[int, int]:
    return dataset, _add_buffer(dataset, buffer)


def set_dataset_tensor_desc(dataset: int, desc: int, index: int) -> tuple[int, int]:
    return dataset, _set_tensor_desc(dataset, desc, index)


def set_exec_config_opt(handle: int, option: int, value: int) -> int:
    return int(_set_exec_option(handle, option, array_of(Int, [value]), ctypes.sizeof(Int)))


def get_input_dynamic_dims(desc: int, index: int, gear_count: int) -> tuple[list[dict[str, Any]], int]:
    gears = (Dims * max(0, min(gear_count, MOST)))()
    code = _get_dynamic_dims(desc, index, gears, len(gears))
    return [gear.to_dict() for gear in gears if gear.dimCount > 0], code


def set_input_dynamic_dims(model_id: int, dataset: int, index: int, dims: Mapping[str, Any]) -> int:
    sizes = array_of(ctypes.c_int64, dims["dims"])
    if len(sizes) > MOST:
        return refuse(f"there are {len(sizes)} dimensions, which is over {MOST}")
    record = Dims(dimCount=dims.get("dimCount", len(sizes)), dims=tuple(sizes))
    return int(_set_dynamic_dims(model_id, dataset, index, ctypes.byref(record)))
