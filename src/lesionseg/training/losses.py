"""The loss of Res-CDD-Net's Equation 7. Its two weights give the four losses of Table 9."""

from torch import Tensor
from torch.nn import functional as F


def segmentation_loss(
    logits: Tensor, masks: Tensor, bce_weight: float, dice_weight: float
) -> Tensor:
    # Sums over a whole image overflow half precision.
    logits, masks = logits.float().flatten(1), masks.float().flatten(1)
    probabilities = logits.sigmoid()
    # Per image, as it is scored, so that a small lesion counts as much as a large one. The added
    # pixel lets an empty prediction match an empty mask.
    dice = (2 * (probabilities * masks).sum(1) + 1) / (probabilities.sum(1) + masks.sum(1) + 1)
    cross_entropy = F.binary_cross_entropy_with_logits(logits, masks)
    return bce_weight * cross_entropy + dice_weight * (1 - dice.mean())
