"""A table, and its forms as Markdown, CSV and LaTeX."""

import re
import textwrap
import unicodedata
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from lesionseg.system.files import write_csv, write_json

RUN_COLUMN = "MLflow run"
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
    "\N{MINUS SIGN}": "$-$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{RIGHTWARDS ARROW}": r"$\rightarrow$",
    "*": "{*}",  # after a line break, it would be read as a part of that
    **dict.fromkeys("\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}", "'"),
    **dict.fromkeys('"\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}', "''"),
}
_GREEK = re.compile(
    "GREEK SMALL LETTER (ALPHA|BETA|GAMMA|DELTA|EPSILON|Z?ETA|THETA|IOTA|KAPPA|LAMDA|[MN]U|"
    "[XP]I|RHO|SIGMA|TAU|UPSILON|PHI|CHI|PSI|OMEGA)"
)
# Those that pdfLaTeX's default fonts have, beyond ASCII.
_LATIN = re.compile("[À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĆćČčĎďĚěĞğİŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŹ-ž°²³]")


@dataclass
class Cell:
    text: str = ""
    detail: str = ""  # such as an interval
    published: str = ""
    # For the CSV, unrounded. Each key is added to the column's heading.
    values: dict[str, object] = field(default_factory=dict)
    is_best: bool = False


@dataclass
class Table:
    title: str
    caption: str
    rows: list[dict[str, Cell]]
    name: str = ""  # for LaTeX's label

    def for_print(self) -> "Table":
        """Run ids mean nothing outside the study."""
        rows = [{key: cell for key, cell in row.items() if key != RUN_COLUMN} for row in self.rows]
        return replace(self, rows=rows)

    @property
    def columns(self) -> list[str]:
        widest = max(self.rows, key=len)
        return list(dict.fromkeys([*widest, *(column for row in self.rows for column in row)]))

    def grid(self) -> list[list[Cell]]:
        return [[row.get(column, Cell()) for column in self.columns] for row in self.rows]

    def save(self, folder: Path) -> None:
        (folder / "table.md").write_text(self.markdown(), encoding="utf-8")
        (folder / "table.tex").write_text(self.for_print().latex(), encoding="utf-8")
        write_csv(folder / "table.csv", self.records())
        write_json(folder / "table.json", asdict(self))

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> "Table":
        rows = [{column: Cell(**cell) for column, cell in row.items()} for row in saved["rows"]]
        return cls(saved["title"], saved["caption"], rows, saved["name"])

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

    def markdown(self, heading: str = "") -> str:
        """`heading`, such as "## ", starts the title, which is otherwise bold."""

        def line(cells: list[str]) -> str:
            return f"| {' | '.join(cells)} |"

        def stacked(cell: Cell) -> str:
            text, detail, published = map(as_markdown, (cell.text, cell.detail, cell.published))
            # A wide table would otherwise fold each interval over three lines.
            notes = [detail.replace(" ", "\N{NO-BREAK SPACE}"), published and f"paper: {published}"]
            first, *rest = [f"**{text}**" if cell.is_best else text, *filter(None, notes)]
            if not first:  # a quoted row has only the published figures
                return "<br>".join(rest)
            return "<br>".join([first, *(f"<sub>{note}</sub>" for note in rest)])

        lines = [line([*map(as_markdown, self.columns)]), line(["---"] * len(self.columns))]
        lines += [line([*map(stacked, row)]) for row in self.grid()]
        title = heading + as_markdown(self.title) if heading else f"**{as_markdown(self.title)}**"
        return "\n".join([title, "", *lines, "", as_markdown(self.caption), ""])

    def latex(self) -> str:
        """Each row's intervals and published figures go into smaller lines below it."""

        def lines(row: list[Cell]) -> str:
            texts = [rf"\textbf{{{_latex(c.text)}}}" if c.is_best else _latex(c.text) for c in row]
            published = [cell.published and f"paper: {cell.published}" for cell in row]
            notes = [line for line in ([cell.detail for cell in row], published) if any(line)]
            if any(published) and not any(
                c.text and c.published for c in row
            ):  # a quoted row has only the published figures
                texts = [text or _latex(c.published) for text, c in zip(texts, row, strict=True)]
                notes = [line for line in notes if line is not published]
            small = [
                [note and rf"{{\scriptsize {_latex(note)}}}" for note in line] for line in notes
            ]
            return " \\\\[-0.4ex]\n".join(" & ".join(line) for line in (texts, *small)) + r" \\"

        title, columns = _latex(self.title), self.columns
        return "\n".join(
            [
                r"% Needs \usepackage{booktabs}. With graphicx too, it shrinks to fit the page.",
                r"\begin{table*}",
                r"\centering",
                rf"\caption[{{{title}}}]{{{title}. {_latex(self.caption)}}}",
                rf"\label{{tab:{self.name}}}",
                r"\smallskip",
                r"\providecommand{\resizebox}[3]{#3}",
                r"\resizebox{!}{\ifdim\height>.7\textheight.7\textheight\else\height\fi}{%",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}[b]{{@{{}}l{'c' * (len(columns) - 1)}@{{}}}}",
                r"\toprule",
                " & ".join(map(_heading, columns)) + r" \\",
                r"\midrule",
                "\n\\addlinespace\n".join(map(lines, self.grid())),
                r"\bottomrule",
                r"\end{tabular}}}",
                r"\end{table*}",
                "",
            ]
        )


def as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def _heading(column: str) -> str:
    """A long one is folded, so that it does not widen its column."""
    lines = textwrap.wrap(column, 12, break_long_words=False)
    stacked = r" \\ ".join(map(_latex, lines))
    return rf"\shortstack{{{stacked}}}" if len(lines) > 1 else stacked


def _latex(text: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return re.sub(r"(?<![^ ])-(?=\d)", "$-$", "".join(map(_latex_character, text)))


def _latex_character(character: str) -> str:
    """pdfLaTeX stops at a character that it has no glyph for, so those are given by number."""
    if character in _LATEX or " " <= character <= "~" or _LATIN.match(character):
        return _LATEX.get(character, character)
    if greek := _GREEK.fullmatch(unicodedata.name(character, "")):
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$"
    return f"U+{ord(character):04X}"
