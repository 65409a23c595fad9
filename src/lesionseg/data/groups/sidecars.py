"""Patients and splits in a file of JSON or YAML for each image, as ISIC's archive gives them."""

from collections import Counter
from collections.abc import Sequence

from lesionseg.data import nested
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.pairs import Pair
from lesionseg.data.sheets import Table, table_of
from lesionseg.data.words import heading_kind

_SAMPLE = 20  # most such files hold only outlines, and there can be thousands


def sidecar_tables(pairs: Sequence[Pair], entries: Sequence[Entry]) -> list[Table]:
    """One table of them all, if they state anything."""
    files = [e for e in entries if e.size <= nested.LARGEST.get(e.path.suffix.lower(), -1)]
    if not files:
        return []
    named = {name for pair in pairs for name in (pair.image.path.stem, pair.image.path.name)}
    repeats = Counter(file.path.name for file in files)
    # Either it has its image's name, or each image's folder has one of the same name.
    subjects = {
        file: str(file.path.with_suffix("")) if file.path.stem in named else file.path.parent.name
        for file in files
        if file.path.stem in named or repeats[file.path.name] > 1
    }
    stating = [file for file in list(subjects)[:: 1 + len(subjects) // _SAMPLE] if _stated(file)]
    if not stating:
        return []
    records = [{"file": subject} | _stated(file) for file, subject in subjects.items()]
    return [table_of(records, stating[0].path.with_stem("*"))]


def _stated(file: Entry) -> nested.Record:
    document = nested.parsed(file.read(), file.path)
    return {
        heading: value
        for heading, value in nested.fields(document if isinstance(document, dict) else {})
        if heading_kind(heading) in nested.STATING and not isinstance(value, bool)
    }
