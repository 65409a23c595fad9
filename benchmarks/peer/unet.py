"""The peer of docs/results.md, as a network of one's own."""

import segmentation_models_pytorch as smp


def build(pretrained):
    return smp.Unet(
        "tu-convnext_atto.d2_in1k",
        encoder_weights="imagenet" if pretrained else None,
        decoder_channels=(64, 48, 32, 16, 8),
    )
