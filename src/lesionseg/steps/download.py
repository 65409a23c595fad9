"""Step 1: make the datasets local, check them, and list their files with checksums."""

from contextlib import ExitStack
from pathlib import Path

from lesionseg.data import names
from lesionseg.data.config import DataConfig, DatasetRole
from lesionseg.data.fetch import sources
from lesionseg.data.fetch.archives import open_entries
from lesionseg.data.listed import ListedDataset, Listing
from lesionseg.data.pairing.published import published_groups, published_pairs
from lesionseg.data.problems import FULL_LIST, FileProblems
from lesionseg.errors import UserError
from lesionseg.study import Study
from lesionseg.system.files import exclusive, hash_file, hash_json, staged_folder
from lesionseg.system.forks import map_small_files
from lesionseg.system.terminal import say


def download(config: DataConfig, study: Study, out: Path) -> None:
    with staged_folder(out, "download") as folder:
        datasets = [obtain(role, config.seed, study, folder) for role in config.roles]
        Listing(datasets=datasets).write(folder / "manifest.json")


def obtain(role: DatasetRole, seed: int, study: Study, out: Path) -> ListedDataset:
    recorded_root = None  # generated images lie beside the manifest
    if role.dataset.draw:
        root = out / "generated"
        if not root.exists():
            role.dataset.draw(root, seed)
        files = [path.relative_to(root).as_posix() for path in names.walk(root)]
    else:
        address = sources.address_of(role)
        root, files = _fetch(role, address, study) if address else sources.list_local(role, study)
        # Relative where it can be, so that the manifest is the same in every clone.
        recorded_root = (
            root.relative_to(study.root) if root.is_relative_to(study.root) else root
        ).as_posix()
    if not files:
        like = [f" Expected {a.folder} and the like, as folders or zips." for a in role.archives]
        expected = "".join(like[:1])
        raise UserError(f"{role.key}.source: {root} holds no files of this dataset.{expected}")

    checksums = _checksums(role, root, files)
    _check_counts(role, root, checksums, study)
    by_name = {Path(file).name: checksum for file, checksum in checksums.items()}
    official = bool(role.archives) and by_name == _published_checksums(role)
    say(f"{role.dataset.title}: {len(files)} files listed.")
    return ListedDataset(
        name=role.config.name, root=recorded_root, official_files=official, files=checksums
    )


def _published_checksums(role: DatasetRole) -> dict[str, str]:
    return {archive.name: archive.checksum for archive in role.archives if archive.checksum}


def download_folder(role: DatasetRole, address: str, study: Study) -> Path:
    return study.state / "downloads" / f"{role.config.name}-{hash_json(address)[:8]}"


def _fetch(role: DatasetRole, address: str, study: Study) -> tuple[Path, list[str]]:
    from lesionseg.data.fetch import transfer  # slow to import, and local sources do without it

    folder = download_folder(role, address, study)
    archives = sources.published_archives(role, address)
    with exclusive(folder, wait=True):
        if archives and role.config.verify:
            # A zip that is here is judged by its checksum, with no need for the network.
            if missing := [name for name in archives if not (folder / name).exists()]:
                transfer.download(sources.remote_files(role, address, missing), folder)
            return folder, archives
        files = sources.remote_files(role, address, archives)
        transfer.download(files, folder)
    return folder, [file.name for file in files]


def _checksums(role: DatasetRole, root: Path, files: list[str]) -> dict[str, str]:
    expected = _published_checksums(role) | role.config.checksums
    present = {Path(file).name for file in files}
    problems = [
        f"{role.key}.checksums names {name}, which the source does not hold."
        for name in role.config.checksums.keys() - present
    ]

    def checksum(file: str) -> str:
        wanted = expected.get(Path(file).name)
        algorithm = wanted.partition(":")[0] if wanted else "sha256"
        found = f"{algorithm}:{hash_file(root / file, algorithm)}"
        if wanted and found != wanted and role.config.verify:
            raise UserError(
                f"{root / file}: its checksum is {found}, not the expected {wanted}. Delete it and "
                f"fetch it again. To accept it, put its checksum under {role.key}.checksums, or "
                f"set {role.key}.verify to false."
            )
        return found

    checksums = dict(map_small_files(checksum, files, "Checking", problems))
    if problems:
        raise FileProblems(f"{role.key}.source", problems)
    return checksums


def _check_counts(role: DatasetRole, root: Path, checksums: dict[str, str], study: Study) -> None:
    with ExitStack() as stack:
        entries = open_entries(root, checksums, study.unpacked, stack)
        expected = {part.split: part.count for part in role.parts}
        if not expected or not role.config.verify:
            return
        pairing = published_pairs(role, entries)
        if groups := published_groups(role, entries):
            expected = {None: len(groups)}  # a part that comes with its own table is whole
    problems = pairing.unpaired if role.config.unpaired == "refuse" else []
    for split, count in expected.items():
        if (found := sum(pair.split == split for pair in pairing.pairs)) != count:
            pairs = f"{found} {split} pairs" if split else f"{found} pairs"
            problems.append(
                f"Found {pairs}, where {role.dataset.title} has {count}. To use the files as they "
                f"are, set {role.key}.verify to false."
            )
    if problems:
        raise FileProblems(str(root), problems, study.state / FULL_LIST)
