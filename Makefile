PYTHON ?= python3
UV ?= .tools/uv
BIN := .venv/bin

.PHONY: demo test lint install

demo: install
	$(BIN)/tipstaff demo --keep .demo

test: lint
	$(BIN)/pytest -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

install: $(filter .tools/%,$(UV))
	$(UV) sync --quiet --compile-bytecode --locked --all-extras --python $(PYTHON)

.tools/uv:
	$(PYTHON) scripts/get_uv.py $@
