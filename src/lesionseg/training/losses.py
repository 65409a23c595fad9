"""The loss. Its first two weights give Res-CDD-Net's Equation 7 and the rest of its Table 9."""

import torch
from torch import Tensor
from torch.nn import functional as F


def segmentation_loss(
    logits: Tensor, masks: Tensor, bce_weight: float, dice_weight: float, lovasz_weight: float = 0
) -> Tensor:
    # Sums over a whole image overflow half precision.
    logits, masks = logits.float().flatten(1), masks.float().flatten(1)
    probabilities = logits.sigmoid()
    # Per image, as it is scored, so that a small lesion counts as much as a large one. The added
    # pixel lets an empty prediction match an empty mask.
    dice = (2 * (probabilities * masks).sum(1) + 1) / (probabilities.sum(1) + masks.sum(1) + 1)
    cross_entropy = F.binary_cross_entropy_with_logits(logits, masks)
    loss = bce_weight * cross_entropy + dice_weight * (1 - dice.mean())
    return loss + lovasz_weight * _lovasz_hinge(logits, masks) if lovasz_weight else loss


def _lovasz_hinge(logits: Tensor, masks: Tensor) -> Tensor:
    """A convex stand-in for one minus each image's Jaccard (Berman, Triki and Blaschko, 2018).

    Worst first, each pixel's error counts by the Jaccard that is lost when it too is wrong.
    """
    errors, order = (1 - logits * (2 * masks - 1)).relu().sort(descending=True)
    lesion = masks.gather(1, order)
    area = lesion.sum(1, keepdim=True)
    jaccards = (area - lesion.cumsum(1)) / (area + (1 - lesion).cumsum(1))
    losses = -jaccards.diff(prepend=torch.ones_like(area))
    return (errors * losses).sum(1).mean()
