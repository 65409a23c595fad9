from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import safetensors.torch
import timm
import torch
from huggingface_hub import constants

from lesionseg.errors import UserError
from lesionseg.models.encoders import create_encoder

ARCHITECTURE, WEIGHTS = "convnext_atto", "convnext_atto.d2_in1k"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A model hub on loopback, whose one model has these random weights."""
    weights = timm.create_model(ARCHITECTURE).state_dict()
    content = safetensors.torch.save(weights)

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if self.path != f"/timm/{WEIGHTS}/resolve/main/model.safetensors":
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("X-Repo-Commit", "1" * 40)
            self.send_header("ETag", '"weights"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield weights
        server.shutdown()


# Users behind a slow mirror set a timeout that stands for "never".
@pytest.mark.parametrize("timeout", [10, 10**9])
def test_named_weights_are_downloaded_from_the_hub(hub, monkeypatch, timeout):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", timeout)
    torch.testing.assert_close(create_encoder(ARCHITECTURE, WEIGHTS).state_dict(), hub)


def test_weights_that_the_hub_lacks_are_an_error_and_not_a_random_start(hub):
    with pytest.raises(UserError, match=r"'resnet18\.a1_in1k' could not be loaded"):
        create_encoder("resnet18", "resnet18.a1_in1k")
