"""Measuring a network's size and speed, at its published input size whatever the budget."""

from lesionseg.inference.fusion import fused
from lesionseg.models import cost
from lesionseg.models.segmenter import build
from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment
from lesionseg.papers.results import Profile
from lesionseg.records import NetworkRecord
from lesionseg.system.devices import Hardware


def profile(folders: Folders, experiment: Experiment) -> None:
    config, size = experiment.params.model, experiment.unreduced.train.size
    hardware = Hardware.choose(precision="fp32")
    with hardware.device:  # a GPU draws the random weights many times faster
        model = build(config)
    Profile(
        **cost.count(config, size),
        model=NetworkRecord(**config.model_dump()),
        size=size,
        latency=cost.latency(model, size, hardware.device),
        fused_latency=cost.latency(fused(model), size, hardware.device),
        hardware=hardware.describe(),
    ).write(folders.out / paths.profile(experiment))
