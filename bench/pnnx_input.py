"""Rewrites what pnnx cannot take in a text model. No rewrite changes the outputs or the work of a run."""

from __future__ import annotations

import numpy as np
import onnx
from onnx import numpy_helper

TRACED_INDEX = 7  # pnnx folds constants by running the model with this value in its integer inputs
RESHAPES = {"Unsqueeze", "Squeeze", "Reshape"}


def pad_embeddings(graph: onnx.GraphProto) -> None:
    """Adds unused rows to tables that an input indexes, such as BERT's two token types."""
    inputs = {value.name for value in graph.input}
    for table in graph.initializer:
        readers = [node for node in graph.node if table.name in node.input]
        looked_up = all(
            node.op_type == "Gather" and node.input[1] in inputs and all(axis.i == 0 for axis in node.attribute)
            for node in readers
        )
        if readers and looked_up and len(table.dims) == 2 and table.dims[0] <= TRACED_INDEX:
            padded = np.pad(numpy_helper.to_array(table), ((0, TRACED_INDEX + 1 - table.dims[0]), (0, 0)))
            table.CopyFrom(numpy_helper.from_array(padded, table.name))


def hoist_casts(graph: onnx.GraphProto) -> set[str]:
    """Makes float inputs of those that are only reshaped and cast, as masks are, and returns their names."""
    hoisted = set()
    for value in graph.input:
        path = [value.name]
        while len(readers := [node for node in graph.node if path[-1] in node.input]) == 1:
            node = readers[0]
            if node.op_type == "Cast" and onnx.helper.get_node_attr_value(node, "to") == onnx.TensorProto.FLOAT:
                node.op_type = "Identity"
                del node.attribute[:]
                for described in [*graph.input, *graph.value_info]:
                    if described.name in path:
                        described.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
                hoisted.add(value.name)
            if node.op_type not in RESHAPES or node.input[0] != path[-1]:
                break
            path.append(node.output[0])
    return hoisted
