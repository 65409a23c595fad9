"""MSFA-Net (Li et al., Computational Intelligence and Neuroscience 2022, 8390997)."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.models.blocks.conv import bn_relu_after, conv_bn_relu


class SCSE(nn.Module):
    """Concurrent spatial and channel squeeze and excitation (Roy et al., MICCAI 2018)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channel = nn.Sequential(
            nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, width)
        )
        self.spatial = nn.Conv2d(width, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        channel = self.channel(x.mean((2, 3)))[:, :, None, None]
        return x * channel.sigmoid() + x * self.spatial(x).sigmoid()


class MSF(nn.Module):
    """Multiscale fusion: a 1x1 and four dilated branches on the image itself."""

    def __init__(self, width: int, rates: Sequence[int]) -> None:
        super().__init__()
        # The first rate is that of the 1x1, on which it has no effect.
        self.branches = nn.ModuleList([nn.Sequential(conv_bn_relu(3, width, 1), SCSE(width))])
        self.branches.extend(
            nn.Sequential(
                conv_bn_relu(3, width, dilation=rate), conv_bn_relu(width, width), SCSE(width)
            )
            for rate in rates[1:]
        )
        self.attention = SCSE(len(rates) * width)

    def forward(self, images: Tensor) -> Tensor:
        return self.attention(torch.cat([branch(images) for branch in self.branches], 1))


class ASCS(nn.Module):
    """The asymmetric skip connection: a 3x3, a 1x3 and a 3x1 on the image, each with BN.

    It gives the three maps before their sigmoid. The low-level map is their product after it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(3, 1, (h, w), 1, (h // 2, w // 2), bias=False), nn.BatchNorm2d(1)
            )
            for h, w in ((3, 3), (1, 3), (3, 1))
        )

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat([branch(images) for branch in self.branches], 1)


class SignedASCS(nn.Module):
    """Release 0.1.0's reading of ASCS. Only weights that were trained with it are given one."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.square = conv_bn_relu(3, width)
        self.row = bn_relu_after(nn.Conv2d(width, width, (1, 3), padding=(0, 1), bias=False))
        self.column = bn_relu_after(nn.Conv2d(width, width, (3, 1), padding=(1, 0), bias=False))
        self.to_map = nn.Sequential(nn.Dropout2d(dropout), nn.Conv2d(width, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        x = self.square(images)
        return self.to_map(self.row(x) * self.column(x))


class MSFANet(nn.Module):
    def __init__(
        self,
        *,
        rates: Sequence[int],
        width: int,
        dropout: float,
        auxiliary_weights: Sequence[float],
    ) -> None:
        super().__init__()
        self.auxiliary_weights = auxiliary_weights
        self.msf = MSF(width, rates)
        self.ascs: ASCS | SignedASCS = ASCS()
        self.dropout = nn.Dropout(dropout)
        self.compress = nn.Conv2d(len(rates) * width, 1, 1)
        self.head = nn.Sequential(nn.Conv2d(3, 1, 3, padding=1, bias=False), nn.BatchNorm2d(1))
        self.register_load_state_dict_pre_hook(_match_the_weights)

    def forward(self, images: Tensor) -> Tensor:
        return self._decode(self.ascs(images), self.compress(self.msf(images)))

    def with_auxiliary(self, images: Tensor) -> list[tuple[float, Tensor]]:
        """The output, then the low-level, compressed and calibrated maps, with their weights."""
        skip, compressed = self.ascs(images), self.compress(self.msf(images))
        if isinstance(self.ascs, SignedASCS):
            maps = [skip, compressed]  # a loss on their product would contradict these two
        else:
            maps = [_logit_of_product(skip), compressed, _logit_of_product(skip, compressed)]
        auxiliary = zip(self.auxiliary_weights, maps, strict=False)
        return [(1, self._decode(skip, compressed)), *auxiliary]

    def _decode(self, skip: Tensor, compressed: Tensor) -> Tensor:
        if isinstance(self.ascs, ASCS):
            # As probabilities, two right answers multiply to a right one, on lesion and on skin.
            square, row, column = skip.sigmoid().split(1, dim=1)
            skip, compressed = self.dropout(square * row * column), compressed.sigmoid()
        return self.head(torch.cat([skip, compressed, skip * compressed], 1))


def _logit_of_product(*logits: Tensor) -> Tensor:
    """Of the channels' probabilities, in logarithms so that a sure mistake keeps its gradient."""
    log_product = F.logsigmoid(torch.cat(logits, 1).float()).sum(1, keepdim=True).clamp(max=-1e-6)
    return log_product - (-log_product.expm1()).log()


def _match_the_weights(
    network: MSFANet, state: Mapping[str, Tensor], prefix: str, *_: object
) -> None:
    """Weights from release 0.1.0 get the ASCS that they were trained with."""
    kernel = state.get(f"{prefix}ascs.to_map.1.weight")
    if kernel is not None and isinstance(network.ascs, ASCS):
        signed = SignedASCS(kernel.shape[1], network.dropout.p)
        network.ascs = signed.to(network.compress.weight).train(network.training)
