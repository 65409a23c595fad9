"""Keeping file names and local paths out of MLflow. Bundles of release 0.1.0 hold both."""

import shutil
from pathlib import Path, PureWindowsPath

from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.seen import public_id, seen_images
from lesionseg.records import TrainingRecord
from lesionseg.system.files import read_csv, read_json, write_csv, write_json

_NO_PATH = (None, True, False, "paper", "starter", "a file", "a bundle")


def without_paths(record: TrainingRecord) -> TrainingRecord:
    """The record has a hash of what each path named."""
    settings, network = record.train.model_dump(), PureWindowsPath(record.model.name)
    places = {
        key: stand_in
        for key, stand_in in (("pretrained", "a file"), ("start_from", "a bundle"))
        if settings.get(key) not in (*_NO_PATH, record.encoder_weights)
        and not settings[key].startswith("models:/")
    }
    is_outside = network.anchor or ".." in network.parts  # it knows both kinds of slash
    return record.replace(
        train=record.train.replace(**places),
        model=record.model.replace(name=network.name) if is_outside else record.model,
    )


def without_names(bundle: Bundle, folder: Path) -> Bundle:
    """The bundle itself if it names nothing, or else a copy in `folder` that predicts the same."""
    seen, rows = read_json(bundle.file(layout.SEEN)), read_csv(bundle.file(layout.VALIDATION))
    training = without_paths(bundle.manifest.training)
    is_named = any(image["id"] != public_id(image) for image in seen + rows)
    if not is_named and training == bundle.manifest.training:
        return bundle
    folder.mkdir()
    for name in bundle.manifest.files:
        shutil.copyfile(bundle.file(name), folder / name)
    write_json(folder / layout.SEEN, seen_images(seen))
    write_csv(folder / layout.VALIDATION, [row | {"id": public_id(row)} for row in rows])
    return Bundle.seal(folder, bundle.manifest.replace(training=training, model=training.model))
