"""Learning rates as functions of the step, which leaves a resumed run nothing to restore."""

import math

from lesionseg.training.config import TrainConfig

_EPOCHS_PER_HALVING = 20
_WARM_UP = 0.1


def learning_rate(config: TrainConfig, step: int, steps_per_epoch: int) -> float:
    if config.schedule == "halving":
        return config.learning_rate * 0.5 ** (step // steps_per_epoch // _EPOCHS_PER_HALVING)
    done = (step + 0.5) / (config.epochs * steps_per_epoch)
    if done < _WARM_UP:
        return config.learning_rate * done / _WARM_UP
    return config.learning_rate * (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2
