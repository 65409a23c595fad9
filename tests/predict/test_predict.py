import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lesionseg.commands.score import score
from lesionseg.errors import UserError
from lesionseg.predictions.inputs import name_outputs
from tests.predict.support import mask_at, visible
from tests.support import (
    generated,
    lesionseg,
    read_csv,
    read_json,
    write_files,
    write_pair,
    write_pairs,
)


def test_predict_scores_what_evaluate_reported(finished, tmp_path):
    manifest, photos = read_csv(finished / "data/prepared/manifest.csv"), finished / "data/photos"
    rows = [row for row in manifest if row["split"] == "test"]
    write_files(tmp_path, {row["mask"]: (photos / row["mask"]).read_bytes() for row in rows})
    images = [photos / row["image"] for row in rows]
    lesionseg(tmp_path, "predict", finished / "outputs/export", *images, "--out", "found")

    reported = read_json(finished / "outputs/evaluate/metrics.json")["test"]
    scored = score(tmp_path / "masks", tmp_path / "found")
    assert 0 < reported["accuracy"] < 1
    for name in ("jaccard", "dice", "accuracy", "sensitivity", "specificity"):
        assert scored[name] == pytest.approx(reported[name], abs=0.002)


def test_bad_files_are_listed_and_the_rest_are_written(tmp_path):
    write_pairs(tmp_path / "in", 2, "site{}/lesion.jpg", "site{}/lesion_segmentation.png")
    (tmp_path / "in/broken.jpg").write_text("no picture")
    write_pair(tmp_path / "in", 2, f"{'long' * 62}.jpg", ".mask.png")
    (tmp_path / "in/link.jpg").symlink_to("nowhere")
    with pytest.raises(UserError) as error:
        lesionseg(tmp_path, "predict", "starter", "in", "absent.jpg", "--out", "out")
    assert all(f"{name}.jpg" in str(error.value) for name in ("absent", "broken", "link", "long"))
    for number in range(2):
        mask = Image.open(tmp_path / f"out/site{number}/lesion_segmentation.png")
        assert mask.size == generated(number)[0].size


def test_a_raw_file_is_listed_unless_it_has_a_jpeg(model, tmp_path):
    write_pair(tmp_path / "in", 0, "a.jpg", ".mask.png")
    write_files(tmp_path / "in", {"a.CR2": b"II", "b.CR2": b"II", "notes.txt": b"none"})
    batch = model.predict_files(tmp_path / "in", tmp_path / "out")
    assert batch.written == len(batch.problems) == 1 and "b.CR2" in batch.problems[0]


def test_a_photograph_with_no_suffix_is_outlined(model, tmp_path):
    write_pair(tmp_path / "in", 0, "a.jpg", ".mask.png")
    (tmp_path / "in/a.jpg").rename(tmp_path / "in/IMG_0001")
    (tmp_path / "in/README").write_text("no picture")
    batch = model.predict_files(tmp_path / "in", tmp_path / "out")
    assert [mask.name for mask in batch.masks.values()] == ["IMG_0001_segmentation.png"]
    assert not batch.problems


def test_the_api_names_the_mistake_in_its_arguments(model, tmp_path):
    write_pair(tmp_path, 0, "a.jpg", ".mask.png")
    with pytest.raises(UserError, match="that file's bytes"):
        model.predict(Image.new("RGB", (64, 64)))
    with pytest.raises(UserError, match="The margin is '1'"):
        model.predict(tmp_path / "a.jpg", margin="1")
    with pytest.raises(UserError, match="The scale is 80"):
        model.predict(tmp_path / "a.jpg").lesions(mm_per_pixel=80)


def test_the_csv_and_overlays_describe_the_masks(model, tmp_path):
    write_pairs(tmp_path, 3, "={}.jpg", ".masks/{}.png")
    for _ in range(2):  # the second run finds its own outputs among the inputs
        lesionseg(tmp_path, "predict", "starter", ".", "--out", ".", "--overlays", "--csv")
    rows = read_csv(tmp_path / "predictions.csv")
    assert [row["image"] for row in rows] == ["'=0.jpg", "'=1.jpg", "'=2.jpg"]
    for number, row in enumerate(rows):
        found = model.predict(tmp_path / f"={number}.jpg")
        assert (tmp_path / f"={number}_segmentation.png").read_bytes() == found.png()
        assert int(row["area"]) == np.count_nonzero(found.mask) > 0
        assert float(row["confidence"]) == round(found.confidence, 4)
        assert (row["review"], row["status"]) == (str(found.review), "predicted")
        assert Image.open(tmp_path / f"={number}_overlay.jpg").format == "JPEG"


def test_a_margin_above_zero_draws_wider_in_the_command_and_the_api(model, tmp_path):
    write_pair(tmp_path, 0, "a.jpg", ".mask.png")
    tight, usual, wide = (model.predict(tmp_path / "a.jpg", margin=m).mask for m in (-1, 0, 1))
    assert (tight <= usual).all() and (usual <= wide).all()
    assert tight.sum() < usual.sum() < wide.sum()
    lesionseg(tmp_path, "predict", "starter", "a.jpg", "--out", "out", "--margin", "-1")
    assert np.array_equal(mask_at(tmp_path / "out/a_segmentation.png"), tight)


@pytest.mark.parametrize(
    "option", [{"margin": np.nan}, *({"mm_per_pixel": n} for n in (0, -1, 80))]
)
def test_a_senseless_number_is_refused(model, tmp_path, option):
    with pytest.raises(UserError, match="Give a number"):
        model.predict_files(tmp_path, tmp_path / "out", **option)


