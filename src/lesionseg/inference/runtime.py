"""Running a bundle's graph on the fastest runtime that this machine has."""

import sys
import threading
from collections.abc import Collection
from contextlib import nullcontext
from importlib.metadata import distributions
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.images import Pixels, Size
from lesionseg.system.process import core_count

# OpenVINO's model converter reports each import to its makers. Without it, nothing is sent.
_CONVERTER = "openvino.tools.ovc"
_hidden = sys.modules.setdefault(_CONVERTER, None) is None  # type: ignore[arg-type]
import openvino  # noqa: E402

if _hidden:
    del sys.modules[_CONVERTER]

Logits = NDArray[np.float32]

# OpenVINO sets up its bridge to NumPy on first use, and deadlocks if two threads do that at once.
_first_run, _has_run = threading.Lock(), threading.Event()


class Runtime(Protocol):
    """Gives H x W logits for H x W x 3 pixels. Safe to share between threads."""

    description: str

    def __call__(self, pixels: Pixels) -> Logits: ...


def has_bf16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def fastest(graph: Path, size: Size, precisions: Collection[str], *, many: bool) -> Runtime:
    """`precisions` are the reduced ones that may be used. `many` favours images per second."""
    if any(distributions(name="onnxruntime-gpu")):
        runtime = OnnxRuntime(graph, "CUDAExecutionProvider")
        if runtime.has_its_provider:
            return runtime
    precision = "bf16" if "bf16" in precisions and has_bf16() else "fp32"
    return OpenVino(graph, size, precision, many=many)


class OpenVino:
    def __init__(self, graph: Path, size: Size, precision: str, *, many: bool = False) -> None:
        self.description = f"OpenVINO, {precision}"
        core = openvino.Core()
        model = core.read_model(graph)
        model.reshape([1, *size, 3])
        settings = {
            "INFERENCE_PRECISION_HINT": {"fp32": "f32", "bf16": "bf16"}[precision],
            "PERFORMANCE_HINT": "THROUGHPUT" if many else "LATENCY",
            "INFERENCE_NUM_THREADS": core_count(),
            "ENABLE_CPU_PINNING": False,  # decoding and writing share these cores
        }
        self._compiled = core.compile_model(model, "CPU", settings)
        self._local = threading.local()

    def __call__(self, pixels: Pixels) -> Logits:
        with nullcontext() if _has_run.is_set() else _first_run:
            if not hasattr(self._local, "request"):
                self._local.request = self._compiled.create_infer_request()
            logits = self._local.request.infer([pixels[None]], share_inputs=False)[0][0]
        _has_run.set()
        return logits


class OnnxRuntime:
    def __init__(self, graph: Path, provider: str) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        if provider.startswith("CUDA"):  # it does not look among the libraries that pip installs
            onnxruntime.preload_dlls()
        self.description = f"ONNX Runtime, {provider}, fp32"
        # TF32 is a reduced precision too, and export has not measured it.
        options = {"use_tf32": 0} if provider.startswith("CUDA") else {}
        self._session = onnxruntime.InferenceSession(graph, providers=[(provider, options)])
        self.has_its_provider = provider in self._session.get_providers()

    def __call__(self, pixels: Pixels) -> Logits:
        return self._session.run(None, {"pixels": pixels[None]})[0][0]
