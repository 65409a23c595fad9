"""The form of the one-model pipeline, and the settings that it stands for."""

from dataclasses import dataclass, replace
from pathlib import Path

from lesionseg.config import read_params, read_yaml
from lesionseg.kubeflow.networks import packed
from lesionseg.kubeflow.values import Values, merged, one_line, overridden, without_nulls

# The key of params.yaml that each field sets.
_KEYS = {
    "mlflow_uri": ("tracking", "uri"),
    "dataset": ("data", "name"),
    "source": ("data", "source"),
    "model": ("model", "name"),
    "recipe": ("train", "recipe"),
    "start_from": ("train", "start_from"),
    "epochs": ("train", "epochs"),
    "seed": ("train", "seed"),
    "pretrained": ("train", "pretrained"),
    "name": ("register", "name"),
}


@dataclass(frozen=True)
class Form:
    """An empty field takes its default. `overrides` beats the fields, which beat `settings`."""

    state: str = ""
    mlflow_uri: str = ""
    dataset: str = "demo"
    source: str = ""
    model: str = ""
    recipe: str = ""
    start_from: str = ""
    epochs: int = 0
    seed: int = 0
    pretrained: str = ""
    name: str = "lesionseg"
    overrides: str = ""
    settings: str = ""
    networks: str = ""

    @classmethod
    def read(cls, params: Path) -> "Form":
        """The form that says what a params.yaml does."""
        read_params(params)
        rest = without_nulls(read_yaml(params))
        form = cls(networks=packed(rest))
        for field, (section, key) in _KEYS.items():
            if (value := rest.get(section, {}).pop(key, None)) is not None:
                form = replace(form, **{field: type(getattr(form, field))(value)})
        return replace(form, settings=one_line(rest))

    def values(self) -> Values:
        """Laid out as params.yaml."""
        values = overridden({}, self.settings, "settings")
        for field, (section, key) in _KEYS.items():
            value = getattr(self, field) or None
            if field == "pretrained":
                value = {"true": True, "false": False}.get(self.pretrained.lower(), value)
            values = merged(values, {section: {key: value}})
        return overridden(values, self.overrides)
