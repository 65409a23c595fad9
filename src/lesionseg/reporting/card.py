"""The model card of a registered version, in Markdown."""

from typing import Any

from lesionseg.data.datasets import catalogue
from lesionseg.records import Manifest
from lesionseg.reporting.tables import as_markdown

_SHOWN = {"jaccard": "Jaccard", "dice": "Dice", "threshold_jaccard": "Threshold Jaccard"}


def model_card(manifest: Manifest) -> str:
    training, review = manifest.training, manifest.review
    recipe, data = training.train, training.data
    height, width = recipe.size
    licences = [
        "The code is under the MIT licence.",
        f"Its data, {catalogue.TITLES[data.name]}: {catalogue.TERMS[data.name]}",
    ]
    if training.encoder_weights:
        licences.append(
            f"The encoder started from `{training.encoder_weights}`, under "
            f"{manifest.encoder_licence or 'the terms of whoever supplied it'}."
        )
    if training.parent:
        licences.append(f"It was fine-tuned from bundle `{training.parent}`, whose terms apply.")
    limits = [
        "It is research software and not a medical device. It outlines; it does not diagnose.",
        "Its scores hold for images like its data. Other cameras, clinics and skin tones are "
        "untested unless they are listed above.",
        "It was trained to find a lesion, and may outline something in a picture that has none.",
        f"Outlines with a confidence of {review.at_or_below:.3f} or less are marked for review. "
        f"On validation that marks {review.marked} of {review.images} images, and "
        f"{review.failures_marked} of the {review.failures} failures (Jaccard under 0.65).",
    ]
    if data.name == "demo":
        limits.insert(0, "**It was trained on generated images. Its scores say nothing of skin.**")
    return "\n".join(
        [
            f"{as_markdown(training.model.name)} outlines skin lesions in dermoscopy images.",
            "\n## Data and training\n",
            f"Trained on {data.description}, at {height}x{width}, with the recipe "
            f"`{recipe.recipe}` for {recipe.epochs} epochs ({training.hardware}). The "
            f"epoch with the best validation Jaccard was kept.{_averaging(manifest)} A pixel is "
            f"lesion above a probability of {manifest.threshold}.",
            "\n## Scores and leaks\n",
            "Means per image at each mask's own size, with 95% bootstrap intervals. A leak is an "
            "image that the model had met before, or a copy of one.\n",
            f"| Split | Data | Images | {' | '.join(_SHOWN.values())} | Leaks |",
            "|---" * (4 + len(_SHOWN)) + "|",
            *(_row(split, summary) for split, summary in manifest.metrics.items()),
            "\n## Limits\n",
            *(f"- {limit}" for limit in limits),
            "\n## Licences\n",
            *(f"- {licence}" for licence in licences),
            "",
        ]
    )


def _averaging(manifest: Manifest) -> str:
    members = manifest.training.train.members
    parts = [f"{members} networks"] * (members > 1) + ["four flips"] * manifest.flips
    return f" It averages {' and '.join(parts)}." if parts else ""


def _row(split: str, summary: dict[str, Any]) -> str:
    scores = [
        "{:.4f} ({low:.3f} to {high:.3f})".format(summary[name], **summary["ci95"][name])
        if summary["images"]
        else ""
        for name in _SHOWN
    ]
    leaks = (
        f"{summary['leaked']} kept" if "leaked" in summary else f"{summary['left_out']} left out"
    )
    cells = [f"`{split}`", summary["data"], str(summary["images"]), *scores, leaks]
    return f"| {' | '.join(cells)} |"
