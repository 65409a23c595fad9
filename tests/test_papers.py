"""The papers' tables: their wiring with stand-ins for training, and small real runs."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import networkx
import pytest
from dvc.repo import Repo
from mlflow import MlflowClient

from lesionseg.config import read_yaml
from lesionseg.errors import UserError
from lesionseg.kubeflow import launch
from lesionseg.kubeflow.cluster import DEFAULTS, Cluster
from lesionseg.kubeflow.components import papers as pods
from lesionseg.papers.layouts import LAYOUTS
from lesionseg.papers.plan import DATASETS, FOLDER, TEMPLATE, TRAINED_ON
from lesionseg.papers.report import impossible_rows
from tests import paper_stand_ins
from tests.paper_stand_ins import figure
from tests.reporting.latex import compiled
from tests.support import (
    SMALL_NETWORK,
    files_below,
    lesionseg,
    prepared,
    read_csv,
    shell,
    write_files,
    write_pair,
    write_pairs,
    write_params,
)

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PIPELINE = "pipelines/papers/dvc.yaml"
SMALL = "{title: Small, model: {name: networks/small.py}}"


def edit(study, name, old, new):
    path = study / FOLDER / f"{name}.yaml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def add_row(study, section, row):
    edit(study, "experiments", f"\n{section}:\n", f"\n{section}:\n  {row}\n")


def papers(study, *arguments):
    lesionseg(study, "papers", *arguments)


def table(study, name):
    return read_csv(study / "outputs/papers/tables" / name / "table.csv")


def start(folder):
    write_params(folder)
    write_files(folder, {"networks/small.py": SMALL_NETWORK.encode(), "ph2/empty": b""})
    papers(folder, "init")
    return folder


@pytest.fixture
def study(tmp_path):
    return start(tmp_path)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A study that has made every table with the stand-ins. Do not change it."""
    study = start(tmp_path_factory.mktemp("whole"))
    edit(study, "params", "budget: smoke", "budget: cpu")
    edit(study, "params", "ph2: {source: null", "ph2: {note: a part, source: ph2")
    edit(study, "experiments", "title: CE-Net", "title: <script> & Co_1")
    edit(study, "params", "diagnoses: []", "diagnoses: [known.csv]")
    (study / "known.csv").write_text("image_id,melanoma,seborrheic_keratosis\n3,1.0,0.0\n")
    with pytest.MonkeyPatch.context() as monkeypatch:
        machine = paper_stand_ins.install(monkeypatch)
        papers(study, "run", "--publish", "docs/tables.md")
    assert len(machine.trainings) == len(set(machine.trainings)) == 37
    return study


@pytest.fixture
def machine(monkeypatch):
    return paper_stand_ins.install(monkeypatch)


@pytest.fixture
def rerun(whole, tmp_path, machine):
    return Path(shutil.copytree(whole, tmp_path / "copy"))


# Each table's rows, written out from the papers: a label, the network and its BCE and Dice weights.
FULL = "res-cdd-net cmd"
NETWORKS = [
    *[("U-Net", "unet"), ("<script> & Co_1", "ce-net"), ("BiO-Net", "bio-net")],
    *[("U-Net++", "unet++"), ("DeepLab v3+", "deeplabv3+"), ("TransUNet", "transunet")],
    *[("Swin-Unet", "swin-unet"), ("UTNet", "utnet"), ("Res-CDD-Net", FULL)],
]
COMPARISON = [*((*row, "1+0.5") for row in NETWORKS), ("Atto-FPN (ours)", "atto-fpn", "0.5+0")]
ABLATION = [
    (f"Network{number}" if modules else "Baseline", f"res-cdd-net {modules}".strip(), "1+0.5")
    for number, modules in enumerate(["", "d", "m", "c", "cm", "cd", "md"])
] + [COMPARISON[8]]
LOSSES = [
    *[("BCE", FULL, "1+0"), ("Dice", FULL, "0+1"), ("BCE + Dice", FULL, "1+1")],
    ("BCE + 0.5 Dice", FULL, "1+0.5"),
]
RATES = [
    ("MSFA-Net", f"msfa-net 1 {rates}", "1+0")
    for rates in ("2 3 5 7", "4 6 10 14", "6 9 15 21", "6 12 18 24", "3 6 9 12")
]
MSFA = [("U-Net", "unet", "1+0"), ("DeepLab v3+", "deeplabv3+", "1+0"), RATES[-1]]


