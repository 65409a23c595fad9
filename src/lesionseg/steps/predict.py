"""Masks for image files and folders."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lesionseg.data import names
from lesionseg.errors import Problems, UserError
from lesionseg.files import staged_file
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Predictor, encode_png, is_prediction
from lesionseg.parallel import map_files
from lesionseg.terminal import say

_SUFFIX = "_segmentation.png"


def predict(bundle: Bundle, inputs: Sequence[Path], out: Path) -> None:
    """A file that cannot be read does not stop the others. All such are listed at the end."""
    jobs = _plan(inputs, out)
    predictor = Predictor(bundle)

    def outline(image: Path) -> None:
        try:
            content = image.read_bytes()
        except OSError as error:
            raise UserError(f"{image}: {error.strerror}.") from None
        with staged_file(jobs[image]) as partial:
            partial.write_bytes(encode_png(predictor.mask(content, str(image))))

    problems: list[str] = []
    written = sum(1 for _ in map_files(outline, list(jobs), "Predicting", problems))
    say(f"Wrote {written} masks to {out}.")
    if bundle.manifest["training"]["data"]["name"] == "demo":
        say("This model was trained on generated images: its masks of real skin mean nothing.")
    if problems:
        raise Problems("the images", problems)


def _plan(inputs: Sequence[Path], out: Path) -> dict[Path, Path]:
    """Each image's mask file. The folders below an input are mirrored in `out`."""
    found: dict[Path, tuple[Path, Path]] = {}
    for given in inputs:
        if given.is_dir():
            images = [path for path in names.walk(given) if names.is_photograph(path)]
            photographs = [path for path in images if not names.fold(path.name).endswith(_SUFFIX)]
            if not photographs:
                raise UserError(f"{given} holds no photographs.")
            if skipped := len(images) - len(photographs):
                say(f"{given}: passing over {skipped} masks (*{_SUFFIX}).")
            found |= {path.resolve(): (path, path.relative_to(given)) for path in photographs}
        elif given.exists():
            found[given.resolve()] = (given, Path(given.name))
        else:
            raise UserError(f"{given} does not exist.")

    jobs = {
        path: out / relative.with_name(relative.stem + _SUFFIX) for path, relative in found.values()
    }
    claims = defaultdict(list)
    for image, mask in jobs.items():
        claims[names.fold(str(mask))].append(str(image))
    problems = [
        f"{' and '.join(images)} would share one mask file. Rename one, or predict them separately."
        for images in claims.values()
        if len(images) > 1
    ]
    problems += [
        f"{mask} exists and is not a predicted mask. Move it, or choose another --out."
        for mask in jobs.values()
        if mask.resolve() in found or (mask.exists() and not is_prediction(mask))
    ]
    if problems:
        raise Problems("the inputs", problems)
    return jobs
