"""The cells and caption sentences that the tables are made of."""

from statistics import fmean, stdev

from lesionseg.evaluation.statistics import Difference, summarise
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.papers.results import Profile, Result
from lesionseg.reporting.tables import Cell

Row = dict[str, Cell]
FIVE_METRICS = {
    "AC": "accuracy",
    "SE": "sensitivity",
    "SP": "specificity",
    "DC": "dice",
    "JC": "jaccard",
}
TWO_METRICS = {"Dice": "dice", "IoU": "jaccard"}


def size_text(size: tuple[int, int]) -> str:
    return f"{size[0]} \N{MULTIPLICATION SIGN} {size[1]}"


def number(value: float, text: str, detail: str = "") -> Cell:
    return Cell(text, detail, values={"": value})


def estimate(mean: float, low: float, high: float, sign: str = "") -> Cell:
    bounds = f"{low:{sign}.3f} to {high:{sign}.3f}"
    return Cell(f"{mean:{sign}.4f}", bounds, values={"": mean, "low": low, "high": high})


def score_cells(result: Result, metrics: dict[str, str]) -> Row:
    summary = summarise(list(result.images["test"].values()))
    row = {
        column: estimate(summary[name], **summary["ci95"][name]) for column, name in metrics.items()
    }
    jaccard = list(metrics)[-1]
    for split, column in (
        ("test_without_leaks", f"{jaccard} without leaks"),
        ("val", f"Validation {jaccard}"),
    ):
        if result.metrics[0].get(split, {}).get("images"):
            mean = fmean(seed[split]["jaccard"] for seed in result.metrics)
            row[column] = number(
                mean, f"{mean:.4f}", f"{result.metrics[0][split]['images']} images"
            )
    if len(result.metrics) > 1:
        spread = stdev(seed["test"]["jaccard"] for seed in result.metrics)
        row[f"{jaccard} deviation over seeds"] = number(spread, f"{spread:.4f}")
    return row


def difference_cells(difference: Difference, corrected_p: float) -> Row:
    verdict = "more than noise" if corrected_p < 0.05 else "within noise"
    return {
        "Difference": estimate(difference.mean, difference.low, difference.high, sign="+"),
        "p": number(
            corrected_p, f"{corrected_p:.3f}" if corrected_p >= 0.001 else "<0.001", verdict
        ),
    }


def run_cell(result: Result) -> Cell:
    ids = result.scored.run_ids
    return Cell(" ".join(run_id[:8] for run_id in ids), values={"": " ".join(ids)})


def cost_cells(profile: Profile, result: Result) -> Row:
    seconds = fmean(run.seconds for run in result.scored.trainings)
    duration = f"{seconds / 3600:.2f} h" if seconds >= 3600 else f"{seconds / 60:.1f} min"
    return {
        "Multiply-accumulates": number(
            profile.macs, f"{profile.macs / 1e9:.2f} G", f"at {size_text(profile.size)}"
        ),
        "Parameters": number(profile.parameters, f"{profile.parameters / 1e6:.2f} M"),
        "Training time": number(seconds, duration),
        "Latency": number(profile.latency, f"{1000 * profile.latency:.1f} ms"),
        "Latency, fused": number(profile.fused_latency, f"{1000 * profile.fused_latency:.1f} ms"),
    }


def setting_cells(experiment: Experiment) -> Row:
    train, network = experiment.params.train, experiment.params.model.network
    return {
        "Batch size": Cell(str(train.batch_size)),
        "Image size": Cell(size_text(train.size)),
        "Learning rate": Cell(f"{train.learning_rate:g}"),
        "Optimiser": Cell("AdamW" if train.weight_decay else "Adam"),
        "Pretrained": Cell("Yes" if train.pretrained and network.weights else "No"),
        "Epochs": Cell(str(train.epochs)),
    }


def budget_sentence(plan: Plan, experiments: list[Experiment], data: str | None = None) -> str:
    """Says so wherever the run falls short of the published recipe on the official files."""
    changes: dict[str, dict[str, None]] = {}
    for experiment in (e for e in experiments if e.group != "ours"):
        used, published = experiment.params.train, experiment.unreduced.train
        for key, value in used:
            if value != getattr(published, key):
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
    for ours in {e.title: e for e in experiments if e.group == "ours"}.values():
        train = ours.params.train
        sentence += (
            f" {ours.title} is not in the paper, and has its own recipe: {train.recipe}, at "
            f"{size_text(train.size)}."
        )
    if plan.budget.generated:
        return f"{sentence} Generated images prove the pipeline, never accuracy."
    return f"Data: {data}. {sentence}" if data else sentence
