PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: demo test lint report benchmarks

# Commands start with .venv/bin because some versions of make ignore PATH when they look one up.
demo: .venv/installed
	.venv/bin/dvc repro
	@echo
	@echo "The demo ran on generated images, so its scores say nothing about skin. Look next at:"
	@echo "  outputs/evaluate/metrics.json   the scores"
	@echo "  outputs/evaluate/overlays/      typical and worst outlines"
	@echo "  outputs/export/                 the model bundle"
	@echo "  MLFLOW_DISABLE_TELEMETRY=true .venv/bin/mlflow ui --backend-store-uri sqlite:///.lesionseg/mlflow.db"
	@echo "For real data, see 'Train on real images' in README.md."

test: .venv/installed
	OMP_NUM_THREADS=1 .venv/bin/pytest -q --numprocesses 2 --dist loadfile

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

report: .venv/installed
	.venv/bin/dvc repro pipelines/papers/dvc.yaml:report

benchmarks: .venv/installed
	.venv/bin/python benchmarks/training_step.py
	.venv/bin/python benchmarks/prepare.py $(LESIONSEG_TEST_DATA)/data
	.venv/bin/python benchmarks/paper_cost.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
