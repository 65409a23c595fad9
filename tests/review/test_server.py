import os
import shutil
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pytest
import requests

from lesionseg.api import Model
from lesionseg.errors import UserError
from lesionseg.review.server import Server
from lesionseg.review.session import Session
from tests.predict.support import released_png, visible
from tests.review.browser import reviewing
from tests.review.support import NAMES, row, saved
from tests.support import generated, lesionseg, read_json


def first_item(address):
    return requests.get(f"{address}queue").json()["items"][0]


def decide(address, item, action, headers=None, **edit):
    decision = {"action": action, "version": item["version"], **edit}
    return requests.post(f"{address}decisions/{item['id']}", json=decision, headers=headers)


def test_only_its_own_page_is_answered(masks):
    before = visible(masks)
    with reviewing(masks) as server:
        address, item, parts = server.address, first_item(server.address), urlsplit(server.address)
        assert parts.hostname == "127.0.0.1"
        root = f"http://{parts.netloc}/"
        for base in (root, f"{root}wrong/", f"{root}é/", address[:-2] + "/"):
            for path in ("", "app.js", "queue", "pictures/0"):
                assert requests.get(base + path).status_code == 403
            assert decide(base, item, "no lesion").status_code == 403
        for headers in (
            {"Host": "example.invalid"},
            {"Host": f"127.0.0.1.example.invalid:{parts.port}"},
            {"Origin": "http://example.invalid"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        ):
            assert requests.get(f"{address}pictures/0", headers=headers).status_code == 403
            assert decide(address, item, "no lesion", headers).status_code == 403

        assert [requests.get(server.invitation).status_code for _ in range(2)] == [200, 403]
        assert "default-src 'none'" in requests.get(address).headers["Content-Security-Policy"]
        assert requests.get(f"{address}pictures/0").headers["Cache-Control"] == "no-store"
    assert visible(masks) == before


def test_it_serves_only_its_page_and_the_photographs_that_were_outlined(masks):
    with reviewing(masks) as server:
        item = first_item(server.address)
        for path in ("predictions.csv", "%2e%2e%2fserver.py", "pictures/turned.jpg", "pictures/3"):
            assert requests.get(server.address + path).status_code in (404, 409)
        picture = requests.get(f"{server.address}pictures/{item['id']}")
        assert picture.ok and b"Exif" not in picture.content
        entry = masks / ".predictions/records/turned.json"
        entry.write_text(entry.read_text().replace("turned.jpg", f"{NAMES[2]}.jpg"))
        answer = requests.get(f"{server.address}pictures/{item['id']}")
        assert answer.status_code == 409 and "has moved or changed" in answer.text


def test_a_bad_decision_is_refused_and_changes_nothing(masks):
    before = visible(masks)
    with reviewing(masks) as server:
        address, item = server.address, first_item(server.address)
        assert decide(address, item, "delete").status_code == 400
        assert decide(address, item, "accept", margin=1e9).status_code == 400
        assert decide(address, item, "accept", painted=[[255, 10**12]]).status_code == 409
        assert decide(address, item, "undo").status_code == 409
        assert requests.post(f"{address}decisions/0", bytes(9 << 20)).status_code == 413
    assert visible(masks) == before


def test_a_decision_survives_a_kill_and_predicting_again(masks):
    command = [sys.executable, "-m", "lesionseg", "review", masks]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert decide(address, first_item(address), "accept").ok
        finally:
            os.kill(process.pid, signal.SIGKILL)
    accepted = saved(masks, 0)
    assert row(masks, 0)["status"] == "accepted"

    batch = Model("starter").predict_files(masks.parent / "photos", masks)
    assert (batch.written, batch.kept) == (2, 1) and np.array_equal(saved(masks, 0), accepted)
    assert row(masks, 0)["status"] == "accepted"


def test_coco_follows_the_decisions_and_an_edited_table_does_not(masks):
    (masks / "predictions.csv").write_text("my own notes")
    with reviewing(masks) as server:
        assert requests.get(f"{server.address}queue").json()["edited"] == ["predictions.csv"]
        assert decide(server.address, first_item(server.address), "no lesion").ok
    assert len(read_json(masks / "coco.json")["annotations"]) == 4
    assert (masks / "predictions.csv").read_text() == "my own notes"


def test_the_first_releases_folder_can_be_reviewed_by_its_table(masks):
    before, out = saved(masks, 2), masks.parent / "old"
    out.mkdir()
    (out / f"{NAMES[2]}_segmentation.png").write_bytes(released_png(before))
    (out / "predictions.csv").write_text(
        "image,mask,width,height,area,fraction,confidence,review\n"
        f"photos/{NAMES[2]}.jpg,{NAMES[2]}_segmentation.png,320,240,1,0.1,0.9,False\n"
    )
    with reviewing(out) as server:
        item = first_item(server.address)
        assert requests.get(f"{server.address}pictures/{item['id']}").ok
        assert decide(server.address, item, "accept", start="saved").ok
    assert row(out, 2)["status"] == "accepted" and np.array_equal(saved(out, 2), before)


def test_a_folder_without_predictions_or_a_busy_port_is_explained(masks):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(UserError, match="--port"):
        Server(Session(masks), busy.getsockname()[1])
    shutil.rmtree(masks / ".predictions")
    for folder in ("masks", "absent"):
        with pytest.raises(UserError, match="holds no predictions"):
            lesionseg(masks.parent, "review", folder)
    assert not (masks.parent / "absent").exists()


def test_each_format_is_shown_under_its_own_name(tmp_path):
    names = [f"a.{suffix}" for suffix in ("avif", "bmp", "gif", "jp2", "jpg", "png", "tif", "webp")]
    for name in names:
        generated(0)[0].resize((80, 60)).save(tmp_path / name)
    Model("starter").predict_files([tmp_path / name for name in names], tmp_path / "masks")
    session = Session(tmp_path / "masks")
    items = session.queue().items
    assert sorted(item.name for item in items) == names
    assert all(session.picture(item.id, False).startswith(b"\xff\xd8") for item in items)
    session.close()
