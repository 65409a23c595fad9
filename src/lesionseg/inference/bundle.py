"""The model bundle: a folder with all that prediction needs, and the evidence for the model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.data.datasets import DATASETS
from lesionseg.errors import UserError
from lesionseg.records import Manifest, TrainingData
from lesionseg.system.files import hash_file, hash_json, read_json, write_json

FORMAT_VERSION = 1
MANIFEST = "bundle.json"
GRAPH = "model.onnx"
WEIGHTS = "weights.safetensors"
VALIDATION = "validation.csv"
SEEN = "seen.json"
FILES = (GRAPH, WEIGHTS, VALIDATION, SEEN)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        if not (folder / MANIFEST).is_file():
            raise UserError(
                f"{folder} is not a model bundle: it has no {MANIFEST}. "
                "Give `starter`, a study's outputs/export, or models:/NAME@ALIAS."
            )
        manifest = read_json(folder / MANIFEST)
        version = manifest.get("format_version") if isinstance(manifest, dict) else None
        if version != FORMAT_VERSION:
            raise UserError(
                f"{folder} has format version {version}, and this lesionseg reads version "
                f"{FORMAT_VERSION}. Upgrade lesionseg."
            )
        if manifest.get("hash") != _hash_of(manifest):
            raise UserError(
                f"{folder / MANIFEST} was changed after export. Copy or export it again."
            )
        return cls(folder, Manifest.model_validate(manifest))

    @classmethod
    def seal(cls, folder: Path, description: Manifest) -> "Bundle":
        """Write the manifest for the files that are in `folder`."""
        manifest = description.model_dump(mode="json")
        manifest["files"] = {name: hash_file(folder / name) for name in FILES}
        write_json(folder / MANIFEST, manifest | {"hash": _hash_of(manifest)})
        return cls.open(folder)

    @property
    def hash(self) -> str:
        """It covers the manifest, and through its checksums every file."""
        return self.manifest.hash

    @property
    def size(self) -> tuple[int, int]:
        """The height and width of the network's input."""
        return self.manifest.preprocessing.height, self.manifest.preprocessing.width

    @property
    def is_generated(self) -> bool:
        """Whether it was trained on generated images."""
        return getattr(DATASETS.get(self.manifest.training.data.name), "is_generated", False)

    @property
    def lineage(self) -> list[TrainingData]:
        """The data that it was trained on, then its parent's, and so on."""
        return [self.manifest.training.data, *self.manifest.training.ancestors]

    def file(self, name: str) -> Path:
        """The path of one of the bundle's files, checked against the manifest."""
        path = self.folder / name
        if not path.is_file() or hash_file(path) != self.manifest.files[name]:
            raise UserError(f"{path} is missing or damaged. Copy or export the bundle again.")
        if name == GRAPH and self.manifest.graph_reads_weights:
            self.file(WEIGHTS)
        return path


def _hash_of(manifest: dict[str, Any]) -> str:
    return hash_json({key: value for key, value in manifest.items() if key != "hash"})
