from lesionseg.reporting.tables import Cell, Table
from tests.support import read_csv, read_json

TABLE = Table(
    "Title",
    "50% of <b>",
    [
        {
            "Network": Cell(r"=a|b_c\input{x}"),
            "JC": Cell("0.7123", "0.70 to 0.73", "0.7863", {"": 0.712345, "low": 0.7}),
        },
        {"Network": Cell("quoted"), "JC": Cell(published="0.765")},
    ],
)


def test_users_text_stays_text_in_every_form(tmp_path):
    TABLE.save(tmp_path)
    assert r"| =a\|b\_c\\input{x} | 0.7123<br>0.70 to 0.73<br>paper: 0.7863 |" in TABLE.markdown()
    assert r"=a\textbar{}b\_c\textbackslash{}input\{x\} &" in TABLE.latex()
    assert r"50\% of \textless{}b" in TABLE.latex()
    assert read_csv(tmp_path / "table.csv")[0]["Network"].startswith("'=")
    assert Table.from_saved(read_json(tmp_path / "table.json")) == TABLE


def test_the_csv_is_unrounded_and_never_mixes_published_with_measured():
    measured, quoted = TABLE.records()
    assert (measured["JC"], measured["JC low"], measured["JC published"]) == (
        0.712345,
        0.7,
        "0.7863",
    )
    assert (quoted["JC"], quoted["JC published"]) == ("", "0.765")
