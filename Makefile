PYTHON ?= python3
PROFILE ?= quick
BIN := .venv/bin
export PROFILE

.PHONY: book pdf test lint data bench gpu clean

book: .venv/installed
	$(BIN)/jupyter-book build book -W --keep-going

pdf: book
	$(BIN)/graphveil pdf

# Each core has a worker, so more threads would only spin.
test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

data: .venv/installed
	$(BIN)/graphveil data

bench: .venv/installed
	$(BIN)/python -m benchmarks $(SUITES)

gpu: .venv/installed
	$(BIN)/python -c "import torch; assert torch.accelerator.is_available(), 'PyTorch sees no GPU'"
	$(BIN)/pytest -m gpu
	$(BIN)/python -m benchmarks lfr real audit dask poster

# Stored trials and downloaded data stay.
clean:
	rm -rf _build

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
