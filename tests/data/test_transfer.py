import os
import shutil
import signal
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import botocore
import numpy as np
import pytest

from lesionseg.data.fetch import remote
from lesionseg.data.fetch.transfer import download
from lesionseg.errors import UserError
from lesionseg.system import retries
from lesionseg.system.s3 import Bucket
from tests.support import files_below, read_json, run_steps, write_pairs, write_params, zipped

CONTENT = np.random.default_rng(0).bytes(1_000_000)


class Handler(BaseHTTPRequestHandler):
    """Serves one file, over HTTP or as an S3 object, as badly as its server is told to."""

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        server = self.server
        asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
        start = 0 if server.ignores_range else asked
        server.offsets.append(asked)
        # Before the headers: a client may want only those, and the test then sets new cuts.
        cut = server.cuts.pop(0) if server.cuts and self.command == "GET" else None
        self.send_response(server.statuses.pop(0) if server.statuses else 206 if start else 200)
        self.send_header("Content-Type", server.kind)
        self.send_header("Content-Length", str(len(server.content) - start))
        self.send_header("ETag", f'"{hash(server.content)}"')
        if start:
            self.send_header(
                "Content-Range", f"bytes {start}-{len(server.content) - 1}/{len(server.content)}"
            )
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(server.content[start:][:cut])
            server.running.wait(60)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(
            content=CONTENT,
            kind="application/zip",
            ignores_range=False,
            cuts=[],
            statuses=[],
            offsets=[],
        )
        server.handle_error = lambda *_: None  # clients hang up on purpose
        server.running = threading.Event()
        server.running.set()
        server.address = f"http://127.0.0.1:{server.server_port}/lesions.zip"
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        monkeypatch.setattr(retries, "_WAITS", (0, 0, 0))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.running.set()
        server.shutdown()


@pytest.fixture(params=["http", "s3"])
def listed(request, server):
    files = remote.list_remote(
        server.address if request.param == "http" else "s3://bucket/lesions.zip", []
    )
    server.offsets.clear()
    return files


def test_dropped_connections_resume_for_as_long_as_they_make_progress(server, listed, tmp_path):
    server.cuts = [140_000] * 6
    download(listed, tmp_path)
    assert (tmp_path / "lesions.zip").read_bytes() == CONTENT
    assert len(server.offsets) == 7
    assert server.offsets == sorted(set(server.offsets))


def test_a_server_that_ignores_range_still_gives_the_right_bytes(server, listed, tmp_path):
    server.cuts, server.ignores_range = [300_000, 200_000], True
    download(listed, tmp_path)
    assert (tmp_path / "lesions.zip").read_bytes() == CONTENT


def test_server_errors_are_retried_and_then_reported(server, listed, tmp_path):
    server.statuses = [503] * 6
    with pytest.raises(UserError, match="HTTP 503"):
        download(listed, tmp_path)
    assert not (tmp_path / "lesions.zip").exists()
    download(listed, tmp_path)
    assert (tmp_path / "lesions.zip").read_bytes() == CONTENT


def test_bytes_of_two_versions_are_never_joined(server, tmp_path):
    server.cuts = [0, 300_000, 0, 0, 0]
    with pytest.raises(UserError, match="downloads resume"):
        download(remote.list_remote(server.address, []), tmp_path)
    server.content = CONTENT[::-1]
    download(remote.list_remote(server.address, []), tmp_path)
    assert (tmp_path / "lesions.zip").read_bytes() == CONTENT[::-1]


def test_free_space_is_checked_first(server, listed, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(UserError, match=r"needs 1 MB.* has 0 MB"):
        download(listed, tmp_path)
    assert server.offsets == []


@pytest.mark.parametrize("kind", ["text/html; charset=utf-8", "application/octet-stream"])
def test_a_web_page_is_not_taken_for_the_archive(server, tmp_path, kind):
    server.kind, server.content = kind, b"<!DOCTYPE html><p>Sign in</p>"
    write_params(tmp_path, data={"name": "custom", "source": server.address})
    with pytest.raises(UserError, match=r"lesions\.zip.* a web page"):
        run_steps(tmp_path, "download")
    assert not (tmp_path / "data/raw").exists()


def test_an_address_that_is_wrong_fails_at_once_without_showing_its_token(server):
    server.statuses = [404]
    with pytest.raises(UserError, match=r"lesions\.zip answered HTTP 404") as caught:
        remote.list_remote(f"{server.address}?token=secret", [])
    assert "secret" not in str(caught.value)
    assert len(server.offsets) == 1


def test_a_killed_download_resumes_and_a_finished_one_is_kept(server, tmp_path):
    write_pairs(tmp_path / "photos", 30, "images/{}.png")
    server.content = zipped(files_below(tmp_path / "photos"))
    write_params(tmp_path, data={"name": "custom", "source": server.address})
    server.cuts = [0, 500_000]
    server.running.clear()
    with subprocess.Popen(["lesionseg", "download"], cwd=tmp_path) as process:
        while (
            process.poll() is None
            and sum(f.stat().st_size for f in tmp_path.glob(".lesionseg/**/*.partial")) < 400_000
        ):
            time.sleep(0.02)
        os.kill(process.pid, signal.SIGKILL)
    server.running.set()

    run_steps(tmp_path, "download")
    assert server.offsets[-1] >= 400_000
    requests = len(server.offsets)
    run_steps(tmp_path, "download", "prepare")
    assert len(server.offsets) == requests + 1  # it only asks whether the file has changed
    assert sum(read_json(tmp_path / "data/prepared/audit.json")["counts"].values()) == 30


@pytest.mark.parametrize("variable", ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_CONFIG_FILE"])
def test_a_clusters_own_s3_is_not_taken_for_the_publishers(server, variable, monkeypatch, tmp_path):
    own = "http://127.0.0.1:9"
    (tmp_path / "config").write_text(f"[default]\nendpoint_url = {own}\n")
    monkeypatch.setenv("LESIONSEG_PUBLIC_S3_URL", os.environ["AWS_ENDPOINT_URL"])
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv(variable, str(tmp_path / "config") if "FILE" in variable else own)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "minio")
    assert Bucket("s3://lab/a").client.meta.endpoint_url == own
    download(remote.list_remote("s3://isic-archive/lesions.zip", []), tmp_path)
    assert (tmp_path / "lesions.zip").read_bytes() == CONTENT

    # No test may go without the mirror, so what would hold then is read from the configuration.
    configs = []
    monkeypatch.setattr(boto3.Session, "client", lambda *_, config, **__: configs.append(config))
    Bucket("s3://isic-archive/a")
    (config,) = configs
    assert config.ignore_configured_endpoint_urls
    assert (config.region_name, config.signature_version) == ("us-east-1", botocore.UNSIGNED)
