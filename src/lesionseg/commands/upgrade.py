"""Bringing a study that an earlier release made up to date, with all that its user has changed."""

import hashlib
import shutil
from pathlib import Path, PurePosixPath
from typing import Any

from ruamel.yaml.comments import CommentedMap

from lesionseg import __version__
from lesionseg.commands.study_files import (
    TEMPLATE,
    editable_yaml,
    git,
    is_outdated,
    study_files,
    yaml_text,
)
from lesionseg.config import read_yaml
from lesionseg.data import names
from lesionseg.data.memory import remove_names
from lesionseg.errors import UserError
from lesionseg.steps import dvc_stages
from lesionseg.study import Study
from lesionseg.system.files import claim, read_json, staged_file, unused_name, write_json
from lesionseg.system.terminal import say

# What 0.1.0 wrote. Whatever differs from this is the user's.
_OLD_PIPELINE = TEMPLATE / "pipeline-0.1.0.yaml"
_OLD_CHECKSUMS = {
    "data/README.md": "7fc086fd3f521fbd",
    "pipelines/papers/dvc.yaml": "e2ca8ce95c9a277c",
}
_OLD_IGNORES = ("/.lesionseg/", "/.venv/", "/dvc_plots/", "/outputs/", "/splits/.*")
_STORE = ("index.json", "pixels.bin", "edges.bin")
_OLD_OUTPUTS = {
    "data/raw": ("manifest.json", "generated/*/*/generated_*"),
    "data/prepared": (
        *("manifest.csv", "audit.json", "audit.jpg", "tests/index.json"),
        *(f"{store}/{name}" for store in ("train", "val", "tests/*") for name in _STORE),
    ),
    "outputs/train": (
        *("weights.safetensors", "seen.json", "history.csv", "validation.jpg", "record.json"),
    ),
    "outputs/evaluate": (
        *("metrics.json", "per_image.csv", "record.json"),
        *("overlays/*.worst.jpg", "overlays/*.typical.jpg"),
    ),
    "outputs/export": (
        *("bundle.json", "model.onnx", "weights.safetensors", "validation.csv", "seen.json"),
    ),
    "outputs/register": ("receipt.json",),
}


def upgrade(root: Path) -> None:
    """It can be run again, so it goes on after an interruption. dvc.yaml is the last to change."""
    for name in ("params.yaml", "dvc.yaml"):
        if not isinstance(read_yaml(root / name), dict):
            raise UserError(f"{root / name} holds no keys. Restore it from git.")
    current, is_old = study_files(), is_outdated(root)
    texts = {name: text for name, text in current.items() if not (root / name).exists()}
    texts["params.yaml"] = _settings(root / "params.yaml", current["params.yaml"], is_old)
    for name in {".gitignore", ".gitattributes", ".dvcignore"} - set(texts):
        ours = {*current[name].splitlines(), *(_OLD_IGNORES if is_old else ())}
        theirs = [line for line in _text(root / name).splitlines() if line not in ours]
        texts[name] = current[name] + "".join(f"{line}\n" for line in theirs)
    if _is_untouched(root, "data/README.md"):
        texts["data/README.md"] = current["data/README.md"]

    changed = [name for name, text in sorted(texts.items()) if _write(root / name, text)]
    changed += [file.relative_to(root).as_posix() for file in remove_names(Study(root))]
    if is_old:
        _adopt_outputs(root)
        _upgrade_papers(root)
        _upgrade_pipeline(root, current["dvc.yaml"])
        changed.append("dvc.yaml")
    _point_out_tracked_images(root)
    if not changed:
        say(f"This study is up to date with lesionseg {__version__}.")
        return
    git(root, "add", "--force", *(name for name in changed if name in current))
    say(f"Updated {', '.join(changed)}. Look at `git diff HEAD`, commit, and run `dvc repro`.")


def _point_out_tracked_images(root: Path) -> None:
    """They are left tracked, since a commit without them deletes them from every other clone."""
    listed = git(root, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    files = map(PurePosixPath, filter(None, listed.split("\0")))
    images = [file for file in files if names.is_image(file) or names.is_archive(file)]
    if images:
        say(
            f"git holds {len(images)} images or archives, such as {images[0]}, and `git push` "
            f"shares them. `git rm -r --cached PATH` keeps them on this disk and out of new "
            "commits. They stay in the history, so mind where you push it."
        )


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "surrogateescape")


def _write(path: Path, text: str) -> bool:
    if path.exists() and _text(path) == text:
        return False
    with staged_file(path) as partial:
        partial.write_text(text, "utf-8", "surrogateescape")
    return True


