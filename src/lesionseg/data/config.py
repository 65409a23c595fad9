"""The `data` section of params.yaml."""

import re
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from lesionseg.data.datasets import catalogue
from lesionseg.schema import Section, check_names, one_of
from lesionseg.system.secrets import secret_in

_CHECKSUM = re.compile(r"md5:[0-9a-f]{32}|sha256:[0-9a-f]{64}")


class DatasetConfig(Section):
    name: Annotated[str, one_of("dataset", catalogue.TITLES)] = "demo"
    source: str | None = None
    split: Annotated[str, one_of("split", ("paper", "official", "random"))] = "paper"
    verify: bool = True
    checksums: dict[str, str] = {}

    @field_validator("source")
    @classmethod
    def _usable_address(cls, source: str) -> str:
        if not source.strip():
            raise ValueError("it is empty. Give a path or an address, or null.")
        if "://" in source:
            check_names("kind of address", [urlsplit(source).scheme], ("https", "http", "s3"))
            if secret := secret_in(source):
                raise ValueError(
                    f"it holds {secret}, which dvc.lock would keep. Put a password in ~/.netrc. "
                    "For a token, end the address with ?$LESIONSEG_TOKEN, and set that variable "
                    "to all that followed the question mark."
                )
        return source

    @field_validator("checksums")
    @classmethod
    def _well_formed(cls, checksums: dict[str, str]) -> dict[str, str]:
        for name, checksum in checksums.items():
            if not _CHECKSUM.fullmatch(checksum.lower()):
                raise ValueError(f"'{checksum}' for {name} is not 'sha256:HEX' or 'md5:HEX'.")
        return {name: checksum.lower() for name, checksum in checksums.items()}

    @model_validator(mode="after")
    def _source_fits(self) -> "DatasetConfig":
        if self.name == "demo" and self.source:
            raise ValueError(
                "'demo' draws its own images and would ignore `source`. Set `name` to the "
                "dataset that is there ('custom' for your own), or `source` to null."
            )
        if self.name == "custom" and not self.source:
            raise ValueError(
                "'custom' needs a `source`: a folder, a CSV, an archive or an address."
            )
        if self.name == "ph2" and not self.source:
            raise ValueError(
                f"PH2 is handed out on request at {catalogue.PH2_PAGE}. "
                "Set `source` to PH2Dataset.rar, a zip of it, or the unpacked folder."
            )
        return self


class TestSetConfig(DatasetConfig):
    label: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"label": str(given.get("name", "demo")).replace(" ", "")}


@dataclass(frozen=True)
class Use:
    """A dataset, and what this study does with it."""

    config: DatasetConfig
    key: str  # its place in params.yaml
    label: str | None = None  # set for a further test set

    @property
    def is_resplit(self) -> bool:
        """Whether its published split, if it has one, is set aside."""
        name, split = self.config.name, self.config.split
        return split == "random" or (name == "isic2018" and split == "paper")

    @property
    def parts(self) -> list[catalogue.Part]:
        """The ISIC archives that this use needs."""
        parts = list(catalogue.ISIC_PARTS.get(self.config.name, ()))
        if self.is_resplit:
            return parts if self.config.split == "random" else parts[:1]
        return parts[-1:] if self.label else parts

    @property
    def shares(self) -> dict[str, float]:
        if self.config.split == "random":
            return catalogue.USUAL_SHARES
        return catalogue.PAPER_SHARES.get(self.config.name, catalogue.USUAL_SHARES)


class DataConfig(DatasetConfig):
    seed: int = Field(0, ge=0)
    hold_out: float = Field(0, ge=0, le=0.5)
    test_on: list[TestSetConfig] = []

    @field_validator("test_on")
    @classmethod
    def _distinct_labels(cls, tests: list[TestSetConfig]) -> list[TestSetConfig]:
        taken = {"train", "val", "test", "val_without_leaks", "test_without_leaks"}
        for test in tests:
            if test.label.lower() in taken:
                raise ValueError(
                    f"the label '{test.label}' is taken. Give that entry another `label`."
                )
            taken.add(test.label.lower())
        return tests

    @property
    def uses(self) -> list[Use]:
        others = [
            Use(test, f"data.test_on[{i}]", test.label) for i, test in enumerate(self.test_on)
        ]
        return [Use(self, "data"), *others]
