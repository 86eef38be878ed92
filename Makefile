PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet

.PHONY: run test lint

run: .venv/app-installed
	$(BIN)/streamlit run app.py

# Two processes of one thread each finish sooner than one process of two. Each takes a run of
# neighbouring tests, which share their fixtures, and the first to finish helps the other. At the
# lowest priority, they cannot starve the app's worker, which lowers its own.
test: .venv/tools-installed
	OMP_NUM_THREADS=1 nice -n 19 $(BIN)/pytest -n 2 --dist worksteal $(PYTEST_ARGS)

lint: .venv/tools-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# An interrupted venv can have its python and nothing else, so it is made afresh.
.venv/made:
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/app-installed: requirements.txt pyproject.toml .venv/made
	$(INSTALL) -r requirements.txt
	$(INSTALL) --no-deps --editable .
	touch $@

.venv/tools-installed: requirements-dev.txt .venv/app-installed
	$(INSTALL) -r requirements-dev.txt
	touch $@
