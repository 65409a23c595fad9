"""One optimisation step, on the fastest path that the hardware has."""

from typing import Any

import torch
from torch import Tensor

from lesionseg.hardware import Hardware
from lesionseg.models.segmenter import Segmenter
from lesionseg.training.config import TrainConfig
from lesionseg.training.losses import segmentation_loss
from lesionseg.training.schedules import Schedule


class Updater:
    def __init__(
        self, model: Segmenter, config: TrainConfig, hardware: Hardware, steps_per_epoch: int
    ) -> None:
        self.model = model.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._config, self._hardware = config, hardware
        self._schedule = Schedule(config, steps_per_epoch)
        self.rate = self._schedule.rate()
        steps = config.epochs * steps_per_epoch
        compiled = hardware.compiling_pays(steps) if config.compile is None else config.compile
        self._forward = torch.compile(model.supervised) if compiled else model.supervised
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

    def step(self, pixels: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Learn from one batch, already on the device. Returns its loss and logits."""
        self.rate = self._schedule.rate()
        for group in self._optimiser.param_groups:
            group["lr"] = self.rate
        with self._hardware.autocast():
            outputs = self._forward(pixels)
        weights = self._config.bce_weight, self._config.dice_weight
        loss = torch.stack(
            [share * segmentation_loss(logits, masks, *weights) for share, logits in outputs]
        ).sum()
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        self._schedule.advance(loss.detach())
        return loss.detach(), outputs[0][1].detach()

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
            "schedule": self._schedule.state,
            "random": torch.get_rng_state(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self._optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:  # empty if the run began on hardware that needs none
            self._scaler.load_state_dict(state["scaler"])
        self._schedule.state = state["schedule"]
        torch.set_rng_state(state["random"])
