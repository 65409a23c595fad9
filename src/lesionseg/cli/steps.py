"""The steps, as `dvc.yaml` calls them."""

from inspect import Parameter, Signature
from pathlib import Path

import typer

from lesionseg.cli.options import PARAMS, Input, Out, ParamsFile, open_study
from lesionseg.errors import UserError
from lesionseg.steps.dvc_stages import FINGERPRINTS, write_hashes
from lesionseg.steps.pipeline import STEPS, Folders, Step

app = typer.Typer()


@app.command()
def fingerprint(params_file: ParamsFile = PARAMS) -> None:
    """Check params.yaml, and note for DVC what each step depends on."""
    from lesionseg.commands.study_files import is_outdated, rescue_foreign_files, restore_anchors
    from lesionseg.steps.fingerprint import fingerprint

    if is_outdated(Path()):
        raise UserError("An earlier release made this study. Run `lesionseg upgrade` first.")
    restore_anchors(Path())
    rescue_foreign_files(Path())
    fingerprint(*open_study(params_file), FINGERPRINTS)


def _add_command(number: int, name: str, step: Step) -> None:
    def command(out: Path, params_file: Path | None = None, **inputs: Path) -> None:
        at = Folders(**inputs, **{step.out: out})
        step.run(*open_study(params_file), at)
        if Path("dvc.yaml").exists():
            write_hashes(at, step)

    options = [
        *[("params_file", ParamsFile, PARAMS)] * bool(step.sections),
        *[(folder, Input, getattr(Folders, folder)) for folder in step.inputs],
        ("out", Out, getattr(Folders, step.out)),
    ]
    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(option, Parameter.KEYWORD_ONLY, annotation=kind, default=default)
            for option, kind, default in options
        ]
    )
    command.__annotations__ = {option: kind for option, kind, _ in options}
    app.command(name, help=f"Step {number}. {step.summary}")(command)


for _number, (_name, _step) in enumerate(STEPS.items(), start=1):
    _add_command(_number, _name, _step)
