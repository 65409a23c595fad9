PYTHON ?= python$(shell cat .python-version)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
DATA = $(or $(LESIONSEG_TEST_DATA),$(error Set LESIONSEG_TEST_DATA, as in docs/development.md))/data
INSTALLER ?= .venv/bin/python -m pip install
DOCKER ?= docker
COMMIT = $(shell git describe --always --abbrev=40 --dirty --exclude '*')
IMAGE ?= lesionseg-train:latest
SERVING_IMAGE ?= lesionseg-serve:latest
BUILD = $(DOCKER) build $(BUILD_FLAGS) --file docker/Dockerfile --build-arg COMMIT=$(COMMIT) $(if $(BASE),--build-arg BASE=$(BASE))

.PHONY: demo test lint report benchmarks benchmark-steps benchmark-commands benchmark-training images services kubeflow-demo study-files

# Commands start with .venv/bin because some versions of make ignore PATH when they look one up.
demo: .venv/installed
	.venv/bin/dvc repro
	@echo
	@echo "The demo ran on generated images, so its scores say nothing about skin. Look next at:"
	@echo "  outputs/evaluate/metrics.json   the scores"
	@echo "  outputs/evaluate/overlays/      typical and worst outlines"
	@echo "  outputs/export/                 the model bundle"
	@echo "  .venv/bin/lesionseg ui          the runs and the registry, in MLflow"
	@echo "For real data, see docs/training.md."

test: .venv/installed-dev
	.venv/bin/python -m compileall -q src
	OMP_NUM_THREADS=1 .venv/bin/pytest -q --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

report: .venv/installed
	.venv/bin/dvc repro pipelines/papers/dvc.yaml:report

benchmarks: benchmark-steps benchmark-commands benchmark-training

BENCHMARK = .venv/bin/python benchmarks

benchmark-steps: .venv/installed-dev
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
		$(BENCHMARK)/steps.py "$(DATA)" "$$work" && \
		$(BENCHMARK)/serving.py "$$work/dvc" "$(DATA)"
	$(BENCHMARK)/prepare.py "$(DATA)"

benchmark-commands: .venv/installed-dev
	$(BENCHMARK)/predict.py starter "$(DATA)"
	for name in review assess score outlines; do $(BENCHMARK)/$$name.py "$(DATA)" || exit; done
	for name in groups study ui cluster papers memory; do $(BENCHMARK)/$$name.py || exit; done

benchmark-training: .venv/installed-dev
	$(BENCHMARK)/fine_tuning.py "$(DATA)/ham10000-part" 10 30 100
	$(BENCHMARK)/time_to_accuracy.py "$(DATA)"
	$(BENCHMARK)/training_step.py

images:
	$(BUILD) --target train --tag $(IMAGE) .
	$(BUILD) --target serve --tag $(SERVING_IMAGE) .

kubeflow-demo: .venv/installed-kubeflow images
	.venv/bin/python -m pipelines run one-model --image $(IMAGE) state=.lesionseg/kubeflow promote=true $(FORM)

services: docker/.env
	$(DOCKER) compose --file docker/compose.yaml up --build --detach

docker/.env:
	umask 077; for name in POSTGRES_PASSWORD AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY; do \
		echo $$name=$$($(PYTHON) -c 'import secrets; print(secrets.token_hex(16))'); done > $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALLER) --quiet --constraint constraints.txt --editable .
	touch $@

# An extra of pyproject.toml. The demo needs none, and one of the test tools needs a C compiler.
.venv/installed-%: .venv/installed
	$(INSTALLER) --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@

# This checkout is a study too, so it holds copies of a study's files.
study-files: .venv/installed
	.venv/bin/python -c "from lesionseg.commands.study_files import *; \
		[Path(name).write_text(text) for name, text in study_files().items() if '.git' not in name]"
