PYTHON ?= python3
CAPTURE ?= captures/json_server.har
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: install serve test test-interop bench fidelity

install: .venv/installed

# make serve CAPTURE=my.har OPTIONS='--port 8000'
serve: .venv/installed
	$(BIN)/statecast serve $(CAPTURE) --http $(OPTIONS)

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --ignore tests/interop

# Against other people's programs, which the tests install under build/.
test-interop: .venv/installed-dev
	$(BIN)/pytest tests/interop

# make bench OPTIONS='--row stdio --row app more.har'
bench: .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python -m bench $(OPTIONS)

# Writes the figures of docs/fidelity.md. OPTIONS='-v gitea' explains one score, and OPTIONS=--floors sets the tests' floors.
fidelity: .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python -m fidelity $(OPTIONS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "statecast needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@$(BIN)/python -m compileall -q src
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch .venv/installed $@