def test_lesions_are_measured_in_millimetres_and_keep_their_scale(model, tmp_path):
    write_pair(tmp_path, 0, "a.jpg", ".mask.png")
    model.predict_files(tmp_path / "a.jpg", tmp_path / "out", mm_per_pixel=0.1)
    model.predict_files(tmp_path / "a.jpg", tmp_path / "out", margin=1)
    rows, found = (
        read_csv(tmp_path / "out/lesions.csv"),
        model.predict(tmp_path / "a.jpg", margin=1),
    )
    assert {row["unit"] for row in rows} == {"mm"}
    assert sum(float(row["area"]) for row in rows) == pytest.approx(found.area / 100)
    longest = found.lesions(0.1)[0].longest_diameter
    assert float(rows[0]["longest_diameter"]) == pytest.approx(longest, abs=1e-4)


@pytest.mark.parametrize("mask", ["{}_mask.png", "{}.png", "Umrisse/{}.bmp", "x{}.jpg"])
def test_masks_among_the_photographs_are_passed_over(model, tmp_path, mask):
    write_pairs(tmp_path / "in", 2, "{}.jpg", mask)
    batch = model.predict_files(tmp_path / "in", tmp_path / "out")
    assert set(visible(tmp_path / "out")) == {"0_segmentation.png", "1_segmentation.png"}
    assert (batch.written, len(batch.passed_over), batch.problems) == (2, 2, [])


def test_a_roboflow_export_gives_a_mask_for_each_photograph(model, real_data, tmp_path):
    batch = model.predict_files(real_data / "inputs/datasets/roboflow-predict/source", tmp_path)
    assert (batch.written, len(batch.passed_over), len(visible(tmp_path))) == (6, 6, 6)


def test_polygons_name_their_photographs_and_are_kept_once_edited(model, tmp_path):
    for number, name in enumerate(["in/coco.jpg", "in/arm/a.jpg"]):
        write_pair(tmp_path, number, name, ".mask.png")
    out = tmp_path / "out"
    model.predict_files(tmp_path / "in", out, coco=True, labelme=True)
    coco, labelme = read_json(out / "coco.json"), read_json(out / "arm/a.json")
    assert [image["file_name"] for image in coco["images"]] == ["arm/a.jpg", "coco.jpg"]
    area = sum(mask_at(mask).sum() for mask in out.rglob("*.png"))
    assert sum(shape["area"] for shape in coco["annotations"]) == area
    assert (out / "arm" / labelme["imagePath"]).samefile(tmp_path / "in/arm/a.jpg")

    (out / "arm/a.json").write_text(work := json.dumps(labelme | {"shapes": []}))
    assert model.predict_files(tmp_path / "in", out, margin=1).edited == [out / "arm/a.json"]
    assert (out / "arm/a.json").read_text() == work and read_json(out / "coco.json") != coco


@pytest.mark.parametrize("out", ["out", "in"])
@pytest.mark.parametrize("kind", ["labelme", "coco"])
def test_only_the_polygons_that_were_edited_are_read_back_as_truth(model, tmp_path, kind, out):
    write_pairs(tmp_path / "in", 2, "arm/{}.jpg", ".masks/{}.png")
    model.predict_files(tmp_path / "in", tmp_path / out, labelme=True, coco=True, overlays=True)
    file = tmp_path / out / ("coco.json" if kind == "coco" else "arm/0.json")
    document = read_json(file)
    if kind == "coco":
        document["annotations"][0]["segmentation"][0][0] += 1
    else:
        document["shapes"][0]["points"][0][0] += 1
    file.write_text(json.dumps(document))
    lesionseg(tmp_path, "assess", "starter", "--data", out, "--out", "scores")
    [row] = read_csv(tmp_path / "scores/per_image.csv")
    assert row["id"] == "0" and float(row["jaccard"]) > 0.97


def test_equal_stems_get_masks_of_their_own(model, tmp_path):
    for number, name in enumerate(["x/a.jpg", "y/a.jpg", "y/b.jpg", "y/b.png", "y/c.jpg"]):
        write_pair(tmp_path, number, name, "mask.png")
    batch = model.predict_files([tmp_path / "x", tmp_path / "y"], tmp_path / "out")
    masks = set(visible(tmp_path / "out"))
    assert masks == {f"{stem}_segmentation.png" for stem in ("x/a", "y/a", "b.jpg", "b.png", "c")}
    assert (batch.written, batch.problems) == (5, [])


@given(st.sets(st.from_regex(r"[xy]/(x/)?[aA](-2|\.jpg)?\.(jpg|png)", fullmatch=True)))
def test_no_two_images_ever_share_an_output(names):
    stems = name_outputs({Path(name): Path(name[2:]) for name in names})
    assert len({stem.lower() for stem in stems.values()}) == len(names)
    assert not any(".." in stem for stem in stems.values())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, r"model\.onnx is missing or damaged"),
        ({"threshold": 0.9}, "changed after export"),
        ({"format_version": 99}, "Upgrade"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused(model, tmp_path, change, message):
    manifest = read_json(model.bundle.folder / "bundle.json")
    (tmp_path / "bundle.json").write_text(json.dumps(manifest | change))
    shutil.copy(tmp_path / "bundle.json", tmp_path / "model.onnx")
    write_pair(tmp_path, 0, "a.jpg", ".mask.png")
    with pytest.raises(UserError, match=message):
        lesionseg(tmp_path, "predict", ".", "a.jpg", "--out", "masks")