@pytest.mark.parametrize(
    ("name", "expected", "trained_on", "scored_on", "reference"),
    [
        ("res-cdd-table-3", COMPARISON, "isic2017", "isic2017", 8),
        ("res-cdd-table-6", COMPARISON, "isic2016", "isic2016", 8),
        ("res-cdd-table-7", COMPARISON, "isic2017", "ph2", 8),
        ("res-cdd-table-8", ABLATION, "isic2017", "isic2017", 0),
        ("res-cdd-table-9", LOSSES, "isic2017", "isic2017", 3),
        ("msfa-table-1", RATES, "isic2018", "isic2018", 4),
        ("msfa-table-2", MSFA, "isic2018", "isic2018", 2),
    ],
)
def test_each_row_has_its_own_models_scores(
    whole, name, expected, trained_on, scored_on, reference
):
    rows, column = table(whole, name), "IoU" if "msfa" in name else "JC"
    if name == "msfa-table-1":
        assert float(rows.pop(0)[column]) == pytest.approx(figure("otsu", scored_on))
    means = [figure(network, loss, trained_on, scored_on) for _, network, loss in expected]
    assert len(set(means)) == len(means)
    assert [next(iter(row.values())) for row in rows] == [label for label, *_ in expected]
    assert [float(row[column]) for row in rows] == pytest.approx(means)
    assert rows[reference]["Difference"] == "reference"
    for row, mean, (_, network, _) in zip(rows, means, expected, strict=True):
        if row is not rows[reference]:
            assert float(row["Difference"]) == pytest.approx(mean - means[reference])
        if "CSAB" in row:
            modules = "".join(m[0] for m in ("CSAB", "MSCB", "DBB") if row[m] == "yes")
            assert modules.lower() == network.partition(" ")[2]
        if "Rates" in row:
            assert row["Rates"].replace(",", "") == network.partition(" ")[2]


@pytest.mark.parametrize(
    ("name", "expected", "data", "pixels"),
    [
        ("res-cdd-table-10", ABLATION, "isic2017", 192 * 256),
        ("res-cdd-table-11", COMPARISON, "isic2017", 192 * 256),
        ("msfa-table-3", MSFA, "isic2018", 224 * 224),
    ],
)
def test_each_row_has_its_own_models_costs(whole, name, expected, data, pixels):
    rows = table(whole, name)
    assert [(r["Network"], int(r["Parameters"]), float(r["Training time"])) for r in rows] == [
        (label, int(1e8 * figure(network)), figure(network, data)) for label, network, _ in expected
    ]
    assert int(rows[0]["Multiply-accumulates"]) == pixels  # the published size, not the budget's


def test_published_figures_stand_beside_the_right_rows(whole):
    assert [(r["Dataset"], r["Training"]) for r in table(whole, "res-cdd-table-1")] == [
        *[("ISIC-2017", "8"), ("ISIC-2016", "8"), ("PH2", "3")]
    ]
    *quoted, ours = table(whole, "res-cdd-table-4")
    assert {(row["Source"], row["JC"]) for row in quoted} == {("quoted", "")} and len(quoted) == 7
    assert float(ours["JC"]) == pytest.approx(figure(FULL, "1+0.5", "isic2017", "isic2017"))
    assert table(whole, "res-cdd-table-5")[-1]["Epochs"] == "4"
    for number, first, last in ((3, "0.6779", "0.7863"), (7, "0.8022", "0.8576")):
        rows = table(whole, f"res-cdd-table-{number}")
        assert [rows[at]["JC published"] for at in (0, 8, 9)] == [first, last, ""]
    assert "ISIC2017, then tested on PH2 (a part)" in rows[0]["Caption"]
    assert "short of the published recipe (size 96" in rows[0]["Caption"]


