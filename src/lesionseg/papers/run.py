"""Making tables without DVC, with several experiments at a time."""

import gc
import multiprocessing
import os
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

from lesionseg.errors import UserError
from lesionseg.papers import stages
from lesionseg.papers.fingerprint import fingerprint
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Plan
from lesionseg.papers.sizing import steps_of
from lesionseg.papers.stages import Stage
from lesionseg.study import Study
from lesionseg.system.files import exclusive, hash_file, hash_json, read_json, write_json
from lesionseg.system.process import core_count
from lesionseg.system.terminal import say


def run(
    plan: Plan,
    folders: Folders,
    tables: Sequence[str],
    jobs: int,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
) -> None:
    """With no `tables`, all of them and the report. A failed row stops only what needs it."""
    names = tables or list(plan.tables)
    keys = {plan.find(key).key for key in only or [row.key for row in plan.experiments]}
    keys -= {plan.find(key).key for key in skip}
    scoring, timing = stages.for_scores(plan, names, keys), stages.for_costs(plan, names, keys)
    writing = [stages.table(plan, name) for name in names] + ([] if tables else [stages.report()])
    work = _Work(plan, folders, len(scoring) + len(timing) + len(writing))
    with exclusive(work.state):
        fingerprint(plan, folders, names)
        if jobs > 1:
            work.together(_longest_first(plan, scoring), jobs)
        # One at a time, so that nothing else of ours runs while a latency is measured.
        for stage in timing if jobs > 1 else scoring + timing:
            if work.is_due(stage):
                work.alone(stage)
        for stage in writing:  # they are quick, and mark the rows that are missing
            work.alone(stage)
    if work.problems:
        raise UserError(
            "\n  - ".join(["These failed, and the same command retries them:", *work.problems])
        )


def _longest_first(plan: Plan, todo: list[Stage]) -> list[Stage]:
    """So that no long training starts when the other workers have run out of work."""
    steps = {
        step(row): steps_of(plan, row)
        for row in plan.experiments
        for step in (stages.train, stages.score)
    }
    return sorted(todo, key=lambda stage: -steps.get(stage, sys.maxsize))


@dataclass
class _Work:
    plan: Plan
    folders: Folders
    total: int
    count: int = 0
    failed: set[Path] = field(default_factory=set)  # the outputs that could not be made
    problems: list[str] = field(default_factory=list)

    @property
    def state(self) -> Path:
        return self.plan.study.state / "papers"

    def is_due(self, stage: Stage) -> bool:
        stamp = self.state / f"{stage.name}.json"
        if self.failed & set(stage.deps):
            self.failed.add(stage.out)
        elif not stamp.exists() or read_json(stamp) != self._signature(stage):
            return True
        self.count += 1
        return False

    def alone(self, stage: Stage) -> None:
        started = time.monotonic()
        self._finish(stage, started, _attempt(self.plan, self.folders, stage))

    def together(self, waiting: list[Stage], jobs: int) -> None:
        """Workers last, so each imports and starts the GPU once. One that fails is replaced."""
        plan = Plan(self.plan.files, Study(self.plan.study.root), self.plan.tracking)  # to pickle
        running: dict[Future[str | None], tuple[Stage, ProcessPoolExecutor, float]] = {}
        idle = [_new_worker(jobs) for _ in range(jobs)]
        self.state.mkdir(parents=True, exist_ok=True)
        try:
            while waiting or running:
                unmade = {stage.out for stage in waiting} | {s.out for s, *_ in running.values()}
                ready = next((stage for stage in waiting if not unmade & set(stage.deps)), None)
                if ready and idle:
                    waiting.remove(ready)
                    if self.is_due(ready):
                        worker, log = idle.pop(), self.state / f"{ready.name}.log"
                        future = worker.submit(_attempt_quietly, plan, self.folders, ready, log)
                        running[future] = ready, worker, time.monotonic()
                    continue
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    stage, worker, started = running.pop(future)
                    error = _KILLED if future.exception() else future.result()
                    if error:  # a GPU's error outlasts the stage that caused it
                        error += f" See {self.state / stage.name}.log."
                        worker.shutdown()
                        worker = _new_worker(jobs)
                    idle.append(worker)
                    self._finish(stage, started, error)
        finally:
            for worker in (*idle, *(worker for _, worker, _ in running.values())):
                worker.shutdown()

    def _finish(self, stage: Stage, started: float, error: str | None) -> None:
        self.count += 1
        name, outcome = " ".join(stage.command), f"{time.monotonic() - started:.0f} s"
        if error:
            self.failed.add(stage.out)
            self.problems.append(f"{name}: {error}")
            outcome = f"failed. {error}"
        else:
            write_json(self.state / f"{stage.name}.json", self._signature(stage))
        say(f"[{self.count}/{self.total}] {name}: {outcome}")

    def _signature(self, stage: Stage) -> str:
        """Weights and pixels count by their size, since a record beside them has their hash."""
        tops = [self.folders.out / path for path in (*stage.deps, stage.out)]
        files = [file for top in tops for file in (top, *sorted(top.rglob("[!.]*")))]
        return hash_json(
            [
                (file.name, hash_file(file) if file.suffix in _RECORDS else file.stat().st_size)
                for file in files
                if file.is_file()
            ]
        )


_RECORDS = (".json", ".csv")
_KILLED = "its process died, perhaps for want of memory. Try fewer --jobs."


def _attempt(plan: Plan, folders: Folders, stage: Stage) -> str | None:
    """The error's message, if there is one."""
    try:
        stages.execute(plan, folders, *stage.command)
    except (UserError, OSError) as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()  # it may be in the user's own network
        return f"{type(error).__name__}: {error}"
    return None


def _attempt_quietly(plan: Plan, folders: Folders, stage: Stage, log: Path) -> str | None:
    with log.open("w", 1, "utf-8") as file, redirect_stdout(file), redirect_stderr(file):
        error = _attempt(plan, folders, stage)
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()  # the other workers share that memory
    return error


def _new_worker(jobs: int) -> ProcessPoolExecutor:
    """A pool of one, because the death of one process breaks the whole of a pool."""
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
    return ProcessPoolExecutor(
        1, context, _start_worker, (jobs, multiprocessing.get_start_method())
    )


def _start_worker(jobs: int, start_method: str) -> None:
    os.environ["LESIONSEG_JOBS"] = str(jobs)  # the hardware's description then says so
    os.environ["OMP_NUM_THREADS"] = str(max(1, core_count() // jobs))
    multiprocessing.set_start_method(start_method, force=True)  # for the data loaders

    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
