PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install demo lint test test-long test-browser test-cluster benchmark docs

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	$(BIN)/python -m compileall -q segmentation_pipeline
	$(BIN)/python -m segmentation_pipeline.pipeline.warming
	touch $@

.venv/installed-%: .venv/installed
	$(PIP) --editable '.[$*]'
	touch $@

demo: install
	$(BIN)/segmentation generate data/demo/raw --rows 5000 --snapshots 3 --appear 3
	$(BIN)/segmentation run data/demo/raw --out data/demo/output --config /dev/null

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

test-long: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto -m long

# Needs Chromium on the PATH.
test-browser: .venv/installed-dev
	$(BIN)/pytest -m browser

# Needs redis-server, PostgreSQL and SeaweedFS's weed: see docs/cluster.md.
test-cluster: .venv/installed-dev .venv/installed-cluster
	$(BIN)/pytest -m cluster

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks $(ONLY)

docs: install
	$(BIN)/python -m segmentation_pipeline.storage.dictionary > docs/tables.md