def test_the_pages_have_every_table_and_keep_text_as_text(whole):
    page = (whole / "outputs/papers/report.html").read_text()
    assert all(f'id="{name}"' in page for name in LAYOUTS) and "Melanoma (n = 1)" in page
    assert "<script>" not in page and not re.search(r'src="(?!data:)', page)

    page = (whole / "docs/tables.md").read_text()
    assert len(re.findall(r"^## .*, Table \d+:", page, re.M)) == 14
    assert "lesionseg papers run --budget cpu --publish docs/tables.md" in page
    assert "(#res-cdd-net-table-3-networks-on-isic-2017)" in page
    assert "<script>" not in page and "not run" not in page
    pictures = re.findall(r"!\[.*\]\(<(.*)>\)", page)
    assert set(files_below(whole / "docs")) == {"tables.md", *pictures} and len(pictures) == 2


def test_publishing_one_table_keeps_those_of_another_study(whole, study, machine, monkeypatch):
    page = Path(shutil.copytree(whole / "docs", study / "docs")) / "tables.md"
    page.write_text(
        re.sub(r"\. The budget", r" (trained at commit 1111111)\g<0>", page.read_text())
    )
    before, pictures = page.read_text().split("\n## "), files_below(study / "docs/tables")
    command = "run", "res-cdd-table-9", "--publish", "docs/tables.md"
    with pytest.raises(UserError, match="another budget than 'smoke'"):
        papers(study, *command)
    assert not machine.trainings

    monkeypatch.setenv("LESIONSEG_COMMIT", "2" * 40)
    edit(study, "experiments", "bce_weight: 1, dice_weight: 1}", "bce_weight: 1, dice_weight: 2}")
    papers(study, *command, "--budget", "cpu")
    after = page.read_text().split("\n## ")
    opening, changed = (new for old, new in zip(before, after, strict=True) if new != old)
    assert opening == before[0].replace("commit 1111111", "commits 1111111 and 2222222")
    assert changed.startswith("Res-CDD-Net, Table 9") and "BCE + 2 Dice" in changed
    assert files_below(study / "docs/tables") == pictures


def test_a_published_table_is_known_by_its_name_and_not_its_title(rerun):
    twins = [f"{row}: {{title: Mine, data: isic2017, rows: [{row}]}}" for row in ("unet", "utnet")]
    edit(rerun, "experiments", "tables: {}", f"tables: {{{', '.join(twins)}}}")
    for name in ("unet", "utnet"):
        papers(rerun, "publish", "mine.md", name)
    page = (rerun / "mine.md").read_text()
    assert "\n# Tables\n" in page and "Electronics" not in page
    assert "- [Mine](#mine)\n- [Mine](#mine-1)\n" in page
    assert "lesionseg papers run unet utnet --budget cpu --publish mine.md" in page

    edit(rerun, "experiments", "title: Mine", "title: Credit")
    for name in ("unet", "utnet"):
        papers(rerun, "publish", "mine.md", name)
    headings = re.findall(r"^## (.*)", (rerun / "mine.md").read_text(), re.M)
    assert headings == ["Credit", "Mine", "Credit"]


@pytest.mark.parametrize("tables", [(), ("res-cdd-table-9", "msfa-table-1")])
def test_publishing_never_empties_a_row_that_the_page_has(rerun, tables):
    before = files_below(rerun / "docs")
    edit(rerun, "experiments", "[1, 2, 3, 5, 7]", "[1, 2, 3, 5, 7], width: 8")
    with pytest.raises(UserError, match="msfa-table-1 has results that this study lacks, for MSFA"):
        papers(rerun, "publish", "docs/tables.md", *tables)
    assert files_below(rerun / "docs") == before

    papers(rerun, "publish", "new.md", *tables)
    papers(rerun, "publish", "new.md", *tables)  # the same gap is no loss
    assert "| not run" in (rerun / "new.md").read_text()


def test_publishing_never_drops_a_row_that_the_page_has(rerun):
    mine = "tables: {mine: {title: M, data: isic2017, rows: [ce-net, unet]}}"
    edit(rerun, "experiments", "tables: {}", mine)
    papers(rerun, "publish", "mine.md", "mine")
    before = (rerun / "mine.md").read_text()
    edit(rerun, "experiments", "[ce-net, unet]", "[unet]")
    with pytest.raises(UserError, match=r"for <script> & Co_1\. Run .* mine --budget cpu`"):
        papers(rerun, "publish", "mine.md", "mine")
    assert (rerun / "mine.md").read_text() == before


