PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
STACK := pymc|pytensor|arviz|idata|mcmc|monte_carlo|\.nc\b

.PHONY: demo test test-slow test-stack lint docs env

demo: $(READY)
	@$(BIN)/benchpost compare --example sorting-sizes --smooth size --by hardware

test: $(READY)
	$(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(READY)
	$(BIN)/python -m pytest -n 2 --dist loadfile -m slow

# The tests, quick or slow, that touch PyMC, ArviZ, the sampler or a saved fit.
test-stack: $(READY)
	$(BIN)/python -m pytest -n 2 --dist loadfile $$(grep -rlE '$(STACK)' tests --include 'test_*.py')

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the examples' output, the API reference and the notebooks' output.
docs: $(READY)
	$(BIN)/python -m tests.docs.examples
	$(BIN)/python -m tests.docs.reference
	$(BIN)/python -m tests.docs.notebooks

env: $(READY)

$(READY): pyproject.toml
	@echo "Installing benchpost into $(VENV). This takes a few minutes, once." >&2
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@
