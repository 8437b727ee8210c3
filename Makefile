VERSION := $(file <.python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
FACEGATE_TEST_DATA ?= ../shared/data
DATA := $(FACEGATE_TEST_DATA)
# One process more than the cores: many tests wait on daemons.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder --quiet
# Few tests, and a third of the time. CI runs them too.
LONG_TESTS := tests/soak $(patsubst %,tests/end_to_end/test_%.py,real_faces sensors training reproduce) tests/hub/test_faults.py

.PHONY: install demo test long-test api-test boot-test arm-test lint reference benchmark benchmark-hub soak benchmark-console

install: .venv/installed

# A .venv of another Python lacks this file, and is made anew.
$(BIN)/python$(VERSION):
	@$(PYTHON) -c 'import ensurepip, sys; assert sys.version.startswith("$(VERSION).")' 2>/dev/null || { echo >&2 \
	    "error: $(PYTHON) is not Python $(VERSION) with venv. Get one as docs/install.md says, and add PYTHON=its/path."; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python$(VERSION)
	@command -v c++ >/dev/null || { echo >&2 "error: scikit-fmm needs a C++ compiler. Install g++."; exit 1; }
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/facegate demo

test: install
	$(PYTEST) $(addprefix --ignore=,$(LONG_TESTS))

long-test: install
	$(PYTEST) $(LONG_TESTS)

api-test: install
	$(BIN)/pytest tests/openapi --quiet

boot-test: install
	$(BIN)/pytest tests/boot --exitfirst --verbose

arm-test: install
	$(BIN)/pytest tests/arm --verbose --capture=no

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: install
	$(BIN)/python -m tests.reference

benchmark: install
	$(BIN)/python -m tests.benchmarks.side_by_side $(DATA)
	$(BIN)/python -m tests.benchmarks.interfaces $(DATA)
	$(BIN)/python -m tests.benchmarks.reading $(DATA)
	$(BIN)/python -m tests.benchmarks.commands $(DATA)

benchmark-hub: install
	$(BIN)/python -m tests.benchmarks.hub --portrait-model $(DATA)/networks/face_recognition_sface_2021dec_int8bq.onnx

benchmark-console: install
	$(BIN)/python -m tests.benchmarks.console $(if $(FOLDER),--folder $(FOLDER))

soak: install
	$(BIN)/python -m tests.soak
