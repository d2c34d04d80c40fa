PYTHON ?= python3
BIN := .venv/bin
# Without stored bytecode, each process of the tests would compile torch and transformers again.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test

demo: .venv/installed
	$(BIN)/whyword explain "The plot is thin, but the acting is superb."

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal

$(BIN)/python:
	$(PYTHON) -m venv .venv

# torch goes first, so that no other package picks a build of it.
.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) torch
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable ".[dev]"
	touch $@
