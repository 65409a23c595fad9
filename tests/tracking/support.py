"""Bundles that differ from a trained one, and registries to put them in."""

import shutil

from mlflow import MlflowClient

from lesionseg.inference.bundle import Bundle
from tests.support import lesionseg, read_json


def variant(bundle, folder, **changes):
    shutil.copytree(bundle.folder, folder)
    return Bundle.seal(folder, bundle.manifest.replace(**changes))


def register(study, exported, *options):
    lesionseg(study, "register", "--exported", exported, *options)
    return read_json(study / "outputs/register/receipt.json")


def registry_of(study):
    return f"sqlite:///{study}/.lesionseg/mlflow.db"


def client_of(study):
    return MlflowClient(registry_of(study), registry_of(study))
