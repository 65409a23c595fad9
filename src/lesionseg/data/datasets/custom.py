"""One's own photographs. Their pairs, groups and splits are worked out from the files."""

from lesionseg.data.datasets.dataset import Dataset

CUSTOM = Dataset(
    "custom data",
    "under its owner's terms, which lesionseg does not know.",
    may_be_shared=False,
    how_to_get="'custom' needs a `source`: a folder, a CSV, an archive or an address.",
)
