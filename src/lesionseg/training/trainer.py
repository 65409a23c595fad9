"""One optimisation step, on the fastest path that the hardware has."""

from collections import defaultdict
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

import torch
from torch import Tensor, nn

from lesionseg.errors import UserError
from lesionseg.models.segmenter import Segmenter
from lesionseg.system.devices import Hardware, require_compiler
from lesionseg.training.config import TrainConfig
from lesionseg.training.cuda_graph import Graph
from lesionseg.training.ddp import ALONE, World
from lesionseg.training.losses import segmentation_loss
from lesionseg.training.schedules import Schedule

# cuDNN takes seconds to try its algorithms, which a shorter run does not win back.
_STEPS_WORTH_TUNING = 5000


class _Supervised(nn.Module):
    """DistributedDataParallel follows only `forward`."""

    def __init__(self, model: Segmenter) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Tensor) -> list[tuple[float, Tensor]]:
        return self.model.supervised(pixels)


def _parameter_groups(network: nn.Module, config: TrainConfig) -> list[dict[str, Any]]:
    """Each parameter takes the first factor whose pattern fits its name. 0 freezes it."""
    parameters = dict(network.named_parameters())
    for pattern, _ in config.rate_factors:
        if not any(fnmatchcase(name, pattern) for name in parameters):
            raise UserError(
                f"train.rate_factors: '{pattern}' fits no parameter. Their names are like "
                f"'{next(iter(parameters))}', and * stands for any text."
            )
    groups = defaultdict(list)
    for name, parameter in parameters.items():
        factor = next((f for pattern, f in config.rate_factors if fnmatchcase(name, pattern)), 1)
        if factor:
            # Biases and the scales of normalisations never decay.
            groups[factor, config.weight_decay if parameter.ndim > 1 else 0].append(parameter)
        else:
            parameter.requires_grad_(False)
    if not groups:
        raise UserError("train.rate_factors freezes every parameter. Leave some to learn.")
    return [
        {"params": members, "factor": factor, "weight_decay": decay}
        for (factor, decay), members in groups.items()
    ]


class Trainer:
    def __init__(
        self,
        model: Segmenter,
        config: TrainConfig,
        hardware: Hardware,
        steps_per_epoch: int,
        world: World = ALONE,
    ) -> None:
        self.model = hardware.place(model)
        self._config, self._hardware, self._world = config, hardware, world
        self._schedule = Schedule(config, steps_per_epoch)
        self.rate = self._schedule.rate()
        groups = _parameter_groups(model.network, config)  # before DDP notes which ones learn
        self._forward: Callable[..., Any] = world.replicate(_Supervised(self.model), hardware)
        torch.backends.cudnn.benchmark = config.epochs * steps_per_epoch >= _STEPS_WORTH_TUNING
        if config.compile:
            require_compiler(hardware)
            self._forward = torch.compile(self._forward)
        # A user's network may branch in Python, which a replay would not follow.
        can_replay = hardware.on_gpu and model.is_built_in and world.size == 1
        self._graph = Graph() if can_replay and not config.compile else None
        self._scaler = torch.GradScaler(hardware.device.type, enabled=hardware.precision == "fp16")
        # Without weight decay, AdamW is the paper's Adam.
        self._optimiser = torch.optim.AdamW(groups, betas=(config.beta1, 0.999), fused=True)

    def start_epoch(self) -> None:
        self.model.train()
        for module in self.model.modules() if self._config.freeze_batch_norm else ():
            if isinstance(module, nn.modules.batchnorm._BatchNorm):
                module.eval()

    def step(
        self, pixels: Tensor, masks: Tensor, batch_size: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """Learn from images that are already on the device. Returns the loss and their logits.

        Under DDP they are this process's share of `batch_size`, and the loss is the whole batch's.
        """
        self.rate = self._schedule.rate()
        for group in self._optimiser.param_groups:
            group["lr"] = self.rate * group["factor"]
        if self._graph:
            loss, logits = self._graph.run(self._backward, pixels, masks)
        else:
            loss, logits = self._backward(pixels, masks, batch_size)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        loss = self._world.mean(loss)
        self._schedule.advance(loss)
        return loss, logits

    def _backward(
        self, pixels: Tensor, masks: Tensor, batch_size: int | None = None
    ) -> tuple[Tensor, Tensor]:
        self._optimiser.zero_grad()  # not after the update: a replay writes into these tensors
        with self._hardware.autocast():
            outputs = self._forward(pixels)
        weights = self._config.loss_weights
        loss = torch.stack(
            [share * segmentation_loss(logits, masks, *weights) for share, logits in outputs]
        ).sum()
        # Gradients are averaged over processes, whose shares may be unequal.
        loss = loss * (self._world.size * len(pixels) / (batch_size or len(pixels)))
        self._scaler.scale(loss).backward()
        return loss.detach(), outputs[0][1].detach()

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimiser": self._optimiser.state_dict()["state"],
            "scaler": self._scaler.state_dict(),
            "schedule": self._schedule.state,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        # The groups stay as they are, because the run may have begun on other hardware.
        self._optimiser.load_state_dict(
            self._optimiser.state_dict() | {"state": state["optimiser"]}
        )
        if state["scaler"]:  # empty if the run began on hardware that needs none
            self._scaler.load_state_dict(state["scaler"])
        self._schedule.state = state["schedule"]
