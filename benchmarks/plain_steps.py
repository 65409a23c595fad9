"""The six steps as a plain script would do them, with our network and none of our checks.

Usage: plain_steps.py STEP, in a folder that holds photos/train, photos/val and photos/test.
"""

import hashlib
import sys
from pathlib import Path

import numpy as np
from PIL import Image

SIZE, BATCH = (128, 128), 16  # those of `quick`


def masks_of(split):
    return sorted(Path(f"photos/{split}/masks").iterdir())


def network(trained):
    import torch

    from lesionseg.models.config import NETWORKS
    from lesionseg.models.convnext_fpn import AttoFPN

    if not trained:
        return AttoFPN(encoder_weights=NETWORKS["atto-fpn"].weights)
    model = AttoFPN(encoder_weights=None)
    model.load_state_dict(torch.load("plain.pt"))
    return model.eval()


def images_of(split):
    import torch

    return torch.from_numpy(np.load(f"{split}.npz")["images"]).permute(0, 3, 1, 2).contiguous()


def download():
    for file in Path("photos").glob("*/*/*"):
        hashlib.sha256(file.read_bytes()).hexdigest()


def prepare():
    for split in ("train", "val", "test"):
        files = sorted(Path(f"photos/{split}/images").iterdir())
        images = [Image.open(file).resize(SIZE, Image.Resampling.BILINEAR) for file in files]
        masks = [Image.open(f).resize(SIZE, Image.Resampling.NEAREST) for f in masks_of(split)]
        np.savez(split, images=np.stack(images), masks=np.stack(masks) > 127)


def train():
    import torch
    from torch.nn import functional as F

    model, masks = network(trained=False), torch.from_numpy(np.load("train.npz")["masks"])
    optimiser, images = torch.optim.Adam(model.parameters(), 1e-4), images_of("train")
    for batch in torch.randperm(len(images)).split(BATCH):
        optimiser.zero_grad()
        logits = model(images[batch] / 255)[:, 0]
        F.binary_cross_entropy_with_logits(logits, masks[batch].float()).backward()
        optimiser.step()
    torch.save(model.state_dict(), "plain.pt")


def evaluate():
    import torch
    from torch.nn import functional as F

    model = network(trained=True)
    for split in ("val", "test"):
        with torch.inference_mode():
            found = torch.cat([model(batch / 255) for batch in images_of(split).split(BATCH)])
        jaccards = []
        for logits, file in zip(found, masks_of(split), strict=True):
            truth = np.asarray(Image.open(file)) > 127
            mask = F.interpolate(logits[None], truth.shape, mode="bilinear")[0, 0].numpy() > 0
            jaccards.append((mask & truth).sum() / (mask | truth).sum())
        print(split, np.mean(jaccards))


def export():
    import torch

    example = torch.zeros(1, 3, *SIZE[::-1])
    torch.onnx.export(network(trained=True), (example,), "plain.onnx", external_data=False)


def register():
    import lesionseg  # noqa: F401, I001  (turns MLflow's telemetry off)
    import mlflow
    import onnx

    mlflow.set_tracking_uri("sqlite:///plain.db")
    mlflow.onnx.log_model(
        onnx.load("plain.onnx"), name="model", registered_model_name="plain", pip_requirements=[]
    )


if __name__ == "__main__":
    globals()[sys.argv[1]]()
