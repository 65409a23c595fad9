"""Training time to a validation Jaccard of 0.77, beside segmentation-models-pytorch's U-Net.

Usage: time_to_accuracy.py FOLDER, where FOLDER holds isic2017-small.

A one-cycle run is good only at its end. So each network trains afresh on ever more images, and its
time is that of the first run to reach the goal. All get the same batches, and a threshold of 0.5.
"""

import json
import math
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import fmean

import segmentation_models_pytorch as smp
import torch
from timing import LESIONSEG, timed

from lesionseg.config import read_params
from lesionseg.data.store import Store
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.scoring import score_logits
from lesionseg.models.segmenter import Segmenter, build
from lesionseg.system.devices import Hardware
from lesionseg.training.batches import Batches
from lesionseg.training.config import TrainConfig
from lesionseg.training.trainer import Trainer

GOAL = 0.77
IMAGES = (2000, 3000, 4000, 6000, 8000)
# What we change in `quick` for a run of a minute or two. It was chosen with seed 0.
SHORT = {"learning_rate": 3e-3, "bce_weight": 1, "dice_weight": 2, "lovasz_weight": 0.5}
SEED = 1
# Each encoder with its learning rate.
PEERS = {"convnext_tiny.fb_in22k": 3e-4, "resnet34.a1_in1k": 1e-3}
STOCK, STOCK_EPOCHS = "resnet34.a1_in1k", 3


def unet(encoder):
    return Segmenter(smp.Unet(f"tu-{encoder}", encoder_weights=True))


def report(name, images, seconds, model, val, hardware):
    logits = enumerate(predict_logits(model, val, hardware))
    jaccard = fmean(score_logits(found, val.outline(at), 0.5)["jaccard"] for at, found in logits)
    print(f"{name}: {images} images, {seconds:.0f} s, Jaccard {jaccard:.4f}", flush=True)
    return jaccard


def stock(train, val, config):
    """fp32 and Adam at a constant rate, with the library's own loss."""
    torch.manual_seed(0)
    model, hardware = unet(STOCK), Hardware(torch.device("cpu"), "fp32")
    optimiser, dice = torch.optim.Adam(model.parameters()), smp.losses.DiceLoss("binary")
    batches, seconds = Batches(train, config), 0
    stream = batches.stream(0, hardware)
    for epoch in range(1, STOCK_EPOCHS + 1):
        model.train().to(memory_format=torch.contiguous_format)
        started = time.perf_counter()
        for pixels, masks in islice(stream, batches.per_epoch):
            optimiser.zero_grad()
            dice(model.network(model.normalise(pixels).contiguous()), masks).backward()
            optimiser.step()
        seconds += time.perf_counter() - started
        if report("Stock U-Net", epoch * len(train), seconds, model, val, hardware) >= GOAL:
            return


def one_cycle(name, make, train, val, config, limit=math.inf):
    """The seconds to the goal. It starts no run that would take longer than `limit`."""
    hardware, per_image = Hardware.choose("cpu"), 0
    for images in IMAGES:
        if images * per_image > limit:
            break
        torch.manual_seed(config.seed)
        model, steps = make().train(), images // config.batch_size
        started = time.perf_counter()
        trainer = Trainer(model, config.model_copy(update={"epochs": 1}), hardware, steps)
        for batch in islice(Batches(train, config).stream(0, hardware), steps):
            trainer.step(*batch)
        seconds = time.perf_counter() - started
        if report(name, images, seconds, model, val, hardware) >= GOAL:
            return seconds
        per_image = seconds / images
    return math.inf


def main(data, study):
    settings = {
        "data": {"name": "isic2017", "source": str(data / "isic2017-small")},
        "model": {"name": "convnext-fpn"},
        "train": {"recipe": "quick", "seed": SEED, **SHORT},
    }
    (study / "params.yaml").write_text(json.dumps(settings))
    for step in ("download", "prepare"):
        timed(study, *LESIONSEG, step)
    params = read_params(study / "params.yaml")
    stores = [Store(study / "data/prepared" / split) for split in ("train", "val")]

    # First, because the others change the process's allocator.
    stock(*stores, TrainConfig(recipe="quick", augmentation="clinics"))
    weights = params.model.network.weights
    ours = one_cycle("Ours", lambda: build(params.model, weights), *stores, params.train)
    best = math.inf
    for encoder, rate in PEERS.items():
        config = TrainConfig(recipe="quick", seed=SEED, learning_rate=rate, augmentation="clinics")
        name = f"Tuned U-Net on {encoder}"
        best = min(best, one_cycle(name, lambda e=encoder: unet(e), *stores, config, best))
    print(f"To {GOAL}: ours {ours:.0f} s, the best tuned U-Net {best:.0f} s; {best / ours:.1f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
