# `make demo` and `make test` need only Python 3.11 or later, Rust and a C compiler. They set everything else up in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
EXTENSION := python/calibrank/_core.abi3.so
OLDEST := .venv-oldest
# The single-cell peers need a newer Python than calibrank does.
CELLS_PYTHON ?= python3.12

# One interpreter for every cargo command, so that none rebuilds what another has built.
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: install demo test test-oldest lint format docs bench cell-peers wheel-check schema

install: $(EXTENSION)

demo: install
	$(BIN)/calibrank demo --html report.html

test: install $(VENV)/.dev
	cargo test --locked --package calibrank-core
	$(BIN)/pytest

test-oldest: install $(OLDEST)/.created
	$(OLDEST)/bin/pytest

lint: install $(VENV)/.dev
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- --deny warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest calibrank._core --mypy-config-file pyproject.toml --allowlist scripts/stub_allowlist.txt

format: $(VENV)/.dev
	cargo fmt --all
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

docs: install $(VENV)/.docs
	$(BIN)/mkdocs build --strict --quiet
	@echo "Open site/index.html in a browser."

bench: install $(VENV)/.dev $(VENV)/.bench
	@$(BIN)/python -m compileall -q python
	@$(BIN)/python benches/run.py $(SECTIONS)

cell-peers:
	$(CELLS_PYTHON) -m venv .venv-cells
	.venv-cells/bin/pip install --quiet decoupler pyucell rustscenic

wheel-check: $(VENV)/.dev $(VENV)/.release
	PYTHON=$(PYTHON) PATH="$(abspath $(BIN)):$$PATH" scripts/check_package.sh

schema: install
	$(BIN)/python scripts/write_schema.py

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	touch $@

$(VENV)/.dev $(VENV)/.bench $(VENV)/.docs $(VENV)/.release: $(VENV)/.%: pyproject.toml $(VENV)/.created
	$(PIP) 'pip>=25.1'
	$(PIP) --group $*
	touch $@

# AnnData is tested here, because on Python 3.11 it would hold pandas back in the main environment.
$(OLDEST)/.created: pyproject.toml scripts/oldest_versions.py
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet 'pip>=25.1'
	$(OLDEST)/bin/python scripts/oldest_versions.py > $(OLDEST)/oldest.txt
	$(OLDEST)/bin/pip install --quiet --requirement $(OLDEST)/oldest.txt --group test anndata
	$(OLDEST)/bin/python -c "import site; open(site.getsitepackages()[0] + '/calibrank.pth', 'w').write('$(abspath python)')"
	touch $@

$(EXTENSION): $(RUST_SOURCES) pyproject.toml $(VENV)/.created
	@echo "Building calibrank. The first build takes a few minutes."
	$(PIP) --editable .
	touch $@
