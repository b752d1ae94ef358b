PYTHON ?= python3
UV := .tools/uv/bin/uv
RUN := .venv/bin/

.PHONY: bench setup demo cluster image test lint proto

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/python -m pip install --quiet uv

setup: $(UV)
	$(UV) sync --quiet --locked --all-extras --python $(PYTHON)

demo: $(UV)
	$(UV) sync --quiet --locked --inexact --no-dev --python $(PYTHON)
	$(RUN)voicelr demo

cluster: setup
	exec $(RUN)python -m tools.cluster

image:
	tools/image.sh

test: setup
	$(RUN)pytest

lint: setup
	$(RUN)ruff check
	$(RUN)ruff format --check
	$(RUN)mypy
	$(RUN)lint-imports
	$(RUN)python -m tools.protos --check

bench: setup
	$(RUN)python -m tests.benchmarks $(ONLY)

proto: setup
	$(RUN)python -m tools.protos
