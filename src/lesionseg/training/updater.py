"""One optimisation step, on the fastest path that the hardware has."""

from typing import Any

import torch
from torch import Tensor

from lesionseg.models.segmenter import Segmenter
from lesionseg.training.config import TrainConfig
from lesionseg.training.hardware import Hardware
from lesionseg.training.losses import segmentation_loss


class Updater:
    def __init__(
        self, model: Segmenter, config: TrainConfig, hardware: Hardware, steps: int
    ) -> None:
        self.model = model.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._config, self._hardware = config, hardware
        compiled = hardware.compiling_pays(steps) if config.compile is None else config.compile
        self._forward = torch.compile(model) if compiled else model
        # Without weight decay, AdamW is the paper's Adam. Biases and BN scales never decay.
        groups: list[dict[str, Any]] = [
            {"params": [p for p in model.parameters() if p.ndim > 1]},
            {"params": [p for p in model.parameters() if p.ndim <= 1], "weight_decay": 0},
        ]
        self._optimiser = torch.optim.AdamW(
            groups,
            betas=(config.beta1, 0.999),
            weight_decay=config.weight_decay,
            fused=True,
        )
        self._scaler = torch.GradScaler(hardware.device.type, enabled=hardware.precision == "fp16")

    def step(self, pixels: Tensor, masks: Tensor, rate: float) -> tuple[Tensor, Tensor]:
        """Learn from one batch, already on the device. Returns its loss and logits."""
        for group in self._optimiser.param_groups:
            group["lr"] = rate
        with self._hardware.autocast():
            logits = self._forward(pixels)
        loss = segmentation_loss(logits, masks, self._config.bce_weight, self._config.dice_weight)
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        return loss.detach(), logits.detach()

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
            "random": torch.get_rng_state(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self._optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:  # empty if the run began on hardware that needs none
            self._scaler.load_state_dict(state["scaler"])
        torch.set_rng_state(state["random"])
