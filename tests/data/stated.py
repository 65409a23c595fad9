"""Sources in memory, for tests of what names and tables say."""

from pathlib import PurePosixPath

from lesionseg.data.config import DatasetConfig, DatasetRole
from lesionseg.data.fetch.archives import Entry


def entry(path, content=b""):
    content = content.encode() if isinstance(content, str) else content
    return Entry(PurePosixPath(path), len(content), lambda: content)


def own(**settings):
    return DatasetRole(DatasetConfig(name="custom", source="photos", **settings))
