PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest lint bench

demo: .venv/core
	$(BIN)/penchant demo

test: .venv/dev
	$(BIN)/pytest

# The tests again, in a new environment with every dependency at its lower bound.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	grep -oE '[][a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > .venv-lowest/pins.txt
	.venv-lowest/bin/python -m pip install --quiet --requirement .venv-lowest/pins.txt --editable ".[dev]"
	.venv-lowest/bin/pytest

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# ROWS picks rows by the start of their names, as in: make bench ROWS="sgd top10"
bench: .venv/dev
	$(BIN)/python -m benchmarks $(ROWS)

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/core
