"""A table, and its forms as Markdown, CSV and LaTeX."""

import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from lesionseg.system.files import write_csv, write_json

FILES = ("table.md", "table.csv", "table.tex", "table.json")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
}


@dataclass
class Cell:
    text: str = ""
    detail: str = ""  # such as an interval
    published: str = ""
    # For the CSV, unrounded. Each key is added to the column's heading.
    values: dict[str, object] = field(default_factory=dict)

    def lines(self) -> list[str]:
        published = self.published and f"paper: {self.published}"
        return [line for line in (self.text, self.detail, published) if line]


@dataclass
class Table:
    title: str
    caption: str
    rows: list[dict[str, Cell]]

    @property
    def columns(self) -> list[str]:
        widest = max(self.rows, key=len)
        return list(dict.fromkeys([*widest, *(column for row in self.rows for column in row)]))

    def grid(self) -> list[list[Cell]]:
        return [[row.get(column, Cell()) for column in self.columns] for row in self.rows]

    def save(self, folder: Path) -> None:
        (folder / "table.md").write_text(self.markdown(), encoding="utf-8")
        (folder / "table.tex").write_text(self.latex(), encoding="utf-8")
        write_csv(folder / "table.csv", self.records())
        write_json(folder / "table.json", asdict(self))

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> "Table":
        rows = [{column: Cell(**cell) for column, cell in row.items()} for row in saved["rows"]]
        return cls(saved["title"], saved["caption"], rows)

    def records(self) -> list[dict[str, object]]:
        records: list[dict[str, object]] = [{} for _ in self.rows]
        for column, cells in zip(self.columns, zip(*self.grid(), strict=True), strict=True):
            parts = [
                {"": cell.text, **cell.values}
                | ({"published": cell.published} if cell.published else {})
                for cell in cells
            ]
            for name in dict.fromkeys(name for part in parts for name in part):
                for record, part in zip(records, parts, strict=True):
                    record[f"{column} {name}".strip()] = part.get(name, "")
        # A CSV travels without its caption, and must still say what was measured.
        return [record | {"Caption": self.caption} for record in records]

    def markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return f"| {' | '.join(cells)} |"

        lines = [line([*map(as_markdown, self.columns)]), line(["---"] * len(self.columns))]
        lines += [
            line(["<br>".join(map(as_markdown, cell.lines())) for cell in row])
            for row in self.grid()
        ]
        return "\n".join(
            [f"**{as_markdown(self.title)}**", "", *lines, "", as_markdown(self.caption), ""]
        )

    def latex(self) -> str:
        def stacked(cell: Cell) -> str:
            lines = "\\\\".join(map(_latex, cell.lines()))
            return (
                rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{lines}\end{{tabular}}"
                if len(cell.lines()) > 1
                else lines
            )

        return "\n".join(
            [
                r"% Needs \usepackage{booktabs,adjustbox}",
                r"\begin{table}",
                rf"\caption{{{_latex(self.title)}. {_latex(self.caption)}}}",
                r"\adjustbox{max width=\linewidth}{%",
                rf"\begin{{tabular}}{{{'l' * len(self.columns)}}}",
                r"\toprule",
                " & ".join(map(_latex, self.columns)) + r" \\ \midrule",
                *(" & ".join(map(stacked, row)) + r" \\ \addlinespace" for row in self.grid()),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
                "",
            ]
        )


def as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
