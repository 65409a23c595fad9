"""A registered model's `challenger` and `champion`, and the record of how they got there."""

from datetime import UTC, datetime

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from lesionseg.errors import UserError
from lesionseg.tracking.client import Connection

CHALLENGER, CHAMPION = "challenger", "champion"
_PREDECESSOR_TAG = "previous_champion"
_LONGEST_TAG = 5000


def version_of(client: MlflowClient, name: str, alias: str) -> int | None:
    try:
        version = client.get_registered_model(name).aliases.get(alias)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise UserError(
            f"No model is registered as '{name}'. Check the name, or let `dvc repro` finish, "
            "since its last step registers one."
        ) from None
    return int(version) if version else None


class Aliases:
    """Moving the alias is always the last write, so a killed command has not moved it."""

    def __init__(self, connection: Connection, name: str) -> None:
        connection.require_registry()
        self._connection, self._name = connection, name

    def version(self, alias: str) -> int | None:
        with self._connection.client() as client:
            return version_of(client, self._name, alias)

    def predecessor(self, version: int) -> int | None:
        with self._connection.client() as client:
            previous = client.get_model_version(self._name, str(version)).tags.get(_PREDECESSOR_TAG)
        return int(previous) if previous and previous.isdigit() else None

    def record(self, version: int, outcome: str, evidence: str) -> None:
        tags = {"gate_evidence": f"{_now()}: {evidence}"[:_LONGEST_TAG], "gate": outcome}
        with self._connection.client() as client:
            for key, value in tags.items():
                client.set_model_version_tag(self._name, str(version), key, value)

    def crown(self, version: int, replacing: int | None) -> None:
        self._move(version, replacing, (version, _PREDECESSOR_TAG, str(replacing or "none")))

    def restore(self, version: int, replacing: int) -> None:
        self._move(version, replacing, (replacing, "rollback_requested", _now()))

    def _move(self, version: int, replacing: int | None, tag: tuple[int, str, str]) -> None:
        with self._connection.client() as client:
            if version_of(client, self._name, CHAMPION) != replacing:
                raise UserError("Someone else has just moved the champion. Run this again.")
            client.set_model_version_tag(self._name, str(tag[0]), *tag[1:])
            client.set_registered_model_alias(self._name, CHAMPION, str(version))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
