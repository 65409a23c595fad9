"""HAM10000 (Tschandl, Rosendahl and Kittler 2018), with Tschandl's masks (2020).

Its ids and checksums are those of third-party loaders. It has no official split.
"""

import re
from pathlib import PurePath

from lesionseg.data.datasets.dataset import Archive, Dataset, Part, Placed
from lesionseg.data.names import fold

_FILES = (
    Archive("HAM10000_images_part_1.zip", "md5:4639bfa73ab251610530a97c898e6e46", "3172585"),
    Archive("HAM10000_images_part_2.zip", "md5:da43d6cc50f6613013be07e8986b384b", "3172584"),
    Archive("HAM10000_metadata.tab", None, "4338392"),
    Archive("HAM10000_segmentations_lesion_tschandl.zip", None, "3838943"),
)


def _place(path: PurePath) -> Placed | None:
    match = re.fullmatch(r"(isic_\d{7})(_segmentation)?", fold(path.stem))
    ours = any(fold(folder).startswith("ham10000_") for folder in path.parts[:-1])
    return Placed(bool(match[2]), match[1]) if match and ours else None


HAM10000 = Dataset(
    "HAM10000",
    "CC BY-NC 4.0, so not for commercial use (Tschandl et al. 2018 and 2020).",
    may_be_shared=True,
    address="https://dataverse.harvard.edu/api/access/datafile",
    parts=(Part(None, 10_015, _FILES),),
    place=_place,
    groups_table=("HAM10000_metadata", "image_id", "lesion_id"),
    reads_exif=False,
)
