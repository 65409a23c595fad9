"""`lesionseg kubeflow compile`, `manifest` and `submit`, and a run's first step, by study size.

    python benchmarks/cluster.py [PAIRS]

The floor is importing Kubeflow's SDK. `submit` talks to a stand-in for the backend, on loopback.
benchmarks/steps.py times `run` beside DVC.
"""

import json
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from timing import LESIONSEG, timed

PLAN = (
    "from pathlib import Path; from dataclasses import replace; "
    "from lesionseg.kubeflow.form import Form; from lesionseg.kubeflow.one_model import plan; "
    "plan(replace(Form.read(Path('params.yaml')), state=str(Path.cwd())))"
)
COMMANDS = {
    "import kfp": (sys.executable, "-c", "import kfp.kubernetes"),
    "compile": (*LESIONSEG, "kubeflow", "compile"),
    "manifest": (*LESIONSEG, "kubeflow", "manifest", "--trainer=2.3", "state=s3://b/p"),
    "plan": (sys.executable, "-c", PLAN),
}


class Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"experiment_id": "e", "run_id": "r"}')

    do_POST = do_GET

    def log_message(self, *_):
        pass


def write_study(folder, pairs, photos):
    """The files are empty, because these commands only list them."""
    for kind in ("images", "masks"):
        (photos / kind).mkdir(parents=True)
        for number in range(pairs):
            (photos / kind / f"{number}.png").touch()
    settings = {"data": {"name": "custom", "source": str(photos)}}
    (folder / "params.yaml").write_text(json.dumps(settings))


def main(usual=2000):
    backend = HTTPServer(("127.0.0.1", 0), Backend)
    Thread(target=backend.serve_forever, daemon=True).start()
    host = f"--host=http://127.0.0.1:{backend.server_port}"
    submit = (*LESIONSEG, "kubeflow", "submit", "one-model", host, "state=s3://b/p")
    print("| Pairs | Command | Seconds | Peak GB |\n|---|---|---|---|")
    for pairs in (usual, 10 * usual):
        with tempfile.TemporaryDirectory() as study:
            write_study(Path(study), pairs, Path(study, "photos"))
            for name, command in (COMMANDS | {"submit": submit}).items():
                seconds, gigabytes = timed(study, *command)
                print(f"| {pairs:,} | {name} | {seconds:.1f} | {gigabytes:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
