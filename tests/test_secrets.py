import pytest

from lesionseg.config import Params, validated
from lesionseg.errors import UserError
from lesionseg.system.secrets import secret_in, with_tokens
from tests.support import lesionseg


@pytest.mark.parametrize(
    "address",
    [
        "https://me:hunter2@host/a.zip",
        "https://hunter2@host/a.zip",
        "https://host/a.zip?dl=1&Token=hunter2",
        "https://host/a.zip?X-Amz-Signature=hunter2",
        "https://host/a.zip?t=hunter2hunter2hunter2",
        "https://host/a.zip?hunter2hunter2hunter2",
    ],
)
@pytest.mark.parametrize("key", ["data.source", "tracking.uri", "train.pretrained"])
def test_a_setting_with_a_secret_is_refused_without_showing_it(key, address):
    section, name = key.split(".")
    values = {"data": {"name": "custom", "source": "photos"}}
    with pytest.raises(UserError, match=f"{key}: it holds a") as caught:
        validated(Params, values | {section: values.get(section, {}) | {name: address}}, "params")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "address",
    [
        "https://host/a.zip?download=1",
        "https://host/a.zip?$LESIONSEG_TOKEN",
        "https://host/a.zip?dl=1&key=$LESIONSEG_TOKEN_2",
        "postgresql://me@host/mlflow?application_name=lesionseg",
    ],
)
def test_other_addresses_pass(address):
    assert secret_in(address) is None


def test_only_our_own_variables_are_filled_in(monkeypatch):
    monkeypatch.setenv("LESIONSEG_TOKEN", "a=1&b=2")
    assert with_tokens("https://host/?$LESIONSEG_TOKEN&$HOME") == "https://host/?a=1&b=2&$HOME"
    with pytest.raises(UserError, match="LESIONSEG_TOKEN_2"):
        with_tokens("https://host/?$LESIONSEG_TOKEN_2")


def test_a_kubeflow_form_with_a_secret_is_never_sent(tmp_path):
    form = "state=s3://b/p", "overrides={data: {source: 'https://host/a.zip?sig=hunter2'}}"
    with pytest.raises(UserError, match="holds a secret") as caught:
        lesionseg(tmp_path, "kubeflow", "submit", "one-model", *form, "--host=http://127.0.0.1:9")
    assert "hunter2" not in str(caught.value)
