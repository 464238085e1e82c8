# `make demo` and `make test` need only Python 3.11 or later and Rust. They set everything else up in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
EXTENSION := python/calibrank/_core.abi3.so

# One interpreter for every cargo command, so that none rebuilds what another has built.
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: install demo test lint format bench wheel-check schema

install: $(EXTENSION)

demo: install
	$(BIN)/calibrank demo --html report.html

test: install $(VENV)/.dev
	cargo test --locked --package calibrank-core
	$(BIN)/pytest

lint: install $(VENV)/.dev
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- --deny warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest calibrank._core --mypy-config-file pyproject.toml

format: $(VENV)/.dev
	cargo fmt --all
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

bench: install $(VENV)/.dev $(VENV)/.bench
	@$(BIN)/python -m compileall -q python
	@$(BIN)/python benches/run.py $(SECTIONS)

wheel-check: install $(VENV)/.dev
	PYTHON=$(PYTHON) MATURIN=$(BIN)/maturin scripts/check_package.sh

schema: install
	$(BIN)/python scripts/write_schema.py

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml $(VENV)/.created
	$(PIP) --group $*
	touch $@

$(EXTENSION): $(RUST_SOURCES) pyproject.toml $(VENV)/.created
	@echo "Building calibrank. The first build takes a few minutes."
	$(PIP) --editable .
	touch $@
