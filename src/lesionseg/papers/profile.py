"""Measuring a network's size and speed, at its published input size whatever the budget."""

from lesionseg.inference.fusion import fused
from lesionseg.models import cost
from lesionseg.models.segmenter import build
from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment
from lesionseg.papers.results import Profile
from lesionseg.system.devices import Hardware


def profile(folders: Folders, experiment: Experiment) -> None:
    config, size = experiment.params.model, experiment.unreduced.train.size
    hardware, model = Hardware.choose(precision="fp32"), build(config)
    Profile(
        **cost.count(config, size),
        size=size,
        latency=cost.latency(model, size, hardware.device),
        fused_latency=cost.latency(fused(model), size, hardware.device),
        hardware=hardware.describe(),
    ).write(folders.out / paths.profile(experiment))
