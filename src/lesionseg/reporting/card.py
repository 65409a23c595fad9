"""The model card of a registered version, in Markdown.

It has lists and no tables, because MLflow draws a table without lines or padding.
"""

from typing import Any

from lesionseg.data.datasets import DATASETS
from lesionseg.evaluation.metrics import ALL_METRICS, DISTANCES, FAILURE_JACCARD, TITLES
from lesionseg.evaluation.promotion import against_parent
from lesionseg.records import Manifest, TrainingData
from lesionseg.reporting.tables import as_markdown
from lesionseg.tracking.privacy import without_paths

_SPLITS = {"val": "Validation", "test": "Test"}
_ASSISTED = "model's outline"  # in a dataset's description


def model_card(manifest: Manifest) -> str:
    network = as_markdown(without_paths(manifest.training).model.name)
    sections = {
        "Scores": _scores(manifest),
        "Training": _training(manifest),
        "Limits": _limits(manifest),
        "Licences": _licences(manifest),
    }
    # MLflow's list of versions shows the first few words.
    lines = [f"{_headline(manifest)}. This {network} model outlines skin lesions."]
    for title, items in sections.items():
        lines += [f"\n### {title}\n", *(f"- {item}" for item in items)]
    return "\n".join([*lines, ""])


def _headline(manifest: Manifest) -> str:
    honest = manifest.metrics.get("val_without_leaks", manifest.metrics["val"])
    if not honest["images"]:
        return "No honest score: it had met all of its validation images"
    kind = "out-of-fold" if manifest.training.data.folds else "validation"
    return f"Jaccard {honest['jaccard']:.3f} on {honest['images']} {kind} images"


def _scores(manifest: Manifest) -> list[str]:
    folds = manifest.training.data.folds
    items = [_split(split, summary, folds) for split, summary in manifest.metrics.items()]
    if parent := manifest.metrics["val"].get("parent"):
        items.append(f"**Beside its parent.** {against_parent(parent)}")
    return [
        *items,
        "Each score is a mean over images, at each mask's own size. Brackets hold the 95% "
        "bootstrap interval.",
    ]


def _split(split: str, summary: dict[str, Any], folds: int) -> str:
    name = split.removesuffix("_without_leaks")
    title = "Out-of-fold" if name == "val" and folds else _SPLITS.get(name, as_markdown(name))
    title += ", without leaks" * (name != split)
    text = f"**{title}:** {summary['images']} images of {as_markdown(summary['data'])}."
    if count := summary.get("leaked"):
        text += f" {count} of them are leaks: the model had met them, or copies of them."
    if count := summary.get("left_out"):
        text += f" {count} more are left out, because the model had met them."
    if not summary["images"]:
        return text
    main = [
        "{} **{:.4f}** ({low:.3f} to {high:.3f})".format(
            TITLES[metric], summary[metric], **summary["ci95"][metric]
        )
        for metric in ("jaccard", "dice")
    ]
    others = [
        f"{TITLES[metric]} {summary[metric]:.{1 if metric in DISTANCES else 3}f}"
        for metric in ALL_METRICS
        if metric in summary and metric not in ("jaccard", "dice")
    ]
    return f"{text}\n  - {', '.join(main)}\n  - {', '.join(others)}"


def _training(manifest: Manifest) -> list[str]:
    training = manifest.training
    recipe, data = training.train, training.data
    items = [
        f"It was {'fine-tuned' if training.parent else 'trained'} on {_data(data)}, at "
        f"{recipe.size[0]}x{recipe.size[1]}, with the recipe `{recipe.recipe}` for "
        f"{recipe.epochs} epoch{'s' * (recipe.epochs > 1)} ({as_markdown(training.hardware)})."
    ]
    if data.folds:
        items.append(
            f"The model that is shipped was trained on all {data.images} images. The out-of-fold "
            f"scores come from {data.folds} other networks, each trained in the same way without "
            "the images that it scored."
        )
    else:
        items.append(
            f"{manifest.metrics['val']['images']} of its images were set aside for validation, "
            "and the epoch with the best Jaccard on them was kept."
        )
    if training.parent:
        earlier = ", and before that on ".join(map(_data, training.ancestors))
        items.append(
            f"Its parent, bundle `{training.parent[:12]}`, was trained and validated on "
            f"{earlier or 'data that this bundle does not record'}."
        )
    parts = [f"{recipe.members} networks"] * (recipe.members > 1) + ["four flips"] * manifest.flips
    averaging = f" It averages {' and '.join(parts)}." if parts else ""
    return [*items, f"A pixel is lesion above a probability of {manifest.threshold}.{averaging}"]


def _data(data: TrainingData) -> str:
    return f"{data.images} images of " * bool(data.images) + as_markdown(data.description)


def _limits(manifest: Manifest) -> list[str]:
    review, items = manifest.review, []
    if DATASETS[manifest.training.data.name].is_generated:
        items.append("**It was trained on generated images. Its scores say nothing of skin.**")
    if any(_ASSISTED in summary["data"] for summary in manifest.metrics.values()):
        items.append(
            "**Some of its true masks began as a model's outline. That flatters the scores**, most "
            "of all for that model and for those fine-tuned from it."
        )
    return [
        *items,
        "It is research software and not a medical device. It outlines; it does not diagnose.",
        "Its scores hold for images like its data. Other cameras, clinics and skin tones are "
        "untested unless they are listed above.",
        "It was also trained on bare skin, so it can find no lesion. An empty outline does not "
        "mean that the skin is healthy."
        if getattr(manifest.training.train, "augmentation", None) in ("light-scenes", "scenes")
        else "It was trained to find a lesion, and may outline something where there is none.",
        f"Outlines with a confidence of {review.at_or_below:.3f} or less are marked for review. "
        f"On validation that marks {review.marked} of {review.images} images, and "
        f"{review.failures_marked} of the {review.failures} failures (Jaccard under "
        f"{FAILURE_JACCARD}).",
    ]


def _licences(manifest: Manifest) -> list[str]:
    training = manifest.training
    names = dict.fromkeys(data.name for data in (training.data, *training.ancestors))
    items = [
        "The code is under the MIT licence.",
        *(f"{DATASETS[name].title}: {DATASETS[name].terms}" for name in names),
    ]
    # A user's own network loads whatever it likes.
    if training.encoder_weights and not training.model.name.endswith(".py"):
        items.append(
            f"The encoder started from `{training.encoder_weights}`, under "
            f"{manifest.encoder_licence or 'the terms of whoever supplied it'}."
        )
    return [*items, "Its parent's terms apply too."] if training.parent else items
