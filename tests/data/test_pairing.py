"""Pairs in layouts, names and languages that no list of words could foresee."""

import unicodedata
from functools import cache
from pathlib import PurePosixPath

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image, ImageFilter, ImageOps

from lesionseg.data.config import DatasetConfig, DatasetRole
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.pairing.own import own_pairs
from lesionseg.errors import UserError
from tests.support import encoded, generated

FORMATS = {".jpg": "JPEG", ".png": "PNG", ".bmp": "BMP", ".tif": "TIFF"}


def preview(photograph, mask):
    edge = np.asarray(mask.filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(3))) > 0
    return Image.fromarray(np.where(edge[..., None], np.uint8([0, 255, 0]), photograph))


def superpixels(photograph, _):
    cells = np.random.default_rng(0).integers(256, size=(8, 10, 3), dtype=np.uint8)
    return Image.fromarray(cells).resize(photograph.size, Image.Resampling.NEAREST)


KINDS = {
    "photograph": lambda photograph, _: photograph,
    "mask": lambda _, mask: mask,
    "preview": preview,
    "tinted": lambda p, m: Image.composite(
        Image.blend(p, Image.new("RGB", p.size, "red"), 0.4), p, m
    ),
    "cut-out": lambda p, m: Image.composite(p, Image.new("RGB", p.size), m),
    "thumbnail": lambda photograph, _: photograph.reduce(3),
    "superpixels": superpixels,
    "diagram": lambda _, mask: ImageOps.colorize(mask, "pink", "brown"),
    "other mask": lambda _, mask: mask.filter(ImageFilter.MaxFilter(9)),
}


@cache
def content(kind, number, suffix):
    return encoded(KINDS[kind](*generated(number)), FORMATS[suffix.lower()])


def pairing_of(files, **settings):
    """`files` gives each path's kind and lesion. Also returns the problems."""
    entries = []
    for name, (kind, number) in sorted(files.items()):
        held = content(kind, number, PurePosixPath(name).suffix)
        entries.append(Entry(PurePosixPath(name), len(held), lambda held=held: held))
    role, problems = DatasetRole(DatasetConfig(name="custom", source="x", **settings)), []
    return own_pairs(role, entries, problems), problems


def paired(files, **settings):
    """The lesions that were paired, each rightly, and how many files were left alone."""
    pairing, problems = pairing_of(files, **settings)
    assert not problems
    found = [(files[str(pair.image.path)], files[str(pair.mask.path)]) for pair in pairing.pairs]
    assert all(
        (image, mask) == (("photograph", n := image[1]), ("mask", n)) for image, mask in found
    )
    return sorted(image[1] for image, _ in found), len(pairing.unpaired)


