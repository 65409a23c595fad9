import shutil
import subprocess

import pytest


def compiled(folder, body, packages="booktabs,graphicx"):
    """pdfLaTeX's log for a paper that holds `body`."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    start = rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="latin-1")
    assert done.returncode == 0, done.stdout
    return done.stdout
