"""Looking after a study's own SQLite store."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient

SCHEME = "sqlite:///"
_ARTIFACTS = "mlartifacts"
_COLUMNS_WITH_PLACES = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "model_versions": ["source", "storage_location"],
}


def artifacts_of(database: Path) -> str:
    return (database.parent / _ARTIFACTS).as_uri()


def make_ready(database: Path) -> None:
    if not database.exists():
        _create(database)
    elif (database.parent / _ARTIFACTS).is_dir():
        _follow_move(database)


def _create(database: Path) -> None:
    """Aside, because MLflow cannot open a database whose making was cut short."""
    with tempfile.TemporaryDirectory(prefix=".", dir=database.parent) as folder:
        new = Path(folder, database.name)
        MlflowClient(f"{SCHEME}{new}", f"{SCHEME}{new}").search_registered_models()
        new.replace(database)


def _follow_move(database: Path) -> None:
    """MLflow makes every location absolute, and no call or `mlflow db` command changes one.

    Copying the runs would renumber the versions, so this alone writes to MLflow's own tables.
    """
    here = artifacts_of(database)
    with closing(sqlite3.connect(database)) as connection, connection:
        query = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        places = {place for (place,) in connection.execute(query, [f"file:%/{_ARTIFACTS}"])}
        for old in places - {here}:
            for table, columns in _COLUMNS_WITH_PLACES.items():
                changes = ", ".join(f"{name} = replace({name}, :old, :new)" for name in columns)
                connection.execute(f"UPDATE {table} SET {changes}", {"old": old, "new": here})
