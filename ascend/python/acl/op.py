"""Single operators, converted by `atc --singleop`."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence

from ._library import Address, Counted, Handle, Int, Out, Size, Text, array_of, bind, refuse
from ._memory import reading

load = reading(bind("aclopLoad", Address, Size))
set_model_dir = bind("aclopSetModelDir", Text)
create_attr = bind("aclopCreateAttr", returns=Handle)
destroy_attr = bind("aclopDestroyAttr", Handle, returns=None)
set_attr_bool = bind("aclopSetAttrBool", Handle, Text, ctypes.c_uint8)
set_attr_int = bind("aclopSetAttrInt", Handle, Text, ctypes.c_int64)
set_attr_float = bind("aclopSetAttrFloat", Handle, Text, ctypes.c_float)
set_attr_string = bind("aclopSetAttrString", Handle, Text, Text)
set_attr_data_type = bind("aclopSetAttrDataType", Handle, Text, Int)
set_attr_list_bool = bind("aclopSetAttrListBool", Handle, Text, Counted(ctypes.c_uint8))
set_attr_list_int = bind("aclopSetAttrListInt", Handle, Text, Counted(ctypes.c_int64))
set_attr_list_float = bind("aclopSetAttrListFloat", Handle, Text, Counted(ctypes.c_float))
cast = bind("aclopCast", Handle, Handle, Handle, Handle, ctypes.c_uint8, Handle)
create_handle = bind("aclopCreateHandle", Text, Counted(Handle), Counted(Handle), Handle, Out(Handle))
destroy_handle = bind("aclopDestroyHandle", Handle, returns=None)
execute_with_handle = bind("aclopExecWithHandle", Handle, Counted(Handle), Counted(Handle), Handle)
_execute = bind(
    "aclopExecuteV2", Text, Counted(Handle), ctypes.c_void_p, Counted(Handle), ctypes.c_void_p, Handle, Handle
)


def execute_v2(
    op_type: str,
    input_descs: Sequence[int],
    inputs: Sequence[int],
    output_descs: Sequence[int],
    outputs: Sequence[int],
    attr: int,
    stream: int,
) -> int:
    if len(input_descs) != len(inputs) or len(output_descs) != len(outputs):
        return refuse("each description needs a buffer, and each buffer a description")
    return int(
        _execute(op_type, input_descs, array_of(Handle, inputs), output_descs, array_of(Handle, outputs), attr, stream)
    )


execute = execute_v2
