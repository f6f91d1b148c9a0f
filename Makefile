# `make demo` and `make test` need only Python 3.11 or later. docs/benchmarks.md explains the rest.
PYTHON ?= python3
VENV ?= .venv
RUNS ?= runs
BIN := $(VENV)/bin

.PHONY: demo test pins lint fuzz

demo: $(VENV)/installed
	$(BIN)/distbli run out=$(RUNS)/demo
	$(BIN)/distbli report $(RUNS)/demo

test: $(VENV)/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile --no-loadscope-reorder $(PYTEST_FLAGS)

# After raising a step's version. Results that rest on no raised version are never pinned again.
pins: $(VENV)/installed-dev
	DISTBLI_REPIN=1 $(BIN)/python -m pytest -q tests/released/test_pinned_results.py

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fuzz: $(VENV)/installed-dev
	$(BIN)/python jobs/tools/fuzz_formats.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ $(VENV)/installed

include jobs/benchmarks/benchmarks.mk
include jobs/rehearsals/rehearsals.mk
