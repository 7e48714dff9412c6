CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
ENV := .venv/.complete

.PHONY: env demo test test-slurm lint format

env: $(ENV)

$(ENV): pyproject.toml environment.yaml
ifeq ($(CONDA),)
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
else
	test -x .venv/bin/python || $(CONDA) env create --yes --quiet --prefix "$(CURDIR)/.venv" --file environment.yaml
endif
	"$(BIN)/python" -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(ENV)
	"$(BIN)/stormwall" demo

test: $(ENV)
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses auto --maxprocesses 4 --dist loadfile

test-slurm: $(ENV)
	"$(BIN)/pytest" -m slurm tests/slurm

lint: $(ENV)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	PATH="$(BIN):$$PATH" snakefmt --check Snakefile rules
	"$(BIN)/snakemake" --lint

format: $(ENV)
	"$(BIN)/ruff" check --fix .
	"$(BIN)/ruff" format .
	PATH="$(BIN):$$PATH" snakefmt Snakefile rules
