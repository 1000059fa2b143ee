PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint firmware prove bench

demo: .venv/host
	$(BIN)/tolman demo $(ARGS)

# Most tests wait for a robot that runs in real time, so two cores keep four workers busy.
test: lint
	$(BIN)/python -m tolman_sim.testbed.programs
	$(BIN)/pytest -n 4 --maxschedchunk 12 -q $(ARGS)

lint: .venv/dev firmware
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

firmware: .venv/dev build/rp2-stubs
	rm -rf build/firmware && mkdir build/firmware && cp robot/tolman/firmware/*.py build/firmware
	$(BIN)/mypy --config-file robot/tolman/firmware/mypy.ini
	for source in build/firmware/*.py; do $(BIN)/mpy-cross -march=armv6m $$source || exit; done

# Apart from the venv, since these stubs replace the standard library's.
build/rp2-stubs: | .venv/dev
	$(BIN)/pip install --quiet --target $@ micropython-rp2-stubs==1.29.0.post1 micropython-stdlib-stubs==1.29.0.post2

prove: .venv/dev
	$(BIN)/python -m tolman_sim.testbed.programs
	$(BIN)/python -m bench.platforms
	$(BIN)/python -m bench.prove $(PART:%=--part %) $(ARGS)

bench: .venv/dev .venv/bench
	$(BIN)/python -m tolman_sim.testbed.programs
	$(BIN)/python -m bench.timings $(ARGS)

.venv/host .venv/dev .venv/bench: .venv/%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[host,$*]"
	touch $@