def test_a_page_that_no_longer_names_its_budget_is_refused(rerun):
    page = rerun / "docs/tables.md"
    page.write_text(page.read_text().replace("The budget is `cpu`", "It is short"))
    with pytest.raises(UserError, match="no longer names its budget"):
        papers(rerun, "publish", "docs/tables.md")


def test_each_table_that_is_named_must_have_run(rerun):
    shutil.rmtree(rerun / "outputs/papers/scores/isic2018")
    with pytest.raises(UserError, match="run `lesionseg papers run msfa-table-2` first"):
        papers(rerun, "publish", "new.md", "res-cdd-table-9", "msfa-table-2")


def test_a_page_saved_on_windows_keeps_its_tables_and_notes(rerun):
    page = rerun / "docs/tables.md"
    page.write_text(page.read_text() + "\n## Notes\n\nFrom Zürich.\n")
    papers(rerun, "publish", "docs/tables.md", "msfa-table-2")
    text = page.read_text()
    assert "From Zürich." in text and text.count("## Credit") == 1
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        page.write_text(text, encoding, newline="\r\n")
        papers(rerun, "publish", "docs/tables.md", "msfa-table-2")
        assert page.read_text() == text


def test_every_tables_latex_compiles_and_fits_the_page(whole, tmp_path):
    files = [whole / "outputs/papers/tables" / name / "table.tex" for name in LAYOUTS]
    log = compiled(tmp_path, "\\clearpage\n".join(file.read_text() for file in files))
    assert not re.search(r"Overfull|too large|multiply", log)


def test_cost_tables_never_mix_machines(rerun, machine):
    def column(name):
        return [row[name] for row in table(rerun, "msfa-table-3")]

    machine.name = "Machine B"
    papers(rerun, "run", "msfa-table-3", "--skip", "msfa-unet")
    here = str(figure("Machine B"))
    assert column("Latency") == ["another machine", here, here]
    papers(rerun, "run", "msfa-table-3")
    assert column("Latency") == [here] * 3 and not machine.trainings
    assert "with Machine B. Training used Machine A." in column("Caption")[0]

    edit(rerun, "experiments", "{name: unet}, train: {", "{name: unet}, train: {seed: 1, ")
    papers(rerun, "run", "msfa-table-3")
    assert machine.trainings == ["isic2018/msfa-unet"]
    assert [time == "another machine" for time in column("Training time")] == [True, False, False]


def test_an_added_network_trains_alone_and_can_be_the_reference(rerun, machine):
    row = re.search(r"  small: .*", (ROOT / "docs/papers.md").read_text())[0]
    source = (ROOT / "docs/networks.md").read_text().split("```python\n")[1].split("```")[0]
    (rerun / "networks/small.py").write_text(source)
    add_row(rerun, "networks", row.strip())
    papers(rerun, "run", "res-cdd-table-3")
    rows = {row["Network"]: row for row in table(rerun, "res-cdd-table-3")}
    assert machine.trainings == ["isic2017/small"] and rows["Small"]["Difference"] == "reference"
    difference = float(rows["Res-CDD-Net"]["JC"]) - float(rows["Small"]["JC"])
    assert float(rows["Res-CDD-Net"]["Difference"]) == pytest.approx(difference)

    (rerun / "networks/small.py").write_text(source.replace("ReLU", "GELU"))
    papers(rerun, "table", "res-cdd-table-3")
    assert [r["Network"] for r in table(rerun, "res-cdd-table-3") if r["JC"] == "not run"] == [
        "Small"
    ]


def test_a_changed_loss_trains_its_row_and_a_changed_title_none(rerun, machine):
    edit(rerun, "experiments", "bce_weight: 1, dice_weight: 1}", "bce_weight: 1, dice_weight: 2}")
    edit(rerun, "experiments", "title: Dice,", "title: Renamed,")
    papers(rerun, "run", "res-cdd-table-9")
    assert machine.trainings == ["isic2017/bce-dice"]
    assert table(rerun, "res-cdd-table-9")[2]["Loss"] == "BCE + 2 Dice"


