PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
FRAMEWORKS := .venv/.frameworks

# Tests and benchmarks start hundreds of processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run demo test test-upgrade test-outside lint tables docs bench soak chaos oracle pins

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" * (sys.version_info < (3, 11)) or None)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements.txt -e '.[dev,postgres,redis,onnx,otel]'
	@touch $@

# The agent frameworks are large, and only `test-outside` needs them.
$(FRAMEWORKS): $(INSTALLED)
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements.txt -e '.[hosts]'
	@touch $@

run: install
	@$(BIN)/python -m examples.run

demo: install
	@$(BIN)/python -m examples.demo

test: install
	$(BIN)/pytest -q -n auto --maxprocesses 8 --dist loadscope -m 'not outside and not upgrade'

# Needs the git history, a package index and PostgreSQL (`source .ci/services`).
test-upgrade: install
	$(BIN)/pytest -q tests/upgrade

# Needs Node 22 or later, Chromium, actionlint, Gitea, curl and a package index.
test-outside: $(FRAMEWORKS)
	for project in tests/outside/*/package.json; do npm ci --silent --ignore-scripts --prefix $$(dirname $$project) || exit; done
	$(BIN)/pytest -q -n 2 --dist loadscope -m outside

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tables: install
	$(BIN)/python -m manual

docs: install
	$(BIN)/mkdocs build

bench: install
	$(BIN)/python -m benchmarks.serving $(ARGS)

soak: install
	$(BIN)/python -m benchmarks.soak $(ARGS)

# Needs the programs of PostgreSQL and Redis, which `source .ci/services` installs. It starts servers of its own.
chaos: install
	$(BIN)/python -m benchmarks.chaos $(ARGS)

oracle: install
	$(BIN)/python -m tests.oracle.run $(ARGS)

pins: install
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate --no-header pyproject.toml -o requirements.txt
