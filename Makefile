PYTHON ?= python$(file <.python-version)
BIN := .venv/bin
FACEGATE_TEST_DATA ?= ../shared/data
DATA := $(FACEGATE_TEST_DATA)

.PHONY: install demo test boot-test arm-test lint reference benchmark benchmark-hub soak

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/facegate demo

test: install
	$(BIN)/pytest --numprocesses 3 --dist loadfile --quiet  # One more than the cores: many tests wait on daemons.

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

benchmark-hub: install
	$(BIN)/python -m tests.benchmarks.hub --portrait-model $(DATA)/networks/face_recognition_sface_2021dec_int8bq.onnx

soak: install
	$(BIN)/python -m tests.soak