def test_a_forgotten_budget_loses_no_model_and_no_page(rerun):
    edit(rerun, "params", "budget: cpu", "budget: smoke")
    before = files_below(rerun / "outputs"), files_below(rerun / "docs")
    for command in (["run"], ["fingerprint"]):
        with pytest.raises(UserError, match="trained on real images"):
            papers(rerun, *command)
    for page, refusal in (("tables", "another budget than"), ("new", "has run at the budget")):
        with pytest.raises(UserError, match=f"{refusal} 'smoke'"):
            papers(rerun, "publish", f"docs/{page}.md")
    assert (files_below(rerun / "outputs"), files_below(rerun / "docs")) == before
    (rerun / "mine.md").write_text("Mine")
    with pytest.raises(UserError, match="did not write it"):
        papers(rerun, "publish", "mine.md", "--budget", "cpu")


def test_a_shorter_budget_replaces_no_model_that_was_trained_in_full(study, machine):
    for budget in ("cpu", "paper"):
        papers(study, "run", "res-cdd-table-4", "--budget", budget)
    with pytest.raises(UserError, match="trained at full length"):
        papers(study, "run", "res-cdd-table-4", "--budget", "cpu")
    assert len(machine.trainings) == 2


def test_a_failed_row_stops_only_itself_and_ph2_may_be_absent(study, machine, monkeypatch):
    train = paper_stand_ins.pipeline.train

    def unlucky(params, *arguments, reuse):
        if params.model.name == "unet":
            raise UserError("No luck.")
        train(params, *arguments, reuse)

    monkeypatch.setattr(paper_stand_ins.pipeline, "train", unlucky)
    with pytest.raises(UserError, match="train isic2018 msfa-unet: No luck"):
        papers(study, "run", "msfa-table-2", "res-cdd-table-7", "--budget", "cpu")
    assert [row["IoU"] == "not run" for row in table(study, "msfa-table-2")] == [True, False, False]
    assert {row["JC"] for row in table(study, "res-cdd-table-7")} == {"unavailable"}


@pytest.mark.parametrize(
    ("section", "row", "message"),
    [
        ("networks", "group: compared, model: {name: utnett}", "Did you mean 'utnet'"),
        ("networks", "group: proposed, model: {name: unet}", "csab, mscb, dbb"),
        ("networks", "group: compared, model: {name: two.py}", r"gave \(2, 2, 64, 64\)"),
        ("networks", "group: compared, model: {name: squashed.py}", "ends in a sigmoid"),
        ("networks", "group: compared, model: {name: faulty.py}", "NameError"),
        ("variants", "group: rates, data: isic2018, model: {name: unet}", "rates"),
        ("variants", "group: loss, data: isic2018", "are on isic2017"),
    ],
)
def test_a_row_that_a_table_cannot_use_is_refused_before_training(
    study, machine, section, row, message
):
    (study / "two.py").write_text(SMALL_NETWORK.replace("8, 1, 1", "8, 2, 1"))
    (study / "squashed.py").write_text(SMALL_NETWORK.replace("1, 1))", "1, 1), nn.Sigmoid())"))
    (study / "faulty.py").write_text(SMALL_NETWORK.replace("(first,", "(frist,"))
    add_row(study, section, f"mine: {{title: Mine, {row}}}")
    for command in ("plan", "run", "fingerprint"):
        with pytest.raises(UserError, match=f"(?s)row 'mine'.*{message}"):
            papers(study, command)
    assert not machine.trainings


def test_a_missing_source_stops_only_the_tables_that_need_it(rerun, machine):
    shutil.rmtree(rerun / "ph2")
    papers(rerun, "run", "res-cdd-table-3")
    with pytest.raises(UserError, match=r"papers/params.yaml, datasets.ph2: .*does not exist"):
        papers(rerun, "run", "res-cdd-table-7")
    write_files(rerun, {"ph2/empty": b""})
    papers(rerun, "run")
    assert not machine.trainings


