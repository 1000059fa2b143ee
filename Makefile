PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint prove bench

demo: .venv/host
	$(BIN)/tolman demo $(ARGS)

test: lint
	$(BIN)/python -m tests.support.programs
	$(BIN)/pytest -n 2 -q $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

prove: .venv/dev
	$(BIN)/python -m bench.prove $(ARGS)

bench: .venv/bench
	$(BIN)/python -m bench.timings $(ARGS)

.venv/host .venv/dev .venv/bench: .venv/%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[host,$*]"
	touch $@
