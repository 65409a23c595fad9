"""What is known of each public dataset: its archives, their checksums and its splits."""

from dataclasses import dataclass

TITLES = {
    "demo": "generated images",
    "isic2016": "ISIC-2016",
    "isic2017": "ISIC-2017",
    "isic2018": "ISIC-2018",
    "ph2": "PH2",
    "custom": "custom data",
}
TERMS = {
    "demo": "drawn by lesionseg, and free of restrictions.",
    "isic2016": "CC-0, from ISIC's contributors (Gutman et al. 2016).",
    "isic2017": "CC-0, from ISIC's contributors (Codella et al. 2018).",
    "isic2018": "from ISIC's contributors, under the LICENSE.txt in its archives.",
    "ph2": "for research and education only, and not to be passed on.",
    "custom": "under its owner's terms, which lesionseg does not know.",
}
PH2_COUNT = 200
PH2_PAGE = "https://www.fc.up.pt/addi/ph2%20database.html"
ISIC_BUCKET = "s3://isic-archive/challenges"


@dataclass(frozen=True)
class Part:
    """One split of an ISIC challenge: two zips, each holding a folder of its own name."""

    split: str
    count: int
    images: str
    masks: str


ISIC_PARTS = {
    "isic2016": (
        Part(
            "train",
            900,
            "ISBI2016_ISIC_Part1_Training_Data",
            "ISBI2016_ISIC_Part1_Training_GroundTruth",
        ),
        Part("test", 379, "ISBI2016_ISIC_Part1_Test_Data", "ISBI2016_ISIC_Part1_Test_GroundTruth"),
    ),
    "isic2017": (
        Part("train", 2000, "ISIC-2017_Training_Data", "ISIC-2017_Training_Part1_GroundTruth"),
        Part("val", 150, "ISIC-2017_Validation_Data", "ISIC-2017_Validation_Part1_GroundTruth"),
        Part("test", 600, "ISIC-2017_Test_v2_Data", "ISIC-2017_Test_v2_Part1_GroundTruth"),
    ),
    "isic2018": (
        Part(
            "train", 2594, "ISIC2018_Task1-2_Training_Input", "ISIC2018_Task1_Training_GroundTruth"
        ),
        Part(
            "val", 100, "ISIC2018_Task1-2_Validation_Input", "ISIC2018_Task1_Validation_GroundTruth"
        ),
        Part("test", 1000, "ISIC2018_Task1-2_Test_Input", "ISIC2018_Task1_Test_GroundTruth"),
    ),
}

# The shares of validation and test images, where we make the split.
USUAL_SHARES = {"val": 0.15, "test": 0.15}
PAPER_SHARES = {
    "isic2016": {"val": 200 / 900},
    "isic2018": {"val": 260 / 2594, "test": 520 / 2594},
}

# ISIC publishes no checksums. These are the ones that third-party loaders use.
CHECKSUMS = {
    "ISBI2016_ISIC_Part1_Training_Data.zip": "sha256:ad5b48fb7d9073f901d7ea353cc965360c003eabbce1c1f9cdd1c3c42bd90ba2",
    "ISBI2016_ISIC_Part1_Training_GroundTruth.zip": "sha256:81cff572b1cc0e6198ddddc1c8e14ea13dc9b10bfa316ee1877a4b183ddd876a",
    "ISBI2016_ISIC_Part1_Test_Data.zip": "sha256:5cb5766aecc0c2981b6fae544de790908c9e2465186e94965bfe88b413f63c99",
    "ISBI2016_ISIC_Part1_Test_GroundTruth.zip": "sha256:065df24f07424aea8fdfe9f392d70d1ff8fba21a66736e1d51dc8b108492020e",
    "ISIC-2017_Training_Data.zip": "md5:a14a7e622c67a358797ae59abb8a0b0c",
    "ISIC-2017_Training_Part1_GroundTruth.zip": "md5:77fdbeb6fbec4139937224416b250f4c",
    "ISIC-2017_Validation_Data.zip": "md5:8d6419d942112f709894c0d82f6c9038",
    "ISIC-2017_Validation_Part1_GroundTruth.zip": "md5:64d3e68fa2deeb8a5e89aa8dec2efd44",
    "ISIC-2017_Test_v2_Data.zip": "md5:5f6a0b5e1f2972bd1f5ea02680489f09",
    "ISIC-2017_Test_v2_Part1_GroundTruth.zip": "md5:b1742de6bd257faca3b2b21a4aa3b781",
    "ISIC2018_Task1-2_Training_Input.zip": "sha256:80f98572347a2d7a376227fa9eb2e4f7459d317cb619865b8b9910c81446675f",
    "ISIC2018_Task1_Training_GroundTruth.zip": "sha256:99f8b2bb3c4d6af483362010715f7e7d5d122d9f6c02cac0e0d15bef77c7604c",
    "ISIC2018_Task1-2_Validation_Input.zip": "sha256:0ea920fcfe512d12a6e620b50b50233c059f67b10146e1479c82be58ff15a797",
    "ISIC2018_Task1_Validation_GroundTruth.zip": "sha256:f6911e9c0a64e6d687dd3ca466ca927dd5e82145cb2163b7a1e5b37d7a716285",
    "ISIC2018_Task1-2_Test_Input.zip": "sha256:e59ae1f69f4ed16f09db2cb1d76c2a828487b63d28f6ab85997f5616869b127d",
    "ISIC2018_Task1_Test_GroundTruth.zip": "sha256:2e8f6edce454a5bdee52485e39f92bd6eddf357e81f39018d05512175238ef82",
}
