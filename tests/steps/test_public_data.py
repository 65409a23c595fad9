import hashlib
import io
from collections import Counter
from dataclasses import replace

import pytest
from PIL import Image

from lesionseg.data.datasets import DATASETS
from lesionseg.errors import UserError
from tests.support import (
    encoded,
    files_below,
    generated_isic,
    isic_zips,
    ph2_files,
    prepared,
    rar,
    read_json,
    run_steps,
    write_files,
    write_pairs,
    write_params,
    zipped,
)


def zips_of(name, count=6):
    files = {}
    for number, part in enumerate(DATASETS[name].parts):
        pairs = generated_isic(range(number * count, (number + 1) * count))
        files |= isic_zips(part, pairs, "_Segmentation" if name == "isic2016" else "_segmentation")
    return files


def counts(manifest):
    return Counter(row["split"] for row in manifest.values())


def published_as(dataset, files, count):
    def checked(archive):
        found = f"md5:{hashlib.md5(files[archive.name]).hexdigest()}"
        return replace(archive, checksum=archive.checksum and found)

    parts = [
        replace(part, count=count, archives=tuple(map(checked, part.archives)))
        for part in dataset.parts
    ]
    return replace(dataset, parts=tuple(parts))


@pytest.fixture
def published(monkeypatch):
    """Small zips that lesionseg takes for ISIC-2017's own."""
    files = zips_of("isic2017")
    monkeypatch.setitem(DATASETS, "isic2017", published_as(DATASETS["isic2017"], files, 6))
    return files


def test_the_publishers_bucket_is_the_default_and_is_fetched_once(tmp_path, s3, published):
    s3.create_bucket(Bucket="isic-archive")
    for name, content in published.items():
        s3.put_object(
            Bucket="isic-archive", Key=f"challenges/2017/{name}", Body=content, ACL="public-read"
        )
    assert counts(prepared(tmp_path, name="isic2017", source=None)) == {
        "train": 6,
        "val": 6,
        "test": 6,
    }
    assert (
        read_json(tmp_path / "data/prepared/val/index.json")["description"]
        == "ISIC-2017, official files"
    )
    assert len(list(tmp_path.rglob("*.zip"))) == 6 and not list(tmp_path.rglob("ISIC_*"))

    for name in published:
        s3.delete_object(Bucket="isic-archive", Key=f"challenges/2017/{name}")
    run_steps(tmp_path, "fingerprint", "download")


def test_a_changed_s3_prefix_changes_the_fingerprint_and_the_data(tmp_path, s3):
    write_pairs(tmp_path / "photos", 8)
    s3.create_bucket(Bucket="lab")
    for name, content in files_below(tmp_path / "photos").items():
        s3.put_object(Bucket="lab", Key=f"lesions/{name}", Body=content)
    assert len(prepared(tmp_path, source="s3://lab/lesions")) == 8
    run_steps(tmp_path, "fingerprint")
    before = read_json(tmp_path / "outputs/fingerprints.json")["download"]

    for name in ("images/0.jpg", "masks/0.png"):
        s3.delete_object(Bucket="lab", Key=f"lesions/{name}")
    run_steps(tmp_path, "fingerprint")
    assert read_json(tmp_path / "outputs/fingerprints.json")["download"] != before
    assert len(prepared(tmp_path, source="s3://lab/lesions")) == 7


def test_a_wrong_checksum_names_both_values_and_can_be_overridden(tmp_path, published):
    name = "ISIC-2017_Validation_Data.zip"
    changed = published[name] + b"\0"
    write_files(tmp_path / "photos", published | {name: changed})
    found = f"md5:{hashlib.md5(changed).hexdigest()}"
    with pytest.raises(
        UserError, match=rf"{found}.*{hashlib.md5(published[name]).hexdigest()}.*data\.checksums"
    ):
        prepared(tmp_path, name="isic2017")
    prepared(tmp_path, name="isic2017", checksums={name: found})
    assert "not verified" in read_json(tmp_path / "data/prepared/val/index.json")["description"]


