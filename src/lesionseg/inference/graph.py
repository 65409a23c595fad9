"""Writing a network as an ONNX graph."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data
from safetensors import safe_open

from lesionseg.models.segmenter import Segmenter


def write_onnx(model: Segmenter, size: tuple[int, int], path: Path) -> None:
    example = torch.zeros(2, *size, 3, dtype=torch.uint8)  # a batch of one would fix the batch size
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            model,
            (example,),
            input_names=["pixels"],
            output_names=["logits"],
            dynamic_shapes=({0: "batch"},),
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:  # the exporter notes stack traces, with this machine's paths
        del node.metadata_props[:]
    onnx.save(graph, path)


def share_weights(path: Path, weights: Path) -> bool:
    """Make the graph read its half-precision tensors from the weights' file, and not hold copies.

    Returns whether there were any. The bundle is then a quarter of the size.
    """
    with safe_open(weights, "np") as file:
        names = [name for name in file.keys() if file.get_slice(name).get_dtype() == "F16"]  # noqa: SIM118
        halves = {file.get_tensor(name).tobytes() for name in names}
    if not halves:
        return False
    content, model, nodes = weights.read_bytes(), onnx.load(path), []
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype != np.float32 or values.ndim < 2:
            continue
        with np.errstate(over="ignore"):
            half = values.astype(np.float16)
        # Fusion changes some, and the exporter turns those of linear layers.
        if half.tobytes() not in halves or not np.array_equal(half, values):
            continue
        name = tensor.name
        tensor.name, tensor.data_type = f"{name}.half", TensorProto.FLOAT16
        set_external_data(tensor, weights.name, content.index(half.tobytes()), half.nbytes)
        tensor.ClearField("raw_data")
        nodes.append(helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
    for node in nodes:
        model.graph.node.insert(0, node)
    path.write_bytes(model.SerializeToString())
    return bool(nodes)
