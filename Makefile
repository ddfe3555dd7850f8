PYTHON ?= python3
BIN := .venv/bin
PIP ?= $(BIN)/python -m pip

.PHONY: run test lint benchmark validate reference trl

run: .venv/installed
	$(BIN)/streamlit run app.py

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal -m 'not full_size'

benchmark: .venv-benchmark/installed
	.venv-benchmark/bin/python -m tests.benchmarks $(PARTS)

# The statistics, on simulated players and published figures. PARTS chooses tables, and no tests.
validate: .venv/installed-dev
	$(if $(PARTS),,$(BIN)/python -m bandit_core validate && $(BIN)/pytest -q -n 2 -m validation)
	$(BIN)/python -m tests.benchmarks $(or $(PARTS),statistics)

# The real TRL takes a few steps on a data set and the reward.
trl: .venv-training/installed
	.venv-training/bin/python -m bandit_core dataset --rows 8 --out .venv-training/rows.jsonl
	.venv-training/bin/python examples/trl_steps.py .venv-training/rows.jsonl

reference: .venv/installed-dev
	$(BIN)/python -m tests.reference

lint: .venv/installed-dev
	$(BIN)/ruff check . .ci
	$(BIN)/ruff format --check . .ci
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "LLM Bandit needs Python 3.11 or newer. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/python
	$(PIP) install -r requirements.txt -e .
	touch $@

.venv/installed-dev: requirements.txt pyproject.toml requirements-dev.txt | $(BIN)/python
	$(PIP) install -r requirements-dev.txt -e '.[gym,inspect,mcp,ors]'
	touch $@

# The peers get an environment of their own, so that the product cannot come to lean on them.
.venv-benchmark/installed: requirements.txt tests/benchmarks/requirements.txt | $(BIN)/python
	$(BIN)/python -m venv .venv-benchmark
	.venv-benchmark/bin/python -m pip install -r tests/benchmarks/requirements.txt
	.venv-benchmark/bin/python -m pip install --no-deps SMPyBandits
	touch $@

.venv-training/installed: requirements.txt examples/requirements.txt | $(BIN)/python
	$(BIN)/python -m venv .venv-training
	.venv-training/bin/python -m pip install -r examples/requirements.txt -e .
	touch $@
