import string

from lesionseg.reporting.tables import RUN_COLUMN, Cell, Table
from tests.reporting.latex import compiled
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
    assert r"| =a\|b\_c\\input{x} | 0.7123<br><sub>0.70" in TABLE.markdown()
    assert "<sub>paper: 0.7863</sub> |\n| quoted | paper: 0.765 |" in TABLE.markdown()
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


def test_a_long_and_wide_table_shrinks_to_the_page(tmp_path):
    row = {f"Column {n}": Cell("0.7123", "0.70 to 0.73", "0.7863") for n in range(9)}
    log = compiled(tmp_path, Table("Title", "Caption", [row] * 30, "long").latex())
    assert "Overfull" not in log and "too large" not in log


def test_the_latex_goes_into_a_paper_whatever_the_text(tmp_path):
    texts = [
        *string.punctuation,
        "[1] Lov\u00e1sz",
        "\u03b1 \u2265 0.5",
        "\u76ae\u819a \U0001f52c",
        "a\n\nb",
    ]
    texts.append("".join(map(chr, range(160, 384))))
    rows = [
        {"Network": Cell(text, text), "JC": Cell("0.5"), RUN_COLUMN: Cell("f00d")} for text in texts
    ]
    rows[0]["JC"] = Cell("0.9", is_best=True)
    Table(string.punctuation, " ".join(texts), rows, "my_table").save(tmp_path)
    latex = (tmp_path / "table.tex").read_text()
    assert "f00d" not in latex and "f00d" in (tmp_path / "table.md").read_text()
    assert latex.count(r"\textbf") == 1 and r"\textbf{0.9}" in latex and r"\toprule" in latex
    compiled(tmp_path, r"\input{table}", packages="booktabs")
    assert r"\newlabel{tab:my_table}" in (tmp_path / "paper.aux").read_text()
