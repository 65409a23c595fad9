import pytest

from lesionseg.data.groups import with_stated
from lesionseg.data.listed_pairs import listed_pairs
from lesionseg.errors import UserError
from tests.data.stated import entry, own
from tests.support import encoded, generated

CLEAN = "image,mask,split,group\nim/é 1.jpg,m/é 1.png,train,007\nim/2.jpg,m/2.png,val,\n"
HEADER = CLEAN.splitlines()[0]
FORMS = {
    "excel utf-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel": CLEAN.replace(",", ";").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title and blanks": f"sep=,\nOur lesions,,,\nExported,2024,,\n,,,\n{CLEAN},,,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "quoted": "\n".join(f'"{line}"'.replace(",", '","') for line in CLEAN.splitlines()),
    "backslashes": CLEAN.replace("/", "\\"),
    "another machine": CLEAN.replace("im/", "C:\\Users\\lab\\im\\"),
    "bare names": CLEAN.replace("im/", "").replace("m/", ""),
    "own words": CLEAN.replace(HEADER, "Image Path,mask_file,SPLIT,Patient ID").replace(
        "val", "Validation"
    ),
    "unknown words": CLEAN.replace(HEADER, "kuva,rajaus,osa,potilas"),
}


def read(tables, **settings):
    picture, mask = map(encoded, generated(0))
    entries = [entry(name, content) for name, content in tables.items()]
    for stem in ("é 1", "2"):
        entries += [entry(f"im/{stem}.jpg", picture), entry(f"m/{stem}.png", mask)]
        entries.append(entry(f"second/{stem}.tif", mask))
    problems, role = [], own(**settings)
    pairs = listed_pairs(role, entries, problems, problems)
    pairs = pairs and with_stated(role, pairs, entries, problems).pairs
    return pairs and [
        (p.image.path.name, p.mask.path.name, p.split, p.group) for p in pairs
    ], problems


@pytest.mark.parametrize("form", FORMS)
def test_spreadsheets_forms_read_alike(form):
    expected = [("é 1.jpg", "é 1.png", "train", "007"), ("2.jpg", "2.png", "val", None)]
    assert read({"pairs.csv": FORMS[form]}) == (expected, [])


def test_without_a_header_the_pixels_say_which_column_is_the_masks():
    pairs, _ = read({"pairs.csv": "m/2.png,im/2.jpg\n"})
    assert pairs == [("2.jpg", "2.png", None, None)]


def test_each_split_may_have_its_own_table():
    tables = {
        "train.csv": "image,mask\nim/é 1.jpg,m/é 1.png",
        "test.csv": "image,mask\nim/2.jpg,m/2.png",
    }
    assert {pair[0]: pair[2] for pair in read(tables)[0]} == {"é 1.jpg": "train", "2.jpg": "test"}


def test_two_columns_of_masks_are_asked_about():
    tables = {"pairs.csv": "image,first,second\nim/2.jpg,m/2.png,second/2.tif"}
    with pytest.raises(UserError, match=r"'first' and 'second'.*data\.columns"):
        read(tables)
    assert read(tables, columns={"mask": "Second"})[0][0][1] == "2.tif"


def test_every_bad_row_is_listed_with_its_line():
    rows = "image,mask,split\nim/é 1.jpg,,train\nim/2.jpg,m/2.png,tset\nc,d.jpg,c,d.png,val\n"
    problems = "\n".join(read({"pairs.csv": rows})[1])
    assert "line 2: the mask cell is empty" in problems
    assert "unknown split 'tset'. Did you mean 'test'?" in problems
    assert "line 4: more cells" in problems


@pytest.mark.parametrize("table", ["image_id,age\n2,55\n", "old,new\nIMG_7.jpg,im/2.jpg\n"])
def test_another_table_is_not_a_list_of_pairs(table):
    assert read({"metadata.csv": table}) == (None, [])
