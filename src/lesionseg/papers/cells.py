"""The cells and caption sentences that the tables are made of."""

from collections.abc import Callable, Collection, Iterable
from statistics import fmean, stdev

from lesionseg.data.datasets.custom import CUSTOM
from lesionseg.evaluation.statistics import Difference, summarise
from lesionseg.papers.layouts import OPTIONS_OF_LABEL
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.papers.results import Profile, Result
from lesionseg.reporting.tables import RUN_COLUMN, Cell

Row = dict[str, Cell]
FIVE_METRICS = {
    "AC": "accuracy",
    "SE": "sensitivity",
    "SP": "specificity",
    "DC": "dice",
    "JC": "jaccard",
}
ABBREVIATIONS = " AC is accuracy, SE sensitivity, SP specificity, DC Dice and JC Jaccard."
TWO_METRICS = {"Dice": "dice", "IoU": "jaccard"}
COSTS = ("Multiply-accumulates", "Parameters", "Training time", "Latency", "Latency, fused")
NOT_RUN, UNAVAILABLE, ELSEWHERE = "not run", "unavailable", "another machine"
GENERATED = "Generated images prove the pipeline, never accuracy."


def absence(plan: Plan, dataset: str) -> str:
    return NOT_RUN if plan.data(dataset) else UNAVAILABLE


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    return f"{seconds / 3600:.2f} h" if seconds >= 3600 else f"{seconds / 60:.1f} min"


def size_text(size: tuple[int, int]) -> str:
    return f"{size[0]} \N{MULTIPLICATION SIGN} {size[1]}"


def number(value: float, text: str, detail: str = "") -> Cell:
    return Cell(text, detail, values={"": value})


def estimate(mean: float, low: float, high: float, sign: str = "") -> Cell:
    bounds = f"{low:{sign}.3f} to {high:{sign}.3f}"
    return Cell(f"{mean:{sign}.4f}", bounds, values={"": mean, "low": low, "high": high})


def mark_best(rows: Collection[Row], columns: Iterable[str], best: Callable[..., Cell]) -> None:
    """Among our measurements. Those that read the same are marked alike."""
    for column in columns:
        measured = [row[column] for row in rows if column in row and row[column].values]
        if len(measured) > 1:
            winner = best(measured, key=lambda cell: cell.values[""])
            for cell in measured:
                cell.is_best = cell.text == winner.text


def label_cells(experiment: Experiment, label: str) -> Row:
    """What tells a table's rows apart."""
    train, options = experiment.params.train, experiment.params.model.options
    row = {"Network": Cell(experiment.title)}
    if label == "loss":
        terms = {"BCE": train.bce_weight, "Dice": train.dice_weight, "Lovász": train.lovasz_weight}
        parts = (name if w == 1 else f"{w:g} {name}" for name, w in terms.items() if w)
        return row | {"Loss": Cell(" + ".join(parts))}
    if label == "rates":
        return row | {"Rates": Cell(", ".join(map(str, options["rates"])))}
    modules = OPTIONS_OF_LABEL.get(label, ())
    return row | {name.upper(): Cell("yes" if options[name] else "no") for name in modules}


def further_columns(metrics: dict[str, str]) -> dict[str, str]:
    """The heading of each further split's Jaccard, which is the last of `metrics`."""
    jaccard = list(metrics)[-1]
    return {"test_without_leaks": f"{jaccard} without leaks", "val": f"Validation {jaccard}"}


def score_cells(result: Result, metrics: dict[str, str]) -> Row:
    summary = summarise(list(result.images["test"].values()))
    row = {
        column: estimate(summary[name], **summary["ci95"][name]) for column, name in metrics.items()
    }
    for split, column in further_columns(metrics).items():
        if result.metrics[0].get(split, {}).get("images"):
            mean = fmean(seed[split]["jaccard"] for seed in result.metrics)
            row[column] = number(
                mean, f"{mean:.4f}", f"{result.metrics[0][split]['images']} images"
            )
    if len(result.metrics) > 1:
        spread = stdev(seed["test"]["jaccard"] for seed in result.metrics)
        row[f"{list(metrics)[-1]} deviation over seeds"] = number(spread, f"{spread:.4f}")
    return row


def difference_cells(difference: Difference, corrected_p: float) -> Row:
    verdict = "more than noise" if corrected_p < 0.05 else "within noise"
    return {
        "Difference": estimate(difference.mean, difference.low, difference.high, sign="+"),
        "p": number(
            corrected_p, f"{corrected_p:.3f}" if corrected_p >= 0.001 else "<0.001", verdict
        ),
    }


def run_cell(result: Result | None) -> Row:
    ids = result.scored.run_ids if result else []
    text = " ".join(run_id[:8] for run_id in ids)
    return {RUN_COLUMN: Cell(text, values={"": " ".join(ids)})} if ids else {}