def test_the_plan_lists_the_rows_and_times_them(study, capsys):
    edit(study, "experiments", "extras: {}", f"extras: {{small: {SMALL}}}")
    edit(
        study,
        "experiments",
        "tables: {}",
        "tables: {ham: {title: H, data: ham10000, rows: [small]}}",
    )
    papers(study, "plan", "--budget", "paper", "--no-measure")
    listing = capsys.readouterr().out
    assert re.search(r"res-cdd-net +res-cdd-net +isic2017 +2000 +192 . 256 +150 +37500", listing)
    assert "38 of 38 rows are still to train" in listing and "PH2 is unavailable" in listing
    papers(study, "plan", "ham", "--budget", "cpu")
    listing = capsys.readouterr().out
    assert re.search(r"small +networks/small.py +ham10000 +\d{4} .* [\d.]+ (s|min)", listing)
    assert "1 of 1 rows" in listing and not (study / "data").exists()
    assert "generated" not in listing
    papers(study, "plan", "ham", "--no-measure")
    assert "uses generated images" in capsys.readouterr().out


def test_the_docs_smp_and_timm_networks_can_be_rows(study):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/networks.md").read_text())[1:]
    assert [len([*filter(None, block.splitlines())]) for block in blocks] == [3, 3]
    for number, block in enumerate(blocks):
        (study / f"{number}.py").write_text(block)
        add_row(
            study, "networks", f"n{number}: {{title: N, group: ours, model: {{name: {number}.py}}}}"
        )
    papers(study, "plan", "--no-measure")  # which runs each, and counts its arithmetic


def test_the_paper_budget_is_table_2(study):
    edit(study, "params", "budget: smoke", "budget: paper")
    papers(study, "table", "res-cdd-table-2")
    rows = table(study, "res-cdd-table-2")
    assert len(rows) == 9 and "short of" not in rows[0]["Caption"]
    for row in rows:
        for column in ("Batch size", "Image size", "Learning rate", "Optimiser", "Epochs"):
            assert row[column] == row[f"{column} published"]
        assert (row["Pretrained"] == "No") == (row["Pretrained published"] == "No")


def test_the_papers_impossible_rows_are_computed():
    rows = impossible_rows(read_yaml(TEMPLATE / "published.yaml"))
    assert "Table 6, res-cdd-net: Dice 0.9289, against a bound of 0.9278" in rows
    assert "Table 7, res-cdd-net: Dice 0.9262, against a bound of 0.9233" in rows


def test_this_repositorys_pipeline_is_current_and_shares_its_trainings(study):
    """If not, run `lesionseg papers init`."""
    assert (study / PIPELINE).read_text() == (ROOT / PIPELINE).read_text()
    for name in ("experiments.yaml", "published.yaml"):
        assert (TEMPLATE / name).read_text() == (ROOT / FOLDER / name).read_text()
    with Repo.init(str(study), no_scm=True) as repo:
        graph = repo.index.graph

    def trainings(name):
        (stage,) = (stage for stage in graph if stage.name == name)
        return {s.name for s in networkx.descendants(graph, stage) if s.name.startswith("train")}

    assert [len(trainings(name)) for name in LAYOUTS] == [
        0,
        0,
        10,
        1,
        0,
        10,
        10,
        8,
        4,
        8,
        10,
        5,
        3,
        3,
    ]
    assert trainings("res-cdd-table-7") == trainings("res-cdd-table-3")
    assert len(trainings("report")) == 37


def test_an_earlier_releases_pipeline_says_how_to_renew_it(study):
    old = "stages: {fingerprint: {cmd: lesionseg papers fingerprint}}"
    (study / PIPELINE).write_text(old)
    edit(study, "params", "seeds: 1", "seeds: 3")
    with pytest.raises(UserError, match="Run `lesionseg papers init`"):
        papers(study, "fingerprint")
    papers(study, "init")
    papers(study, "fingerprint")
    assert (study / FOLDER / "dvc.kept-1.yaml").read_text() == old
    assert read_yaml(study / FOLDER / "params.yaml")["seeds"] == 3


OWN_ROWS = f"""
extras:
  small: {SMALL}
  slow: {{title: Slow, model: {{name: networks/small.py}}, train: {{bce_weight: 3}}}}
tables:
  mine: {{title: Mine, data: clinic, rows: [small, slow], reference: small}}
"""
ONE_RATE = """
variants:
  small: {title: S, group: msfa, data: isic2018, model: {name: rated.py, options: {rates: [1]}}}
"""


