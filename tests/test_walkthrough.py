"""The walkthrough's commands, as written. Generated photographs prove the path, not accuracy."""

import re
import signal
import subprocess
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import requests

from tests.predict.support import mask_at
from tests.support import generated, read_csv, read_json, shell, write_pair

pytestmark = pytest.mark.slow

PAGE = Path(__file__).parents[1] / "docs/walkthrough.md"
COUNT, REVIEWED = 22, 20
# The study's settings are the defaults, except that it trains for less time.
SHORTER = {"folds": 2, "epochs": 1, "min_epoch_size": 160}


def review(folder, command):
    """Redraw outlines as the page would, and then press Ctrl-C."""
    options = {"cwd": folder, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command.split(), **options) as process:
        try:
            address = process.stdout.readline().strip()
            for item in requests.get(f"{address}queue").json()["items"][:REVIEWED]:
                truth = np.ravel(generated(int(Path(item["name"]).stem))[1]).tolist()
                painted = [(level, len(list(run))) for level, run in groupby(truth)]
                erased = [(255 - level, count) for level, count in painted]
                decision = {"action": "accept", "painted": painted, "erased": erased}
                decision["version"] = item["version"]
                requests.post(f"{address}decisions/{item['id']}", json=decision).raise_for_status()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_the_walkthrough_goes_from_photographs_to_a_champion(tmp_path):
    for number in range(COUNT):
        photograph = f"photos/patient{number // 2}/{number}.jpg"
        write_pair(tmp_path, number, photograph, f".truth/{number}.png")
    folder, said = tmp_path, {}
    for command in "".join(re.findall(r"(?s)```sh\n(.*?)```", PAGE.read_text())).splitlines():
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
            settings = (folder / "params.yaml").read_text()
            for key, value in SHORTER.items():
                settings = settings.replace(f"  {key}: null", f"  {key}: {value}")
            (folder / "params.yaml").write_text(settings)
        elif command.startswith("lesionseg review"):
            review(folder, command)
        else:
            said[command.split()[1]] = shell(folder, "sh", "-c", command)

    for path in re.findall(r"^\| `(.+?)` \|", PAGE.read_text(), re.MULTILINE):
        assert (folder / path).exists()
    manifest = read_csv(folder / "data/prepared/manifest.csv")
    splits = [row["split"] for row in manifest]
    patients = {(Path(row["image"]).parent, row["group"]) for row in manifest}
    assert len(splits) == REVIEWED and len(patients) == len(dict(patients))
    assert read_json(folder / "outputs/export/bundle.json")["training"]["parent"]
    assessed = [row["model"] for row in read_csv(tmp_path / "assessment/per_image.csv")]
    assert assessed.count("starter") == REVIEWED
    assert assessed.count("outputs/export") == splits.count("test") > 0
    assert all("began as a model" in said[command] for command in ("repro", "assess"))
    assert f"Wrote {COUNT - REVIEWED} masks" in said["predict"]
    rows = read_csv(tmp_path / "masks/predictions.csv")
    kept = [row for row in rows if row["status"] == "corrected"]
    assert (len(rows), len(kept)) == (COUNT, REVIEWED)
    for row in kept:
        truth = tmp_path / f".truth/{Path(row['image']).stem}.png"
        assert np.array_equal(mask_at(tmp_path / "masks" / row["mask"]), mask_at(truth))