def cost_cells(
    profile: Profile | None, timed_on: str, result: Result | None, trained_on: str
) -> Row:
    row = {column: Cell(NOT_RUN) for column in COSTS}
    if profile:
        macs, count, size = profile.macs, profile.parameters, size_text(profile.size)
        row["Multiply-accumulates"] = number(macs, _scaled(macs / 1e9, "G"), f"at {size}")
        row["Parameters"] = number(count, _scaled(count / 1e6, "M"))
        for column, seconds in zip(
            COSTS[3:], (profile.latency, profile.fused_latency), strict=True
        ):
            cell = number(seconds, f"{1000 * seconds:.1f} ms")
            row[column] = cell if profile.hardware == timed_on else Cell(ELSEWHERE)
    if result:
        seconds = fmean(run.seconds for run in result.scored.trainings)
        is_comparable = {run.hardware for run in result.scored.trainings} == {trained_on}
        row["Training time"] = (
            number(seconds, duration(seconds)) if is_comparable else Cell(ELSEWHERE)
        )
    return row | run_cell(result)


def _scaled(value: float, unit: str) -> str:
    """Two decimals, as in the papers, unless that would round a small network to nothing."""
    return f"{value:{'.2f' if value >= 0.1 else '.2g'}} {unit}"


def setting_cells(experiment: Experiment) -> Row:
    train, model = experiment.params.train, experiment.params.model
    pretrained = "Yes" if train.pretrained and model.network.weights else "No"
    return {
        "Batch size": Cell(str(train.batch_size)),
        "Image size": Cell(size_text(train.size)),
        "Learning rate": Cell(f"{train.learning_rate:g}"),
        "Optimiser": Cell("AdamW" if train.weight_decay else "Adam"),
        "Pretrained": Cell("Up to its file" if model.is_file and train.pretrained else pretrained),
        "Epochs": Cell(str(train.epochs)),
    }


def data_sentence(
    plan: Plan, experiments: list[Experiment], result: Result | None, is_own: bool = False
) -> str:
    """The data that these rows were scored on, of which `result` is one's, and the budget.

    A table that `is_own` repeats no paper's, so it says how it was trained, not what it lacks.
    """
    budget = (_training_sentence if is_own else budget_sentence)(plan, experiments)
    dataset = experiments[0].dataset
    if not plan.data(dataset):
        return f"{plan.how_to_get(dataset)} {budget}"
    if not result or plan.budget.generated:
        return budget
    return f"Data: {result.data.replace(CUSTOM.title, dataset, 1)}. {budget}"


def _training_sentence(plan: Plan, experiments: list[Experiment]) -> str:
    titles: dict[str, list[str]] = {}
    for row in experiments:
        titles.setdefault(_recipe_text(row), []).append(row.title)
    if len(titles) == 1:
        sentence = f"Recipe: {next(iter(titles))}."
    else:
        sentence = " ".join(f"Recipe of {', '.join(of)}: {text}." for text, of in titles.items())
    seeds = plan.settings.seeds
    sentence += f" Each row has {seeds} seed{'s' * (seeds > 1)}.{_weights_sentence(experiments)}"
    return f"{sentence} {GENERATED}" if plan.budget.generated else sentence


def _recipe_text(row: Experiment) -> str:
    train, is_tuned = row.params.train, row.params.evaluate.threshold == "auto"
    return (
        f"{train.recipe}, for {train.epochs} epoch{'s' * (train.epochs > 1)} at "
        f"{size_text(train.size)}{', with a threshold chosen on validation images' * is_tuned}"
    )


def budget_sentence(plan: Plan, experiments: list[Experiment]) -> str:
    """Says so wherever the run falls short of the published recipe on the official files."""
    changes: dict[str, dict[str, None]] = {}
    for experiment in (e for e in experiments if not _has_own_recipe(e)):
        used, published = experiment.params.train, experiment.unreduced.train
        for key, value in used:
            if value != getattr(published, key) and key not in ("pretrained", "rate_factors"):
                text = size_text(value) if key == "size" else str(value).lower()
                changes.setdefault(key.replace("_", " "), {})[text] = None
    seeds = plan.settings.seeds
    sentence = f"Budget: {plan.settings.budget}, {seeds} seed{'s' * (seeds > 1)}."
    if changes:
        listed = "; ".join(f"{key} {' or '.join(values)}" for key, values in changes.items())
        sentence += (
            f" This is short of the published recipe ({listed}), so it does not reproduce the "
            "paper's figures."
        )
    sentence += _weights_sentence(experiments)
    for row in {e.title: e for e in experiments if _has_own_recipe(e)}.values():
        sentence += (
            f" {row.title}{' is not in the paper, and' * (row.group == 'ours')} has its own "
            f"recipe: {_recipe_text(row)}."
        )
    return f"{sentence} {GENERATED}" if plan.budget.generated else sentence


def _has_own_recipe(row: Experiment) -> bool:
    return row.group == "ours" or row.params.train.recipe not in ("paper", "msfa-paper")


def _weights_sentence(experiments: list[Experiment]) -> str:
    """Where the budget changes what an encoder starts from."""
    random: dict[str, None] = {}
    other: dict[str, None] = {}
    for row in experiments:
        network, used = row.params.model.network, row.params.train.pretrained
        if row.params.model.is_file:  # only its file knows whether it has any
            continue
        if network.weights and row.unreduced.train.pretrained and not used:
            random[row.title] = None
        elif used is True and row.unreduced.train.pretrained == "paper" and network.paper_weights:
            weights = f"{network.weights}, not {network.paper_weights}"
            other[f" The encoder of {row.params.model.name} starts from {weights}."] = None
    names = f" Without their pretrained weights: {', '.join(random)}." if random else ""
    return "".join(other) + names
