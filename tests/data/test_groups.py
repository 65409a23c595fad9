import json
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionseg.data.groups import with_stated
from lesionseg.data.pairs import Pair
from lesionseg.errors import UserError
from tests.data.stated import entry, own
from tests.support import zipped

NAMES = ["anna", "bert", "carla", "dirk", "elif", "farid"]
IMAGES = [f"images/IMG_{n:04}.jpg" for n in range(12)]
PEOPLE = [n // 2 for n in range(12)]
SPLITS = ["train"] * 8 + ["val"] * 2 + ["test"] * 2
NONE = [None] * 12


def read(images=IMAGES, files=None, **settings):
    """Each image's group, as a number, and its split. Questions are raised."""
    pairs = [Pair(path, entry(path), entry(f"{path}_mask.png")) for path in images]
    entries = [pair.image for pair in pairs] + [entry(*file) for file in (files or {}).items()]
    problems = []
    pairs = with_stated(own(**settings), pairs, entries, problems).pairs
    if problems:
        raise UserError("\n".join(problems))
    labels = list(dict.fromkeys(pair.group for pair in pairs))
    return [p.group and labels.index(p.group) for p in pairs], [pair.split for pair in pairs]


def metadata(name="metadata.csv", ids=None, **columns):
    ids = ids or [PurePosixPath(path).stem for path in IMAGES]
    rows = [["image_id", *columns], *zip(ids, *columns.values(), strict=True)]
    return {name: "\n".join(",".join(map(str, row)) for row in rows)}


def by_person(values):
    return [values[person] for person in PEOPLE]


@pytest.mark.parametrize(
    "heading", ["lesion_id", "MRN", "participant", "PatientenNr", "N° de patient", "患者编号"]
)
def test_a_heading_that_names_patients_gives_the_groups(heading):
    assert read(files=metadata(**{heading: PEOPLE})) == (PEOPLE, NONE)


@given(
    st.text("bcdfgxzéжλ", min_size=5, max_size=8),
    st.sampled_from(["K-{}", "70{}", "{}x7f"]),
    st.sampled_from([("train", "val", "test"), ("Entraînement", "Validación", "Prueba")]),
    st.sampled_from(["{}", "{}.JPG", "images\\{}.jpg", "/home/lab/images/{}.jpg"]),
)
def test_columns_of_any_name_are_judged_by_their_content(heading, person, split_words, cell):
    word = dict(zip(("train", "val", "test"), split_words, strict=True))
    columns = {heading: map(person.format, PEOPLE), f"{heading}z": map(word.get, SPLITS)}
    ids = [cell.format(PurePosixPath(path).stem) for path in IMAGES]
    assert read(files=metadata(ids=ids, **columns)) == (PEOPLE, SPLITS)


@pytest.mark.parametrize(
    ("heading", "form"),
    [
        ("site_patient_id", "70{}"),
        ("subject_label", "X{}"),
        ("histo_nr", "H/{}"),
        ("source", "P{}"),
    ],
)
def test_a_describing_word_in_a_heading_does_not_hide_its_patients(heading, form):
    assert read(files=metadata(**{heading: map(form.format, PEOPLE)}))[0] == PEOPLE


@pytest.mark.parametrize("column", [{"group": ["control", "treated"] * 6}, {"lesion": [1, 2] * 6}])
def test_two_values_are_not_taken_for_two_patients(column):
    with pytest.raises(UserError, match="could say which patient"):
        read(files=metadata(**column))


def test_columns_that_describe_are_no_groups_and_raise_no_question():
    files = metadata(
        dx=by_person(["nv", "mel"] * 3),
        age_approx=by_person(range(30, 90, 10)),
        sukupuoli=by_person("mfmfmm"),
        befund=by_person(["Melanom", "Nävus", "Nävus"] * 2),
        class_id=by_person([1, 2, 3] * 2),
        lesion=[0, 1] * 6,
        patch_test=by_person([0, 1] * 3),
        koko=by_person([1.5, 2.25] * 3),
    )
    assert read(files=files) == (NONE, NONE)


def test_an_unclear_column_is_asked_about_and_settled():
    files = metadata(kuka=by_person(NAMES))
    with pytest.raises(UserError, match=r"'kuka' of metadata.csv.*data.columns: {group: kuka}"):
        read(files=files)
    assert read(files=files, columns={"group": "kuka"}) == (PEOPLE, NONE)
    assert read(files=files, columns={"group": "none"}) == (NONE, NONE)
    with pytest.raises(UserError, match="Did you mean 'kuka'"):
        read(files=files, columns={"group": "kuak"})


def test_saying_no_to_a_question_keeps_the_groups_that_were_found():
    with pytest.raises(UserError, match=r"If not, set `data.columns: {group: lesion_id}`"):
        read(files=metadata(lesion_id=PEOPLE, kuka=by_person("AABBCC")))


@pytest.mark.parametrize("column", [{"osa": by_person("AAAABC")}, {"fold": by_person([0, 1] * 3)}])
def test_a_column_that_could_be_a_split_is_asked_about(column):
    files = metadata(patient=PEOPLE, **column)
    with pytest.raises(UserError, match="could be a split"):
        read(files=files)
    assert read(files=files, columns={"split": "none"}) == read(files=files, split="random")


def test_a_flag_picks_out_the_test_images():
    files = metadata(is_test=[split == "test" for split in SPLITS])
    assert read(files=files)[1] == ["train"] * 10 + ["test"] * 2


def test_patients_outrank_their_lesions_and_spellings_do_not_part_them():
    people = [f"P-00{n // 2}" if n % 2 else f"p\xa0{n // 2}\u200b" for n in range(12)]
    assert read(files=metadata(lesion=[1, 2] * 6, patient=people))[0] == PEOPLE


def test_a_group_column_beside_a_patient_column_is_ambiguous():
    with pytest.raises(UserError, match="'group' and 'patient'"):
        read(files=metadata(group=by_person("ABCDAB"), patient=PEOPLE))


def test_merged_cells_are_not_taken_for_images_without_a_patient():
    with pytest.raises(UserError, match="merged cells"):
        read(files=metadata(patient=["" if n % 2 else n for n in range(12)]))


@pytest.mark.parametrize("cell", ["#REF!", "1.23457E+11"])
def test_a_spoilt_cell_is_not_taken_for_a_patient(cell):
    with pytest.raises(UserError, match="line 2: a spreadsheet has spoilt"):
        read(files=metadata(patient=[cell, *PEOPLE[1:]]))


def test_a_table_that_fits_no_image_or_misspells_one_is_not_passed_over():
    with pytest.raises(UserError, match="no column names the images"):
        read(files=metadata(ids=[f"x{n}" for n in range(12)], patient=PEOPLE))
    ids = [PurePosixPath(path).stem for path in IMAGES]
    with pytest.raises(UserError, match="line 2: 'IMG_000' names no image"):
        read(files=metadata(ids=["IMG_000", *ids[1:]], patient=PEOPLE))
    assert read(IMAGES[:10], metadata(patient=PEOPLE))[0] == PEOPLE[:10]


def workbook(rows):
    """The least that makes an OpenDocument spreadsheet."""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in rows
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="a">{body}</table:table>',
        }
    )


