"""pyACL on omlite: Ascend's Python interface, over libascendcl. docs/pyacl.md has its conventions."""

from __future__ import annotations

import ctypes
import os

from . import mdl, media, op, rt, util
from ._library import Address, Counted, Handle, Int, Out, Size, Text, Unsigned, bind, recent_reason

__all__ = ["mdl", "media", "op", "rt", "util"]

_init = bind("aclInit", Text)
_log = bind("aclAppLog", Int, Text, Text, Unsigned, Text, Text, returns=None)


def init(config_path: str | os.PathLike[str] | None = None) -> int:
    return int(_init(config_path))


def app_log(level: int, message: str) -> None:
    _log(level, "", "python", 0, "%s", message)


get_recent_err_msg = recent_reason
finalize = bind("aclFinalize")
get_version = bind("aclrtGetVersion", Out(Int), Out(Int), Out(Int))
get_soc_name = bind("aclrtGetSocName", returns=Text)
data_type_size = bind("aclDataTypeSize", Int, returns=Size)
float16_to_float = bind("aclFloat16ToFloat", ctypes.c_uint16, returns=ctypes.c_float)
float_to_float16 = bind("aclFloatToFloat16", ctypes.c_float, returns=ctypes.c_uint16)

create_data_buffer = bind("aclCreateDataBuffer", Address, Size, returns=Handle)
destroy_data_buffer = bind("aclDestroyDataBuffer", Handle)
update_data_buffer = bind("aclUpdateDataBuffer", Handle, Address, Size)
get_data_buffer_addr = bind("aclGetDataBufferAddr", Handle, returns=Address)
get_data_buffer_size = bind("aclGetDataBufferSize", Handle, returns=Unsigned)
get_data_buffer_size_v2 = bind("aclGetDataBufferSizeV2", Handle, returns=Size)

create_tensor_desc = bind("aclCreateTensorDesc", Int, Counted(ctypes.c_int64), Int, returns=Handle)
destroy_tensor_desc = bind("aclDestroyTensorDesc", Handle, returns=None)
get_tensor_desc_size = bind("aclGetTensorDescSize", Handle, returns=Size)
get_tensor_desc_element_count = bind("aclGetTensorDescElementCount", Handle, returns=Size)
get_tensor_desc_num_dims = bind("aclGetTensorDescNumDims", Handle, returns=Size)
get_tensor_desc_dim = bind("aclGetTensorDescDim", Handle, Size, returns=ctypes.c_int64)
get_tensor_desc_dim_v2 = bind("aclGetTensorDescDimV2", Handle, Size, Out(ctypes.c_int64))
get_tensor_desc_type = bind("aclGetTensorDescType", Handle)
get_tensor_desc_format = bind("aclGetTensorDescFormat", Handle)
set_tensor_desc_name = bind("aclSetTensorDescName", Handle, Text, returns=None)
get_tensor_desc_name = bind("aclGetTensorDescName", Handle, returns=Text)
get_tensor_desc_by_index = bind("aclGetTensorDescByIndex", Handle, Size, returns=Handle)
get_tensor_desc_address = bind("aclGetTensorDescAddress", Handle, returns=Address)
set_tensor_format = bind("aclSetTensorFormat", Handle, Int)
set_tensor_shape = bind("aclSetTensorShape", Handle, Counted(ctypes.c_int64))
set_tensor_origin_format = bind("aclSetTensorOriginFormat", Handle, Int)
set_tensor_origin_shape = bind("aclSetTensorOriginShape", Handle, Counted(ctypes.c_int64))
