PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-slurm test-lowest lint bench

demo: $(INSTALLED)  ## score the bundled networks on the benchmark set
	$(BIN)/maze-gaze benchmark --fovea released --runs 2

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/$(PYTEST)

test-slurm: $(INSTALLED)  ## starts a private Slurm: see docs/sweeps.md
	MAZE_GAZE_TEST_SLURM=1 tests/slurm.sh $(BIN)/pytest tests/test_sweeps.py -k on_slurm

test-lowest:  ## the tests, on the lowest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear .venv-lowest
	sed -n 's/^ *"\([a-z0-9_-]*\)>=\([0-9.]*\)",$$/\1==\2/p' pyproject.toml > .venv-lowest/lowest.txt
	.venv-lowest/bin/pip install --quiet --constraint .venv-lowest/lowest.txt --editable ".[agents,dev]" moviepy
	OMP_NUM_THREADS=1 .venv-lowest/bin/$(PYTEST)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)  ## rewrite docs/speed.md
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python benchmarks/speed.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[agents,dev]"
	touch $@
