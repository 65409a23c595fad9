"""The ISIC challenges. ISIC publishes no checksums: these are those of third-party loaders."""

# ruff: noqa: E501

from dataclasses import replace
from pathlib import PurePath

from lesionseg.data.datasets.dataset import Archive, Dataset, Part, Placed
from lesionseg.data.names import fold, without_mask_mark

# Each split is a zip of images and a zip of masks.
# fmt: off
_PARTS_2016 = (
    Part("train", 900, (
        Archive("ISBI2016_ISIC_Part1_Training_Data.zip", "sha256:ad5b48fb7d9073f901d7ea353cc965360c003eabbce1c1f9cdd1c3c42bd90ba2"),
        Archive("ISBI2016_ISIC_Part1_Training_GroundTruth.zip", "sha256:81cff572b1cc0e6198ddddc1c8e14ea13dc9b10bfa316ee1877a4b183ddd876a"),
    )),
    Part("test", 379, (
        Archive("ISBI2016_ISIC_Part1_Test_Data.zip", "sha256:5cb5766aecc0c2981b6fae544de790908c9e2465186e94965bfe88b413f63c99"),
        Archive("ISBI2016_ISIC_Part1_Test_GroundTruth.zip", "sha256:065df24f07424aea8fdfe9f392d70d1ff8fba21a66736e1d51dc8b108492020e"),
    )),
)
_PARTS_2017 = (
    Part("train", 2000, (
        Archive("ISIC-2017_Training_Data.zip", "md5:a14a7e622c67a358797ae59abb8a0b0c"),
        Archive("ISIC-2017_Training_Part1_GroundTruth.zip", "md5:77fdbeb6fbec4139937224416b250f4c"),
    )),
    Part("val", 150, (
        Archive("ISIC-2017_Validation_Data.zip", "md5:8d6419d942112f709894c0d82f6c9038"),
        Archive("ISIC-2017_Validation_Part1_GroundTruth.zip", "md5:64d3e68fa2deeb8a5e89aa8dec2efd44"),
    )),
    Part("test", 600, (
        Archive("ISIC-2017_Test_v2_Data.zip", "md5:5f6a0b5e1f2972bd1f5ea02680489f09"),
        Archive("ISIC-2017_Test_v2_Part1_GroundTruth.zip", "md5:b1742de6bd257faca3b2b21a4aa3b781"),
    )),
)
_PARTS_2018 = (
    Part("train", 2594, (
        Archive("ISIC2018_Task1-2_Training_Input.zip", "sha256:80f98572347a2d7a376227fa9eb2e4f7459d317cb619865b8b9910c81446675f"),
        Archive("ISIC2018_Task1_Training_GroundTruth.zip", "sha256:99f8b2bb3c4d6af483362010715f7e7d5d122d9f6c02cac0e0d15bef77c7604c"),
    )),
    Part("val", 100, (
        Archive("ISIC2018_Task1-2_Validation_Input.zip", "sha256:0ea920fcfe512d12a6e620b50b50233c059f67b10146e1479c82be58ff15a797"),
        Archive("ISIC2018_Task1_Validation_GroundTruth.zip", "sha256:f6911e9c0a64e6d687dd3ca466ca927dd5e82145cb2163b7a1e5b37d7a716285"),
    )),
    Part("test", 1000, (
        Archive("ISIC2018_Task1-2_Test_Input.zip", "sha256:e59ae1f69f4ed16f09db2cb1d76c2a828487b63d28f6ab85997f5616869b127d"),
        Archive("ISIC2018_Task1_Test_GroundTruth.zip", "sha256:2e8f6edce454a5bdee52485e39f92bd6eddf357e81f39018d05512175238ef82"),
    )),
)
# fmt: on


def _challenge(year: int, terms: str, parts: tuple[Part, ...]) -> Dataset:
    folders = {
        fold(archive.folder): (bool(is_mask), part.split)
        for part in parts
        for is_mask, archive in enumerate(part.archives)
    }

    def place(path: PurePath) -> Placed | None:
        for folder in reversed(path.parts[:-1]):
            if found := folders.get(fold(folder)):
                return Placed(found[0], fold(without_mask_mark(path.stem)), found[1])
        return None

    address = f"s3://isic-archive/challenges/{year}"
    return Dataset(f"ISIC-{year}", terms, True, address, parts=parts, place=place, reads_exif=False)


ISIC_2016 = replace(
    _challenge(2016, "CC-0, from ISIC's contributors (Gutman et al. 2016).", _PARTS_2016),
    shares={"val": 200 / 900},
)
ISIC_2017 = _challenge(2017, "CC-0, from ISIC's contributors (Codella et al. 2018).", _PARTS_2017)
ISIC_2018 = replace(
    _challenge(
        2018, "from ISIC's contributors, under the LICENSE.txt in its archives.", _PARTS_2018
    ),
    shares={"val": 260 / 2594, "test": 520 / 2594},
    paper_resplits=True,
)
