PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: demo test test-slow test-stack lint docs env

demo: $(READY)
	@$(BIN)/benchpost compare --example sorting-sizes --smooth size --by hardware

test: $(READY)
	$(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(READY)
	$(BIN)/python -m pytest -n 2 --dist loadfile -m slow

# What touches PyMC, ArviZ or a saved fit: the quick tests that name one, and then the slow ones.
test-stack: $(READY)
	$(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow" \
		$$(grep -rlE 'pymc|pytensor|arviz|idata|\.nc\b' tests --include 'test_*.py')
	$(BIN)/python -m pytest -n 2 -m slow tests/model/test_to_pymc.py tests/model/test_foreign_priors.py \
		tests/engines/test_likelihoods.py tests/engines/test_sampler.py tests/api/test_extensions.py \
		tests/questions/compare/test_draws.py tests/docs/test_notebooks.py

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
