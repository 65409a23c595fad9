"""Writing a network as an ONNX graph."""

import logging
import warnings
from pathlib import Path

import onnx
import torch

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