def test_workbooks_and_json_are_tables_too():
    records = [{"file": image, "subject": n // 2} for n, image in enumerate(IMAGES)]
    for name, content in {
        "list.ods": workbook([records[0], *(record.values() for record in records)]),
        "metadata.jsonl": "\n".join(map(json.dumps, records)),
        "coco.json": json.dumps({"images": records, "annotations": []}),
    }.items():
        assert read(files={name: content})[0] == PEOPLE


def lists(name, line="{stem}", header=""):
    lines = [line.format(path=path, stem=PurePosixPath(path).stem) for path in IMAGES]
    parts = {"train": lines[:8], "val": lines[8:10], "test": lines[10:]}
    return {name.format(split): header + "\r\n".join(part) for split, part in parts.items()}


@pytest.mark.parametrize(
    "files",
    [
        lists("{}.txt"),
        lists("splits/{}_list.txt", "./{path}"),
        lists("{}.txt", "{path} masks/{stem}.png"),
        lists("{}.csv", header="image_id\n"),
        lists("{}.csv", "{stem},1"),
        lists("ImageSets/{}.txt") | {"ImageSets/trainval.txt": "\n".join(IMAGES[:10])},
        {"splits.json": json.dumps({k: v.split() for k, v in lists("{}").items()})},
        {"splits_final.json": json.dumps([{k: v.split() for k, v in lists("{}").items()}])},
    ],
)
def test_lists_give_the_splits(files):
    assert read(files=files) == (NONE, SPLITS)


def test_lists_and_tables_may_name_patients():
    folders = [f"patient{n // 2}/{n}.jpg" for n in range(12)]
    assert read(folders, {"val.txt": "patient4", "test.txt": "patient5"}) == (PEOPLE, SPLITS)
    rows = [f"K{person},{split}" for person, split in zip(range(6), SPLITS[::2], strict=True)]
    files = metadata(patient=[f"K{person}" for person in PEOPLE])
    files["people.csv"] = "\n".join(["patient,set", *rows])
    assert read(files=files) == (PEOPLE, SPLITS)


def test_lists_that_disagree_or_misspell_are_refused():
    with pytest.raises(UserError, match="in both lists"):
        read(files=lists("{}.txt") | {"test.txt": "\n".join(IMAGES[7:])})
    with pytest.raises(UserError, match=r"test\.txt, line 2: 'IMG_011' names no image"):
        read(files=lists("{}.txt") | {"test.txt": "IMG_0010\nIMG_011"})
    in_folders = [f"{'test' if n < 2 else 'train'}/IMG_{n:04}.jpg" for n in range(12)]
    with pytest.raises(UserError, match="two splits"):
        read(in_folders, lists("{}.txt"))
    assert read(in_folders, lists("{}.txt"), columns={"split": "lists"})[1] == SPLITS


def paths(layout):
    return [
        layout.format(n=n, person=n // 2, name=NAMES[n // 2], visit=n % 2 + 1, split=SPLITS[n])
        for n in range(12)
    ]


@pytest.mark.parametrize(
    "layout",
    [
        "patient{person}_visit{visit}/IMG_{n}.jpg",
        "images/patient{person}_visit{visit}.jpg",
        "visit{visit}/Paciente {person}/a.jpg",
        "images/{n}_Subject-A{person}.jpg",
        "sub-0{person}/ses-{visit}/image.jpg",
        "P00{person}_{visit}.jpg",
        "lesion{person}_{visit}.jpg",
        "{name}_1970-01-01/visit{visit}/image.jpg",
        "{name}_2024-0{visit}-01/{n}.jpg",
        "melanoma/{name} ({visit}).jpg",
        "site1/4711{person}/lesion{visit}/image.jpg",
        "train/IMG_{person}_jpg.rf.{n:032}.jpg",
        "imagesTr/{name}_{visit}_0000.png",
        "202{visit}/{name}/{n}.jpg",
        "2024-0{visit}-01_{name}/{n}.jpg",
        "2024-0{visit}-01_{name}_{n}.jpg",
        "{name}{visit}.jpg",
    ],
)
def test_paths_that_name_patients_give_the_groups(layout):
    assert read(paths(layout)) == (PEOPLE, NONE)


@pytest.mark.parametrize(
    "layout",
    [
        "images/site{visit}/{person}.jpg",
        "HAM10000_images_part_{visit}/ISIC_00000{n:02}.jpg",
        "202{visit}/{n}.jpg",
        "lesion{n}/image.jpg",
        "ISIC_00000{n:02}_json/img.png",
        "IMG_2024010{person}_1200{n}.jpg",
        "segmentation_test/images/{n}.jpg",
        "IMG-2024010{person}-WA000{visit}.jpg",
        "WhatsApp Image 2024-01-0{person} at 12.30.0{visit}.jpg",
        "DCIM/10{visit}CANON/{n}.jpg",
    ],
)
def test_other_paths_say_nothing(layout):
    assert read(paths(layout)) == (NONE, NONE)


@pytest.mark.parametrize(
    "layout",
    [
        "{split}/images/{n}.jpg",
        "Bilder/{split}2017/{n}.jpg",
        "{split}set/{n}.jpg",
        "ISIC-2017_{split}_v{visit}_Data/{n}.jpg",
        "{split}_{n}.jpg",
    ],
)
def test_paths_that_name_splits_give_them(layout):
    assert read(paths(layout)) == (NONE, SPLITS)


def test_ordinary_folders_hold_no_groups_and_raise_no_question():
    assert read([f"{'DSC' if n % 2 else 'IMG'}_{n:04}.jpg" for n in range(12)]) == (NONE, NONE)
    assert read([f"clinic_{'ab'[n % 2]}/{n}.jpg" for n in range(12)]) == (NONE, NONE)
    assert not any(read([f"{'old' if n % 2 else 'new'}/{n}.jpg" for n in range(20)])[0])


def test_nnunet_s_folders_are_splits():
    images = [f"images{'Tr' if n < 9 else 'Ts'}/lesion_{n % 9}_0000.png" for n in range(12)]
    assert read(images) == (NONE, ["train"] * 9 + ["test"] * 3)


def test_a_few_folders_of_unknown_meaning_are_asked_about():
    images = [f"{NAMES[n // 4]}/{n}.jpg" for n in range(12)]
    with pytest.raises(UserError, match=r"'anna', 'bert', 'carla'.*{group: folder 1}"):
        read(images)
    with pytest.raises(UserError, match="could say which patient"):
        read(paths("p{visit}/{n}.jpg"))
    assert read(images, columns={"group": "folder 1"})[0] == [n // 4 for n in range(12)]
    with pytest.raises(UserError, match="eval: a folder that names no split"):
        read([path.replace("test", "eval") for path in paths("{split}/{n}.jpg")])


def test_likely_patients_across_stated_splits_are_asked_about():
    images = paths("{split}/{name}/{n}.jpg")
    images[0] = images[0].replace("train", "test")
    with pytest.raises(UserError, match="could say which patient"):
        read(images)
    assert read(images, split="random")[0] == PEOPLE


OWNERS = {path: f"P{person}" for path, person in zip(IMAGES, PEOPLE, strict=True)}
OWNED = {f"P{n}": IMAGES[2 * n : 2 * n + 2] for n in range(6)}


def lines(header, form):
    return "\n".join([header, *(form.format(who, *paths) for who, paths in OWNED.items())])


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": lines("patient,before,after", "{},{},{}")},
        {"t.csv": lines("patient,photos", "{},{}; {}")},
        {"t.csv": lines("patient,photos", "{},\"['{}', '{}']\"")},
        {"t.dat": lines("patient  image", "{0}  {1}\n{0} {2}")},
        {"t.yaml": lines("", "{}: [{}, {}]")},
        {"t.json": json.dumps(OWNERS)},
        {"t.json": json.dumps({who: {"age": 40, "files": own} for who, own in OWNED.items()})},
        {"t.json": json.dumps({path: {"patient": {"id": who}} for path, who in OWNERS.items()})},
        {"t.json": json.dumps({"v": 1, "rows": [{"a": a, "mrn": b} for a, b in OWNERS.items()]})},
        {
            f"about/{PurePosixPath(path).stem}.json": json.dumps({"clinical": {"patient_id": who}})
            for path, who in OWNERS.items()
        },
    ],
)
def test_patients_are_read_from_tables_of_any_shape(files):
    assert read(files=files) == (PEOPLE, NONE)


def test_a_column_that_refers_to_another_listed_image_joins_nothing():
    stems = [PurePosixPath(path).stem for path in IMAGES]
    files = metadata(ids=stems[:10], patient=PEOPLE[:10], like=[stems[0]] * 10)
    assert read(files=files)[0] == [*PEOPLE[:10], None, None]


def test_a_column_that_says_there_is_a_lesion_is_no_group():
    assert read(files=metadata(lesion=["yes"] * 12)) == (NONE, NONE)


def test_splits_are_read_from_lists_of_any_suffix():
    parts = {"train": IMAGES[:8], "val": IMAGES[8:10], "test": IMAGES[10:]}
    lists = {
        f"{split}.lst": "\n".join(f"{p} {p}_mask.png" for p in parts[split]) for split in parts
    }
    assert read(files=lists) == read(files={"parts.yml": json.dumps(parts)}) == (NONE, SPLITS)


def test_a_table_that_cannot_be_read_is_asked_about():
    with pytest.raises(UserError, match=r"about\.parquet: a table in a format"):
        read(files={"about.parquet": "PAR1"})
    assert read(files={"about.parquet": "PAR1"} | metadata(patient=PEOPLE))[0] == PEOPLE


@pytest.mark.parametrize(
    ("encoding", "heading", "word"),
    [
        ("gbk", "患者编号", "皮肤"),
        ("shift_jis", "患者", "ほくろ"),
        ("cp1251", "пациент", "родинка"),
    ],
)
def test_a_table_whose_names_are_garbled_is_asked_about(encoding, heading, word):
    images = [f"{word}{letter}.jpg" for letter in "abcdefghijkl"]
    [(name, text)] = metadata(ids=images, **{heading: by_person(NAMES)}).items()
    with pytest.raises(UserError, match="save it as UTF-8"):
        read(images, {name: text.encode(encoding)})
    assert read(images, {name: text.encode()})[0] == PEOPLE


def test_settings_are_no_table():
    files = {"data.yaml": "train: images\nval: images\nnc: 1", "train.yaml": "epochs: 5\nrate: 0.1"}
    assert read(files=files) == (NONE, NONE)


def test_a_test_set_alone_is_a_split():
    files = {"parts.json": json.dumps({"seed": 1, "test": IMAGES[10:]})}
    assert read(files=files)[1][10:] == ["test"] * 2
