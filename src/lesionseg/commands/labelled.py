"""Reading a labelled source without a study."""

from pathlib import Path

from lesionseg.data.config import DatasetConfig, DatasetRole
from lesionseg.data.decode.images import Size
from lesionseg.data.problems import FileProblems
from lesionseg.data.reading import Labelled, read_source
from lesionseg.steps.download import obtain
from lesionseg.study import Study


def read_labelled(config: DatasetConfig, size: Size, scratch: Path) -> Labelled:
    """What a further test set would hold. The result can be read for as long as `scratch` lasts."""
    if config.source and "://" not in config.source:
        config = config.model_copy(
            update={"source": str(Path(config.source).expanduser().absolute())}
        )
    role, study = DatasetRole(config, label="test"), Study(scratch.absolute())
    study.state.mkdir(parents=True, exist_ok=True)
    problems: list[str] = []
    listed = obtain(role, 0, study, study.state)
    labelled = read_source(role, listed, size, study, study.state, study.state / "store", problems)
    if problems:
        raise FileProblems("the data", (problem.removeprefix("test:") for problem in problems))
    return labelled