@pytest.fixture
def two_clinics(study):
    """Half of the photographs of one are in the other."""
    for key, first in (("clinic", 0), ("other", 10)):
        write_pairs(study / "data" / key, 20, first=first)
        edit(
            study,
            "params",
            "datasets:\n",
            f"datasets:\n  {key}: {{name: custom, source: data/{key}}}\n",
        )
    (study / FOLDER / "experiments.yaml").write_text(OWN_ROWS)
    edit(study, "params", "generated: true", "generated: false")
    edit(study, "params", "batch_size: 32", "batch_size: 4")
    return study


def splits_of(study, dataset):
    for step in ("download", "prepare"):
        papers(study, step, dataset)
    rows = read_csv(study / f"data/papers/prepared/{dataset}/64x64/manifest.csv")
    return {row["id"]: row["split"] for row in rows}


def test_a_datasets_splits_do_not_depend_on_which_ran_first(two_clinics, tmp_path_factory):
    twin = Path(shutil.copytree(two_clinics, tmp_path_factory.mktemp("twin") / "study"))
    one = {key: splits_of(two_clinics, key) for key in ("clinic", "other")}
    assert {key: splits_of(twin, key) for key in ("other", "clinic")} == one


def test_a_table_never_tests_on_what_the_studys_own_model_trained_on(two_clinics):
    own = {id: row["split"] for id, row in prepared(two_clinics, source="data/other").items()}
    file = two_clinics / "splits/seed-0.json"
    before, found = file.read_bytes(), splits_of(two_clinics, "clinic")
    assert all(found[id] == own[id] for id in map(str, range(10, 20)))
    assert file.read_bytes() == before


def test_the_plan_notices_that_data_has_changed_or_gone(two_clinics, capsys):
    def listing():
        capsys.readouterr()
        papers(two_clinics, "plan", "mine", "--no-measure")
        return capsys.readouterr().out

    papers(two_clinics, "run", "mine")
    assert "0 of 2 rows" in listing()
    write_pair(two_clinics / "data/clinic", 30, "images/3.jpg", "masks/3.png")
    assert re.search("(?s)2 of 2 rows.*clinic have changed", listing())
    shutil.rmtree(two_clinics / "data/clinic")
    with pytest.raises(UserError, match=r"datasets.clinic: .*does not exist"):
        listing()


