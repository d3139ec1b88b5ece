PYTHON ?= python3
UV ?= .tools/uv
BIN := .venv/bin
HOSTS := tests/hosts/programs

.PHONY: demo test hosts lint install

demo: install
	$(BIN)/tipstaff demo --keep .demo

test: lint hosts
	$(BIN)/pytest -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

install: $(filter .tools/%,$(UV))
	$(UV) sync --quiet --compile-bytecode --locked --all-extras --python $(PYTHON)

# Without npm, the tests that run Claude Code and Codex are skipped.
hosts: $(if $(shell command -v npm),$(HOSTS)/node_modules/.package-lock.json)

$(HOSTS)/node_modules/.package-lock.json: $(HOSTS)/package.json
	cd $(HOSTS) && npm install --include=dev --no-package-lock --no-audit --no-fund
	touch $@

.tools/uv:
	$(PYTHON) scripts/get_uv.py $@
