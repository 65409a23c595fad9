"""The `data` section of params.yaml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from lesionseg.data.datasets import DATASETS
from lesionseg.data.datasets.dataset import USUAL_SHARES, Archive, Dataset, Part
from lesionseg.schema import Section, check_names, one_of
from lesionseg.system.secrets import secret_in

_CHECKSUM = re.compile(r"md5:[0-9a-f]{32}|sha256:[0-9a-f]{64}")


class DatasetConfig(Section):
    name: Annotated[str, one_of("dataset", DATASETS)] = "demo"
    source: str | None = None
    split: Annotated[str, one_of("split", ("paper", "official", "random"))] = "paper"
    verify: bool = True
    checksums: dict[str, str] = {}
    # These settle what one's own files leave open.
    images: str | None = None
    masks: str | None = None
    columns: dict[str, str] = {}
    lesion: tuple[str, ...] = ()
    exif: Annotated[str, one_of("choice", ("apply", "ignore"))] | None = None
    unpaired: Annotated[str, one_of("choice", ("refuse", "skip"))] = "refuse"

    @field_validator("lesion", mode="before")
    @classmethod
    def _one_or_several(cls, lesion: object) -> object:
        return lesion if isinstance(lesion, list | tuple) else [lesion]

    @field_validator("columns", mode="before")
    @classmethod
    def _known_columns(cls, columns: object) -> object:
        if not isinstance(columns, dict):
            return columns
        check_names("column", columns, ("image", "mask", "group", "split"))
        return {kind: heading for kind, heading in columns.items() if heading is not None}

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
        if self.dataset.is_generated and self.source:
            raise ValueError(
                f"'{self.name}' draws its own images and would ignore `source`. Set `name` to the "
                "dataset that is there ('custom' for your own), or `source` to null."
            )
        if self.dataset.how_to_get and not self.source:
            raise ValueError(self.dataset.how_to_get)
        return self

    @property
    def dataset(self) -> Dataset:
        return DATASETS[self.name]


class TestSetConfig(DatasetConfig):
    label: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"label": str(given.get("name", "demo")).replace(" ", "")}


@dataclass(frozen=True)
class DatasetRole:
    """A dataset as a study's main data, or as one of its further test sets."""

    config: DatasetConfig
    key: str = "data"  # its place in params.yaml
    label: str | None = None  # set for a further test set

    @property
    def dataset(self) -> Dataset:
        return self.config.dataset

    @property
    def is_resplit(self) -> bool:
        """Whether its published split, if it has one, is set aside."""
        split = self.config.split
        return split == "random" or (split == "paper" and self.dataset.paper_resplits)

    @property
    def parts(self) -> tuple[Part, ...]:
        """The published splits that this role needs."""
        parts = self.dataset.parts
        if self.is_resplit:
            return parts if self.config.split == "random" else parts[:1]
        return parts[-1:] if self.label else parts

    @property
    def archives(self) -> list[Archive]:
        return [archive for part in self.parts for archive in part.archives]

    @property
    def shares(self) -> Mapping[str, float]:
        return USUAL_SHARES if self.config.split == "random" else self.dataset.shares


class DataConfig(DatasetConfig):
    seed: int = Field(0, ge=0)
    hold_out: float = Field(0, ge=0, le=0.5)
    folds: int | None = Field(None, ge=0)
    test_on: list[TestSetConfig] = []

    @field_validator("folds", mode="before")
    @classmethod
    def _at_least_two(cls, folds: object) -> object:
        if folds in (1, "1"):  # which `true` equals
            raise ValueError(f"found {folds}. Give 2 or more folds, or 0 for none.")
        return folds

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
    def roles(self) -> list[DatasetRole]:
        others = enumerate(self.test_on)
        tests = [DatasetRole(test, f"data.test_on[{i}]", test.label) for i, test in others]
        return [DatasetRole(self), *tests]
