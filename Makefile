PYTHON ?= python3
PYTHON310 ?= python3.10
BIN := .venv/bin
INSTALLED := .venv/.installed
REPRODUCE := $(BIN)/faith reproduce $(if $(filter-out 0,$(QUICK)),--quick)

# onnxruntime, which the tests and benchmarks load, reports usage unless told not to.
export ORT_DISABLE_TELEMETRY := 1

.PHONY: help install install-stock test demo reproduce reproduce-table3 reproduce-baselines reproduce-seeds \
	report figures dashboard bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z].*## / {printf "%-22s %s\n", $$1, $$2}' Makefile

install: $(INSTALLED) ## Create .venv from pinned versions

$(INSTALLED): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[dev]'
	@touch $@

install-stock: ## Create .venv-stock with the real Safety-Gymnasium, which needs Python 3.10
	$(PYTHON310) -m venv .venv-stock
	.venv-stock/bin/pip install --quiet safety-gymnasium==1.0.0 numpy==1.23.5

test: install ## Linter, type checker, import rules and tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest --quiet --numprocesses 2 --dist worksteal

demo: install ## One short FAITH run, ending in a plot
	rm -rf data/demo
	$(BIN)/faith train di/faith --out data/demo iterations=800
	$(BIN)/faith evaluate data/demo --plot data/demo/paths.png

reproduce-table3: install ## Train, select, evaluate and print Table III (QUICK=1: a small budget)
	$(REPRODUCE) table3

reproduce-baselines: install ## The same for the baselines, Fig. 3 and Fig. 4
	$(REPRODUCE) baselines

reproduce-seeds: install ## The same for FAITH's ten further seeds
	$(REPRODUCE) seeds

reproduce: install ## The same for every experiment
	$(REPRODUCE)

report: install ## Render tables and figures from the record
	$(BIN)/faith report

figures: install ## Render the figures alone
	$(BIN)/faith report --figures

dashboard: install ## Browse this checkout's W&B runs in the terminal
	WANDB_ERROR_REPORTING=false $(BIN)/wandb leet data/wandb

bench: install ## Run the benchmarks; keep the machine otherwise idle
	$(BIN)/python benchmarks/faith_iteration.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/car_vs_stock.py
	$(BIN)/python benchmarks/ppo_vs_peers.py
