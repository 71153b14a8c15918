# Each target sets up .venv first. Options: `make run PORT=8001`, `make test TESTS=tests/jobs`,
# `make bench BENCHMARKS=server`. `make run REFERENCES=DIR` takes the code books from a folder.

PYTHON ?= python3
PORT ?= 8000
VENV := .venv
BIN := $(VENV)/bin
# The tests fill the cores themselves, so BLAS threads would only spin.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

.PHONY: run test test-slow test-postgres lint bench constraints
.PRECIOUS: $(VENV)/installed%

# The product runs without its references, so a failure to fetch them is told and passed over.
run: $(VENV)/installed
	@$(BIN)/python manage.py fetch_references $(if $(REFERENCES),--from "$(REFERENCES)") || [ $$? -eq 1 ]
	@exec $(BIN)/python manage.py serve --demo --port $(PORT)

test: $(VENV)/installed-dev
	$(PYTEST) -m "not slow" $(TESTS)

test-slow: $(VENV)/installed-dev
	$(PYTEST) -m slow $(TESTS)

test-postgres: $(VENV)/installed-dev
	TEST_DATABASE=postgres $(BIN)/python -m pytest -m database $(TESTS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev $(VENV)/installed-bench
	$(BIN)/python -m benchmarks $(BENCHMARKS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear build/constraints
	build/constraints/bin/pip install --quiet --editable '.[dev,bench]'
	build/constraints/bin/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

# The pins are the versions that were tested. Where one has no build for this machine, the ranges still hold.
install = @echo "Installing into $(VENV); this takes a minute or two."; \
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '$(1)' \
	|| { echo "Trying again without the pinned versions."; $(BIN)/pip install --quiet --editable '$(1)'; }

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install,.)
	@touch $@

$(VENV)/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install,.[$*])
	@touch $@ $(VENV)/installed
