# Each target builds what it needs, from plain Python 3.11.
PYTHON ?= python3
BIN := .venv/bin
export PEER_PYTHON ?= $(CURDIR)/.tools/peers/bin/python
export RSCRIPT ?= $(CURDIR)/.tools/r/bin/Rscript

.PHONY: demo test test-slow lint bench fuzz

demo: .venv/.product
	$(BIN)/python examples/demo.py

test: .venv/.tests
	$(BIN)/pytest -n auto --dist loadfile -m "not slow"

test-slow: .venv/.tests
	.ci/sql-engines slow
	$(BIN)/pytest -n auto --dist loadfile -m slow

lint: .venv/.tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright

bench: .venv/.tests
	benchmarks/install-peers
	.ci/sql-engines servers
	$(BIN)/python benchmarks/table.py --run $(ONLY)

fuzz: .venv/.tests
	$(BIN)/python -m pip install --quiet atheris
	for parser in $$($(BIN)/python tests/fuzz/fuzz.py); do \
		$(BIN)/python tests/fuzz/fuzz.py $$parser -max_total_time=120 || exit 1; done

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.tests: .venv/.product
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[test]'
	touch $@
