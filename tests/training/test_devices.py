"""Machines that we lack, as torch describes them."""

import sys
from types import SimpleNamespace

import pytest
import torch

from lesionseg.errors import UserError
from lesionseg.inference.runtime import OnnxRuntime
from lesionseg.steps.train import _refuse_idle_gpu
from lesionseg.system.devices import Hardware, require_gpus
from lesionseg.training.config import TrainConfig
from lesionseg.training.trainer import Trainer


def machine(monkeypatch, *, starts=True, capability=(9, 0)):
    """torch counts GPUs through NVML, which answers whatever the driver's version."""
    answers = {
        "device_count": 1,
        "is_available": starts,
        "get_device_capability": capability,
        "get_device_name": "Tesla V100",
        "get_arch_list": ["sm_75", "sm_80", "sm_90", "sm_100", "compute_120"],
        "set_device": None,
        "is_bf16_supported": True,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"starts": False}, "driver is too old"), ({"capability": (7, 0)}, "no code for the Tesla")],
)
def test_a_gpu_that_cannot_run_stops_any_long_training(monkeypatch, fault, cause):
    machine(monkeypatch, **fault)
    with pytest.raises(UserError, match=cause):
        require_gpus(1)
    with pytest.raises(UserError, match=cause):
        Hardware.choose("cuda")
    with pytest.raises(UserError, match=cause):
        _refuse_idle_gpu(TrainConfig(recipe="paper"), 2000)
    _refuse_idle_gpu(TrainConfig(recipe="paper", device="cpu"), 2000)
    _refuse_idle_gpu(TrainConfig(recipe="demo"), 96)
    assert not Hardware.choose().on_gpu


def test_fp32_on_a_gpu_is_not_tf32(monkeypatch):
    machine(monkeypatch)
    require_gpus(1)
    assert Hardware.choose(precision="fp32").on_gpu and not torch.backends.cudnn.allow_tf32


def test_compiling_is_asked_for_and_needs_a_compiler(monkeypatch):
    assert TrainConfig(recipe="paper").compile is False
    monkeypatch.setenv("CXX", "no-such-compiler")
    model = torch.nn.Module()
    model.network = torch.nn.Conv2d(3, 1, 1)
    with pytest.raises(UserError, match=r"train\.compile needs g\+\+"):
        Trainer(model, TrainConfig(compile=True), Hardware.choose("cpu"), 1)


def test_onnx_runtime_is_shown_pips_cuda_libraries(monkeypatch):
    """It falls back on the CPU unless they are loaded before its session starts."""
    providers = ["CPUExecutionProvider"]
    library = SimpleNamespace(
        disable_telemetry_events=lambda: None,
        preload_dlls=lambda: providers.append("CUDAExecutionProvider"),
        InferenceSession=lambda *_, **__: SimpleNamespace(get_providers=providers.copy().copy),
    )
    monkeypatch.setitem(sys.modules, "onnxruntime", library)
    assert OnnxRuntime("model.onnx", "CUDAExecutionProvider").has_its_provider
