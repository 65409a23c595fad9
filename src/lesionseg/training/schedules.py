"""The learning rate at each step."""

import math

from torch import Tensor

from lesionseg.training.config import TrainConfig

_EPOCHS_PER_HALVING = 20
_WARM_UP = 0.1


class Schedule:
    def __init__(self, config: TrainConfig, steps_per_epoch: int) -> None:
        self._config, self._steps_per_epoch = config, steps_per_epoch
        self._steps = config.epochs * steps_per_epoch
        self.state = {"step": 0, "setbacks": 0, "last_loss": math.inf}

    def rate(self) -> float:
        return self._config.learning_rate * self._share()

    def _share(self) -> float:
        config, step = self._config, self.state["step"]
        if config.schedule == "halving":
            return 0.5 ** (step // self._steps_per_epoch // _EPOCHS_PER_HALVING)
        if config.schedule == "lraa":
            # A batch's loss fails to fall about every other step, so a quarter of all steps decay.
            decay = config.lraa_decay or config.lraa_floor ** (4 / self._steps)
            return max(config.lraa_floor, decay ** self.state["setbacks"])
        done = (step + 0.5) / self._steps
        if done < _WARM_UP:
            return done / _WARM_UP
        return (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2

    def advance(self, loss: Tensor) -> None:
        # MSFA-Net's LRAA is plain Adam for the first half. Only then is a GPU made to wait here.
        if self._config.schedule == "lraa" and self.state["step"] >= self._steps / 2:
            self.state["setbacks"] += loss.item() >= self.state["last_loss"]
            self.state["last_loss"] = loss.item()
        self.state["step"] += 1
