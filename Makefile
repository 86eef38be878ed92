PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/app-installed
	$(BIN)/streamlit run app.py

# Two processes of one thread each finish sooner than one process of two. At the lowest
# priority, they cannot starve the app's worker, which lowers its own.
test: .venv/tools-installed
	OMP_NUM_THREADS=1 nice -n 19 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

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
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/tools-installed: requirements-dev.txt .venv/app-installed
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