def test_a_wrong_count_names_both_values_and_can_be_overridden(tmp_path):
    (tmp_path / "ph2.zip").write_bytes(zipped(ph2_files(range(3))))
    with pytest.raises(UserError, match=r"Found 3 test pairs, where PH2 has 200.*data\.verify"):
        prepared(tmp_path, name="ph2", source="ph2.zip")
    assert len(prepared(tmp_path, name="ph2", source="ph2.zip", verify=False)) == 3


@pytest.mark.parametrize(
    "source", ["PH2Dataset.rar", "PH2Dataset.zip", "unpacked", "unpacked/PH2Dataset"]
)
def test_ph2_is_a_test_set_in_each_of_its_forms(tmp_path, source):
    files = ph2_files(range(4))
    write_files(tmp_path, {"PH2Dataset.rar": rar(files), "PH2Dataset.zip": zipped(files)})
    write_files(tmp_path / "unpacked", files | {"PH2Dataset.rar": rar(files)})
    manifest = prepared(tmp_path, name="ph2", source=source, verify=False)
    assert {id: row["split"] for id, row in manifest.items()} == {
        f"IMD00{n}": "test" for n in range(4)
    }
    with pytest.raises(UserError, match="only test images"):
        run_steps(tmp_path, "train")


@pytest.mark.parametrize(
    ("name", "split", "expected"),
    [
        ("isic2016", "paper", {"train": 8, "val": 2, "test": 10}),
        ("isic2018", "paper", {"train": 7, "val": 1, "test": 2}),
        ("isic2018", "official", {"train": 10, "val": 10, "test": 10}),
    ],
)
def test_each_year_takes_its_own_zips_from_a_shared_folder(tmp_path, name, split, expected):
    write_files(tmp_path / "photos", zips_of("isic2016", 10) | zips_of("isic2018", 10))
    assert counts(prepared(tmp_path, name=name, split=split, verify=False)) == expected


@pytest.mark.parametrize("name", ["ph2", "custom"])
def test_ph2_loads_with_jpeg_copies_of_its_masks(tmp_path, name):
    files = ph2_files(range(8))
    for path in [path for path in files if path.endswith("_lesion.bmp")]:
        copy = Image.open(io.BytesIO(files[path])).convert("L")
        files[path.replace(".bmp", ".jpg")] = encoded(copy, "JPEG")
    write_files(tmp_path / "photos", files)
    masks = [row["mask"] for row in prepared(tmp_path, name=name, verify=False).values()]
    assert len(masks) == 8 and all(mask.endswith("_lesion.bmp") for mask in masks)


def test_a_missing_part_is_an_error_even_unverified(tmp_path):
    files = {
        name: content for name, content in zips_of("isic2017").items() if "Training" not in name
    }
    write_files(tmp_path / "photos", files)
    with pytest.raises(UserError, match="cannot fill a training"):
        prepared(tmp_path, name="isic2017", verify=False)


def test_a_web_page_saved_as_a_zip(tmp_path, real_data):
    write_params(
        tmp_path, data={"name": "custom", "source": real_data / "inputs/broken/web-page.zip"}
    )
    with pytest.raises(UserError, match=r"web-page\.zip: a web page"):
        run_steps(tmp_path, "download")


def test_the_audit_of_isic_2017(tmp_path, real_data):
    manifest = prepared(tmp_path, name="isic2017", source=real_data / "data/isic2017-small")
    assert counts(manifest) == {"train": 2000, "val": 150, "test": 600}
    groups = read_json(tmp_path / "data/prepared/audit.json")["duplicates"]
    assert ["ISIC_0012175", "ISIC_0015982"] in groups and ["ISIC_0012271", "ISIC_0016018"] in groups
    assert len(groups) == 34
