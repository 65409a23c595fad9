"""The `tracking` and `register` sections of params.yaml."""

import os
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from lesionseg.data.datasets import DATASETS
from lesionseg.schema import Section
from lesionseg.system.secrets import secret_in, shown


class TrackingConfig(Section):
    uri: str | None = None
    experiment: str = Field("lesionseg", min_length=1)
    upload_photographs: bool = False
    run_name: str | None = None  # in place of one made from the settings

    @field_validator("uri")
    @classmethod
    def _usable(cls, uri: str) -> str:
        if secret := secret_in(uri):
            raise ValueError(
                f"it holds {secret}, which dvc.lock would keep. Set MLFLOW_TRACKING_USERNAME and "
                "MLFLOW_TRACKING_PASSWORD in the environment instead."
            )
        if "://" not in uri or urlsplit(uri).scheme == "file":
            raise ValueError(
                f"'{uri}' is not a server (https://HOST) or a database (sqlite:///FILE)."
            )
        return uri

    @property
    def chosen_uri(self) -> str | None:
        """None stands for the study's own store."""
        return self.uri or os.environ.get("MLFLOW_TRACKING_URI") or None

    @property
    def address(self) -> str | None:
        """The same without any credentials."""
        return self.chosen_uri and shown(self.chosen_uri)


class RegisterConfig(Section):
    name: str = Field("lesionseg", pattern=r"^[A-Za-z0-9][A-Za-z0-9_. -]*$")

    def name_for(self, dataset: str) -> str:
        """A model that has only seen generated images must never stand in for a real one."""
        return f"{self.name}-demo" if DATASETS[dataset].is_generated else self.name

    def names(self, dataset: str) -> list[str]:
        """That name first, then the one that other bundles go under."""
        return [self.name_for(dataset), self.name, f"{self.name}-demo"]
