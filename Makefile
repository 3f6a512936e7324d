PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint docs

demo: .venv/.hf
	$(BIN)/probemark demo

# One thread a worker: torch's threads spin, and crawl when they outnumber the cores.
test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile -q

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/python -m scripts.build_reference
	$(BIN)/mkdocs build --strict --quiet

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.hf .venv/.dev: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing probemark[$*] into .venv; the first time takes a few minutes."
	$(INSTALL) '.[$*]'
	@# GLiNER asks for an older transformers than the tests use, and works with this one.
	$(if $(filter dev,$*),$(BIN)/python -m pip install --quiet --no-deps gliner==0.2.29)
	@$(BIN)/python -m compileall -q src
	@touch $@
