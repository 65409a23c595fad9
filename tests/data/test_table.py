import pytest

from lesionseg.data.table import read_table
from lesionseg.errors import UserError

CLEAN = "image,mask,split,group\nim/é 1.jpg,m/é 1.png,train,007\nim/2.jpg,m/2.png,val,\n"
FORMS = {
    "excel utf-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel": CLEAN.replace(",", ";").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "title and blanks": f"sep=,\nOur lesions,,,\n,,,\n{CLEAN},,,\n\n".encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "quoted": "\n".join(f'"{line}"'.replace(",", '","') for line in CLEAN.splitlines()).encode(),
    "backslashes": CLEAN.replace("/", "\\").encode(),
    "own words": CLEAN.replace("image,mask,split,group", "Image Path,mask_file,SPLIT,Patient ID")
    .replace("val", "Validation")
    .encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_spreadsheets_forms_read_alike(form):
    problems = []
    rows = read_table(FORMS[form], "pairs.csv", problems)
    assert [(row.image, row.mask, row.split, row.group) for row in rows] == [
        ("im/é 1.jpg", "m/é 1.png", "train", "007"),
        ("im/2.jpg", "m/2.png", "val", None),
    ]
    assert problems == []


def test_every_bad_row_is_listed_with_its_line():
    problems = []
    read_table(
        b"image,mask,split\na.jpg,,train\nb.jpg,b.png,tset\nc,d.jpg,c,d.png,val\n",
        "pairs.csv",
        problems,
    )
    assert "line 2: the mask cell is empty" in problems[0]
    assert "line 3: unknown split 'tset'. Did you mean 'test'?" in problems[1]
    assert "line 4: more cells" in problems[2]


def test_two_group_columns_are_ambiguous():
    with pytest.raises(UserError, match="'group' and 'patient'"):
        read_table(b"image,mask,group,patient\n", "pairs.csv", [])


def test_a_misspelt_group_column_is_not_passed_over():
    with pytest.raises(UserError, match="pateint"):
        read_table(b"image,mask,pateint\n", "pairs.csv", [])


def test_another_csv_is_not_a_list_of_pairs():
    assert read_table(b"image_id,age\nISIC_0000000,55\n", "metadata.csv", []) is None


def test_groups_that_look_equal_are_one_group():
    groups = ["Patient 7", "patient\xa07", "patient  7", "patient 7\u200b"]
    text = "image,mask,group\n" + "".join(f"a.jpg,a.png,{group}\n" for group in groups)
    assert {row.group for row in read_table(text.encode(), "pairs.csv", [])} == {"patient 7"}