def test_a_table_on_private_data_under_dvc_loses_nothing_and_leaks_nothing(tmp_path, monkeypatch):
    ran, study = [], tmp_path / "study"

    def in_this_process(executable, command, cwd, **_):
        ran.append(command.removeprefix("lesionseg papers "))
        papers(cwd, *ran[-1].split())

    monkeypatch.setattr("dvc.stage.run._run", in_this_process)
    lesionseg(tmp_path, "init", "study")
    assert not (study / FOLDER).exists()
    papers(study, "init")
    write_pairs(study / "data/photos", 20, "images/Surname{}.jpg", "masks/Surname{}.png")
    write_files(study, {"networks/small.py": SMALL_NETWORK.encode()})
    (study / FOLDER / "experiments.yaml").write_text(OWN_ROWS)
    edit(
        study, "params", "datasets:\n", "datasets:\n  clinic: {name: custom, source: data/photos}\n"
    )
    edit(study, "params", "generated: true", "generated: false")
    edit(study, "params", "batch_size: 32", "batch_size: 4")
    papers(study, "init")
    folders = [f"data/papers/{kind}/clinic" for kind in ("raw", "prepared")] + [
        f"outputs/papers/{folder}"
        for folder in (
            "fingerprints",
            "models/clinic/small",
            "scores/clinic/extra/small",
            "tables/mine",
        )
    ]
    mine = {f"{folder}/Surname.txt": b"Mine" for folder in folders}
    write_files(study, mine)
    shell(study, "git", "add", "--all")
    shell(study, "git", "commit", "--message", "Add a table")

    monkeypatch.chdir(study)
    with Repo(config={"remote": {"store": {"url": str(tmp_path / "remote")}}}) as repo:
        repo.experiments.run(targets=[f"{PIPELINE}:mine"], name="first")
        repo.experiments.apply("first", allow_missing=True)  # the study's own model is untrained
        ran.clear()
        repo.reproduce(f"{PIPELINE}:mine")
        assert ran == ["fingerprint"]
        repo.push([f"{PIPELINE}:mine"], with_deps=True, run_cache=True, remote="store")
    assert all((study / name).read_bytes() == b"Mine" for name in mine)
    assert not files_below(tmp_path / "remote")
    shell(study, "git", "add", "--all")
    shell(study, "git", "commit", "--message", "Run it")
    history = shell(study, "git", "log", "--all", "--patch", "--stat")
    assert "score-clinic-small" in history and not re.search(
        "Surname|Binary|" + str(study), history
    )

    client = MlflowClient(f"sqlite:///{study}/.lesionseg/mlflow.db")
    small, slow = table(study, "mine")
    assert float(slow["Difference"]) == pytest.approx(float(slow["JC"]) - float(small["JC"]))
    assert small["Caption"].startswith("Data: clinic. Recipe: paper, for 1 epoch at 64")
    assert "published" not in small["Caption"]
    for key, row in (("small", small), ("slow", slow)):
        run = client.get_run(row["MLflow run"])
        assert run.info.run_name.startswith(f"{key} on clinic: {row['Network']}")
        assert run.data.metrics["test.jaccard"] == pytest.approx(float(row["JC"]))
        assert not client.list_artifacts(run.info.run_id)
    assert (
        small["MLflow run"][:8] not in (study / "outputs/papers/tables/mine/table.tex").read_text()
    )

    first = study / "outputs/papers/models/clinic/small/seed-0/record.json"
    written = first.stat().st_mtime_ns
    edit(study, "params", "seeds: 1", "seeds: 2")
    papers(study, "run", "mine", "--only", "small")
    small, slow = table(study, "mine")
    assert first.stat().st_mtime_ns == written and len(small["MLflow run"].split()) == 2
    assert small["JC deviation over seeds"] and slow["JC"] == "not run"


def test_pods_make_tables_of_a_studys_own_row_from_their_artifacts_alone(study, tmp_path_factory):
    (study / FOLDER / "experiments.yaml").write_text(ONE_RATE)
    (study / "rated.py").write_text(SMALL_NETWORK.replace("(pretrained", "(pretrained, rates"))
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(study)
        pipeline = launch.build("paper-tables", Cluster.read(DEFAULTS, None), Path("params.yaml"))
    state = tmp_path_factory.mktemp("state")
    form = launch._defaults(pipeline) | {
        "state": str(state),
        "tables": "msfa-table-1, msfa-table-3",
    }

    def artifact():
        return SimpleNamespace(path=str(tmp_path_factory.mktemp("artifact") / "it"))

    ham = "{experiments: {tables: {ham: {title: H, data: ham10000, rows: [small]}}}}"
    with pytest.raises(UserError, match="prepares only"):
        pods.plan.python_func(**form | {"overrides": ham, "tables": "ham"})
    with pytest.raises(UserError, match="stays in its study"):
        pods.plan.python_func(**form | {"tables": "clinic"})
    job, data = pods.plan.python_func(**form), {name: artifact() for name in DATASETS}
    job_file, trained, scores, files, tables, page = (artifact() for _ in range(6))
    (training,) = pods.trainings.python_func(job, job_file)
    for name, images in data.items():
        pods.prepare.python_func(job, name, images)
    pods.train.python_func(job_file, training, 0, *map(data.get, TRAINED_ON), trained)
    pods.evaluate.python_func(job_file, training, 0, trained, *data.values(), scores)
    pods.report.python_func(job, [scores], *data.values(), files, tables, page)
    otsu, row = table(Path(files.path), "msfa-table-1")
    assert float(otsu["IoU"]) > 0.3 and row["Difference"] == "reference"
    (row,) = table(Path(files.path), "msfa-table-3")
    assert "0.00063 M" in Path(tables.path).read_text()
    assert int(row["Parameters"]) == 625 and float(row["Latency"]) > 0
    assert "Generated images" in Path(tables.path).read_text() and row["MLflow run"]
