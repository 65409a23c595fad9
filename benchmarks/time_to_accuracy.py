"""Training time to a validation Jaccard of 0.77, beside segmentation-models-pytorch's U-Nets.

Usage: time_to_accuracy.py FOLDER [--search FILE] [--peers NAME...], where FOLDER holds
isic2017-small.

Every network gets our loop, our batches, a threshold of 0.5 and the same search. A one-cycle run is
good only at its end, so each trains afresh on ever more images, and its time is that of the first
run to reach the goal. The search uses another seed, and a GPU if there is one. It takes hours on a
CPU, so its scores can be kept in a file. The times are always taken afresh, on the CPU.
"""

import argparse
import json
import math
import tempfile
import time
from itertools import islice, product, takewhile
from pathlib import Path
from statistics import fmean

import segmentation_models_pytorch as smp
import torch
from timing import LESIONSEG, timed

from lesionseg.data.store import Store
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.scoring import score_logits
from lesionseg.models.config import NETWORKS, ModelConfig
from lesionseg.models.segmenter import Segmenter, build
from lesionseg.system.devices import Hardware
from lesionseg.training.batches import Batches
from lesionseg.training.config import TrainConfig
from lesionseg.training.trainer import Trainer

GOAL = 0.77
SIZE = (96, 128)
IMAGES = (2000, 3000, 4000, 6000, 8000, 12000, 16000)
SEARCHED_AT = 2000  # images
SEEDS = (1, 2, 3)
RATES = (1e-3, 3e-3, 6e-3)
LOSSES = ((0.5, 0, 1), (1, 2, 0.5))  # BCE, Dice and Lovász
ATTO = NETWORKS["atto-fpn"].weights
BY_STAGE = [("*.conv_dw.*", 0), ("encoder.*stem*", 0), ("*stages_0.*", 0)]
BY_STAGE += [("*stages_1.*", 0.064), ("*stages_2.*", 0.16), ("*stages_3.*", 0.4)]


def unet(encoder, **options):
    return lambda: Segmenter(smp.Unet(f"tu-{encoder}", 5, True, **options))


NETS = {
    "Ours": (lambda: build(ModelConfig(name="atto-fpn"), ATTO), BY_STAGE),
    "Slim U-Net on ConvNeXt-atto": (unet(ATTO, decoder_channels=(64, 48, 32, 16, 8)), BY_STAGE),
    "U-Net on ConvNeXt-atto": (unet(ATTO), BY_STAGE),
    "U-Net on ConvNeXt-tiny": (unet("convnext_tiny.fb_in22k"), BY_STAGE),
    "U-Net on ResNet-34": (unet("resnet34.a1_in1k"), [("encoder.*", 0.4)]),
}


def trial(name, rate, loss, images, seed, train, val, hardware):
    """The validation Jaccard and the seconds of one training."""
    make, factors = NETS[name]
    weights = dict(zip(("bce_weight", "dice_weight", "lovasz_weight"), loss, strict=True))
    config = TrainConfig(
        recipe="quick", size=SIZE, seed=seed, learning_rate=rate, rate_factors=factors, **weights
    )
    torch.manual_seed(seed)
    model, steps = make().train(), images // config.batch_size
    started = time.perf_counter()
    trainer = Trainer(model, config.model_copy(update={"epochs": 1}), hardware, steps)
    for batch in islice(Batches(train, config).stream(0, hardware), steps):
        trainer.step(*(tensor.to(hardware.device) for tensor in batch))
    seconds = time.perf_counter() - started
    logits = enumerate(predict_logits(model, val, hardware))
    jaccard = fmean(score_logits(found, val.outline(at), 0.5)["jaccard"] for at, found in logits)
    print(f"{name}, {rate}, {loss}, seed {seed}: {images} images, {seconds:.0f} s, {jaccard:.4f}")
    return jaccard, seconds


class Search:
    def __init__(self, file, *data):
        self.file, self.data = file, data
        self.scores = json.loads(file.read_text()) if file.exists() else {}

    def jaccard(self, *settings):
        if (key := repr(settings)) not in self.scores:
            self.scores[key] = trial(*settings, *self.data)[0]
            self.file.write_text(json.dumps(self.scores, indent=1))
        return self.scores[key]

    def runs(self, name, most):
        """Each seed's first run to reach the goal, with the network's best rate and loss."""
        best = max(product(RATES, LOSSES), key=lambda s: self.jaccard(name, *s, SEARCHED_AT, 0))
        for seed in SEEDS:
            ladder = ((name, *best, images, seed) for images in IMAGES if images <= most)
            yield next((run for run in ladder if self.jaccard(*run) >= GOAL), None)


def seconds_per_image(name, *data):
    return trial(name, RATES[0], LOSSES[0], 160, 0, *data)[1] / 160


def race(search, peers, *data):
    """Ours, and the quickest peer. One is given up once a run would outlast the quickest so far."""
    paces = {name: seconds_per_image(name, *data) for name in peers}
    ours, peer, quickest = list(search.runs("Ours", math.inf)), [None], math.inf
    for name in sorted(paces, key=paces.get):
        if paces[name] * IMAGES[0] >= quickest:
            print(f"{name} takes {paces[name] * IMAGES[0]:.0f} s for the fewest images.")
            continue
        runs = list(takewhile(bool, search.runs(name, quickest / paces[name])))
        if len(runs) == len(SEEDS):
            peer, quickest = runs, paces[name] * fmean(run[3] for run in runs)
    assert all(ours + peer), f"A side did not reach {GOAL}."
    ours_time, peer_time = (fmean(trial(*run, *data)[1] for run in side) for side in (ours, peer))
    print(
        f"To {GOAL}: ours {ours_time:.0f} s, {peer[0][0]} {peer_time:.0f} s; "
        f"{peer_time / ours_time:.1f}x"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--search", type=Path)
    parser.add_argument("--peers", nargs="+", choices=list(NETS)[1:], default=list(NETS)[1:])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source = given.folder.resolve() / "isic2017-small"
        settings = {
            "data": {"name": "isic2017", "source": str(source)},
            "train": {"recipe": "quick", "size": SIZE},
        }
        Path(folder, "params.yaml").write_text(json.dumps(settings))
        for step in ("download", "prepare"):
            timed(folder, *LESIONSEG, step)
        stores = [Store(Path(folder, "data/prepared", split)) for split in ("train", "val")]
        search = Search(given.search or Path(folder, "search.json"), *stores, Hardware.choose())
        race(search, given.peers, *stores, Hardware.choose("cpu"))