def _is_untouched(root: Path, name: str) -> bool:
    content = (root / name).read_bytes().replace(b"\r\n", b"\n") if (root / name).exists() else b""
    return hashlib.sha256(content).hexdigest().startswith(_OLD_CHECKSUMS[name])


def _settings(file: Path, template: str, is_old: bool) -> str:
    """New keys are added with their comments, because `dvc exp run -S` sets only listed ones."""
    values = editable_yaml().load(file)
    _add_keys(values, editable_yaml().load(template))
    if is_old and isinstance(values["train"], dict) and values["train"]["start_from"]:
        for section, key, old in (("model", "name", "res-cdd-net"), ("train", "recipe", "demo")):
            if isinstance(values[section], dict) and values[section][key] == old:
                values[section][key] = None
                say(f"{section}.{key} was {old}, the old default. It now follows train.start_from.")
    return _text(file) if values == read_yaml(file) else yaml_text(values)


def _add_keys(values: CommentedMap, template: CommentedMap) -> None:
    for position, (key, default) in enumerate(template.items()):
        is_section = isinstance(default, CommentedMap)
        if key not in values:
            remarks = template.ca.items.get(key, [None] * 3)[2]
            remark = remarks and remarks.value.partition("\n")[0]
            added = CommentedMap() if is_section else default
            values.insert(min(position, len(values)), key, added)
            if remark and not values.fa.flow_style():
                values.yaml_add_eol_comment(remark, key, column=0)
        if is_section and isinstance(values[key], CommentedMap):
            _add_keys(values[key], default)


def _adopt_outputs(root: Path) -> None:
    """0.1.0 kept no note of the files that it wrote, but left a lock beside each of its folders."""
    for name, patterns in _OLD_OUTPUTS.items():
        out = root / name
        if not ((root / "dvc.lock").exists() or out.with_name(f".{out.name}.lock").exists()):
            continue
        files = [file for pattern in patterns for file in out.glob(pattern)]
        for file in files:
            file.touch()  # or `dvc checkout` deletes the whole folder, as an output that has gone
        if (receipt := out / "receipt.json") in files:  # git now holds it, so no local path
            values = read_json(receipt)
            if values["registry"].endswith("/.lesionseg/mlflow.db"):
                write_json(receipt, values | {"registry": "sqlite:///.lesionseg/mlflow.db"})
        claim(out, [file.relative_to(out).as_posix() for file in files])


def _upgrade_papers(root: Path) -> None:
    stages = root / "pipelines/papers/dvc.yaml"
    if not stages.exists():
        return
    if stages.with_name("dvc.lock").exists() or not _is_untouched(
        root, "pipelines/papers/dvc.yaml"
    ):
        from lesionseg.papers.init import init

        init(root)  # it keeps the earlier file
    else:
        stages.unlink()
        say("The papers' pipeline had never run, so it is gone. `lesionseg papers init` adds it.")


def _upgrade_pipeline(root: Path, current: str) -> None:
    file, lock = root / "dvc.yaml", root / "dvc.lock"
    old, new = read_yaml(_OLD_PIPELINE), dvc_stages.pipeline()
    if lock.exists():  # its entries name folders that are no longer outputs, and the data's path
        values = read_yaml(lock)
        for name in old["stages"]:
            values.get("stages", {}).pop(name, None)
        _write(lock, yaml_text(values))
    if _text(file) != _text(_OLD_PIPELINE):
        kept = shutil.copy(file, unused_name(file))
        say(f"Your edits to dvc.yaml are carried over, and the earlier file is kept as {kept}.")
        theirs = editable_yaml().load(file)
        for name in old["stages"].keys() & theirs["stages"].keys():
            _merge(theirs["stages"][name], old["stages"][name], new["stages"][name])
        _merge(theirs, {"plots": old["plots"]}, {"plots": new["plots"]})
        current = yaml_text(theirs)
    _write(file, current)


def _merge(theirs: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    """Make the changes from `old` to `new` in `theirs`, and keep what the user set or added."""

    def name(item: Any) -> object:
        return next(iter(item)) if isinstance(item, dict) else item

    for key, value in (old | new).items():
        if isinstance(value, list):
            ours = {name(item) for item in (*old.get(key, ()), *new.get(key, ()))}
            added = [item for item in theirs.get(key) or () if name(item) not in ours]
            theirs[key] = [*new.get(key, ()), *added]
            if not theirs[key]:
                del theirs[key]
        elif theirs.get(key) == old.get(key):
            theirs[key] = value
