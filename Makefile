# Needs Python 3.11 or later. Choose one with PYTHON=..., and pass options to pytest or uv with ARGS=...
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: bench-speed bench-browser demo studio test test-sites test-slow setup lint lock venv
.NOTPARALLEL:
# Tests start many processes, and each would compile all its imports again.
unexport PYTHONDONTWRITEBYTECODE
export NODE_COMPILE_CACHE ?= $(CURDIR)/.venv/node-cache

# Pyright takes one core. On the other, collecting the tests compiles their imports, which each worker would do again.
# Tests also wait for pages, so four workers keep two cores busy.
test: setup
	$(BIN)/pytest --collect-only >/dev/null 2>&1 & $(MAKE) --no-print-directory lint && wait
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

test-sites: setup
	$(BIN)/pytest -m sites $(ARGS)

test-slow: setup
	$(BIN)/pytest -m slow $(ARGS)

bench-speed: setup
	$(BIN)/python benchmarks/race
	$(BIN)/python benchmarks/race --mistakes
	$(BIN)/python benchmarks/long_runs.py

bench-browser: setup
	$(BIN)/python benchmarks/observation.py
	$(BIN)/python benchmarks/long_table.py
	$(BIN)/python benchmarks/walks.py
	$(BIN)/python benchmarks/miniwob.py

setup: $(INSTALLED)
	@$(BIN)/python .ci/chromium.py

demo: setup
	@$(BIN)/webuncertainty demo $(ARGS)

studio: setup
	LANGGRAPH_CLI_NO_ANALYTICS=1 $(BIN)/langgraph dev --no-reload $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

# Keeps the pins that still fit pyproject.toml. ARGS=--upgrade renews them all.
lock: | venv
	@test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command 'make lock' --output-file constraints.txt $(ARGS)

$(INSTALLED): pyproject.toml constraints.txt | venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	@touch $@

venv:
	@$(BIN)/python -c 'import pip' 2>/dev/null || { \
		'$(PYTHON)' -c '$(NEW_ENOUGH)' 2>/dev/null \
			|| { echo 'Python 3.11 or later is needed: install it, or name it with PYTHON=...' >&2; exit 1; }; \
		'$(PYTHON)' -m venv .venv; }