def laid_out(patterns, names=range(8)):
    """In a pattern, {0} is the lesion's name, {1} its number, and {2} a number that two share."""
    return {
        pattern.format(name, number, number // 2): (kind, number)
        for number, name in enumerate(names)
        for pattern, kind in patterns.items()
    }


SCRIPTS = (
    "abdeklmnorsu",
    "äéñøłğşãèû",
    "бвгдежзиклм",
    "βγδεζηθλμ",
    "图像皮肤病变标注",
    "マスク画像正解",
    "قناعصورة",
)
words = st.sampled_from(SCRIPTS).flatmap(lambda letters: st.text(letters, min_size=3, max_size=7))
NAMES = (
    lambda n: f"{n}",
    lambda n: f"{7 * n + 1:04}",
    lambda n: f"IMG_{n + 98}",
    lambda n: f"Nävus ({n})",
    lambda n: f"2024-03-{n // 3 + 1:02} 10.{n % 3}5.00",
    lambda n: f"P{n // 3}-L{n % 3}",
    lambda n: f"{(n + 1) * 0x9E3779B97F4A7C15 % 2**64:016x}",
    lambda n: f"病例{n}号",
    lambda n: ("anna", "bert", "chloé", "dmitri")[n % 4] + (" arm", " back", " neck")[n // 4],
)
# `a` and `b` are words for the two kinds, and `s` is a separator.
LAYOUTS = (
    ("{a}/{name}", "{b}/{name}"),
    ("{name}", "{name}{s}{b}"),
    ("{name}", "{b}{s}{name}"),
    ("{name}{s}{a}", "{name}{s}{b}"),
    ("{a}{s}{name}", "{b}{s}{name}"),
    ("{name}", "{b}/{name}"),
    ("{a}/{name}", "{b}/{name}{s}{b}"),
    ("{name}/{a}", "{name}/{b}"),
    ("{name}/{name}{s}{a}/{name}", "{name}/{name}{s}{b}/{name}{s}{b}"),
    ("{a}/{split}/{name}", "{b}/{split}/{name}"),
    ("{split}{s}{a}/{name}", "{split}{s}{b}/{name}"),
    ("site {site}/{a}/{name}", "site {site}/{b}/{name}"),
)


@st.composite
def datasets(draw):
    a, b = draw(words), draw(words)
    assume(a not in b and b not in a)
    name, layout = draw(st.sampled_from(NAMES)), draw(st.sampled_from(LAYOUTS))
    suffixes = draw(st.sampled_from([".jpg", ".JPG", ".png"])), draw(st.sampled_from([*FORMATS]))
    top, separator = (
        draw(st.sampled_from(["", "masks v2/", "データ/"])),
        draw(st.sampled_from("_- .")),
    )
    respell = draw(st.sampled_from([str, str.upper, lambda t: unicodedata.normalize("NFD", t)]))
    files = {}
    for n in range(draw(st.integers(6, 12))):
        parts = {"a": a, "b": b, "s": separator, "name": name(n), "site": n % 2}
        image, mask = (path.format(split=("train", "test")[n % 3 == 0], **parts) for path in layout)
        files[top + image + suffixes[0]] = "photograph", n
        files[top + respell(mask) + suffixes[1]] = "mask", n
    return files


@given(datasets())
def test_any_layout_in_any_language_is_paired(files):
    assert paired(files) == (list(range(len(files) // 2)), 0)


@given(datasets(), st.integers(0, 2), st.integers(3, 5))
def test_a_missing_file_shifts_no_other_pair(files, no_mask, no_photograph):
    whole = [n for n in range(len(files) // 2) if n not in (no_mask, no_photograph)]
    gone = ("mask", no_mask), ("photograph", no_photograph)
    assert paired({path: what for path, what in files.items() if what not in gone}) == (whole, 2)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("masks/{0}.jpg", "images/{0}.png"),
        ("imagesTr/case_{0:03}_0000.png", "labelsTr/case_{0:03}.png"),
        ("a/{0}.jpg", "b/{0:04}.png"),
        ("{0}.jpg", "{0}.jpg.png"),
        ("{0}.jpg", "{0}.png"),
        ("x{0}.png", "y{0}.png"),
        ("scan{0}a.jpg", "scan{0}aMask.png"),
        ("皮肤{0}.jpg", "皮肤{0}掩码.png"),
        ("case {0}/DSC_44{0}7.jpg", "case {0}/Umriss.png"),
        ("images/{0}.jpg", "masks/{0}/outline.png"),
        ("{0}.jpg", "{0}_Simple Segmentation.tif"),
        ("{0}_training.tif", "{0}_manual1.png"),
        ("a/{0}.jpg", "b/{0}_v2_final.png"),
        ("a/p{2}/{0}.jpg", "b/{0}.png"),
        ("a/train/{0}.jpg", "b/{0}.png"),
        ("part {2}/ISIC_000{0}.jpg", "outlines/ISIC_000{0}_segmentation.png"),
        ("a/p{2}_{0}.jpg", "b/p{2}/p{2}_{0}.png"),
    ],
)
def test_harder_layouts(image, mask):
    assert paired(laid_out({image: "photograph", mask: "mask"})) == (list(range(8)), 0)


@pytest.mark.parametrize("kind", ["preview", "tinted", "cut-out", "thumbnail", "superpixels"])
@pytest.mark.parametrize("beside", ["a/{0}_zz.png", "c/{0}.jpg", "b/{0}.jpg"])
def test_what_was_made_from_a_photograph_is_passed_over(kind, beside):
    beside = beside.replace(".jpg", ".bmp") if kind == "superpixels" else beside
    files = laid_out({"a/{0}.jpg": "photograph", "b/{0}.png": "mask", beside: kind})
    assert paired(files) == (list(range(8)), 0)
    del files["a/3.jpg"]
    assert paired(files) == ([0, 1, 2, 4, 5, 6, 7], 1)


def test_of_two_copies_the_exact_one_is_taken():
    kinds = {"{0}.jpg": "photograph", "{0}.bmp": "photograph", "{0}_m.jpg": "mask"}
    pairing, problems = pairing_of(laid_out(kinds | {"{0}_m.bmp": "mask"}))
    assert not problems and len(pairing.pairs) == 8
    assert {file.path.suffix for p in pairing.pairs for file in (p.image, p.mask)} == {".bmp"}


def test_masks_of_details_are_passed_over_and_a_second_lesion_is_not():
    files = laid_out({"{0}/a/{0}.jpg": "photograph", "{0}/{0}_b/{0}_b.png": "mask"}, range(11, 19))
    files |= {f"{n}/{n}_roi/{n}_R1_Label4.png": ("other mask", 0) for n in (11, 12, 13)}
    assert paired(files) == (list(range(8)), 0)
    assert paired(files | {"14/14_b/14_b_2.png": ("other mask", 3)}) == (list(range(8)), 1)


@pytest.mark.parametrize("mask", ["masks/{0}.png", "{0}_mask.png"])
def test_names_decide_where_the_pictures_are_as_flat_as_their_masks(mask):
    files = laid_out({"{0}.jpg": "diagram", mask: "mask"})
    pairing, problems = pairing_of(files)
    assert not problems
    assert [files[str(pair.mask.path)] for pair in pairing.pairs] == [("mask", n) for n in range(8)]


def test_two_peoples_masks_need_a_pattern():
    files = laid_out({"{0}.jpg": "photograph", "{0}_ann.png": "mask", "{0}_bob.png": "other mask"})
    pairing, problems = pairing_of(files)
    assert not pairing.pairs and all("data.masks" in problem for problem in problems) and problems
    assert paired(files, masks="*_ann.png") == (list(range(8)), 0)
    with pytest.raises(UserError, match=r"data\.masks: no file matches"):
        pairing_of(files, masks="*_cat.png")


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("a/IMG_44{0}.jpg", "b/task-{0}.png"),
        ("a/{0}7.jpg", "b/{0}.png"),
        ("p1_{0}.jpg", "p2_{0}.png"),
    ],
)
def test_files_are_never_paired_by_their_order(image, mask):
    pairing, problems = pairing_of(laid_out({image: "photograph", mask: "mask"}, range(1, 7)))
    assert not pairing.pairs and "which mask is whose" in problems[0]


def test_x_and_y_mark_a_splits_photographs_and_masks():
    files = {
        f"{split}{axis}/img{axis}{n % 3}.png": (kind, n)
        for n, split in enumerate(["train"] * 3 + ["test"] * 3)
        for axis, kind in (("x", "photograph"), ("y", "mask"))
    }
    assert paired(files) == (list(range(6)), 0)


def test_only_an_exact_copy_under_a_longer_name_lacks_no_partner():
    kinds = {"a": "photograph", "b": "mask"}
    files = {f"{folder}/{n}.png": (kinds[folder], n) for folder in kinds for n in range(12)}
    files |= {"a/1 - Kopie.png": ("photograph", 1), "b/2 (1).png": ("mask", 2)}
    assert paired(files) == (list(range(12)), 0)
    assert paired(files | {"b/2 (1).png": ("mask", 3)}) == (list(range(12)), 1)
