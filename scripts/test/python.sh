#!/bin/sh
# Checks the Python package, and tests its wheel as installed in a virtual environment.
set -eu
export PIP_DISABLE_PIP_VERSION_CHECK=1
tools=$PWD/node_modules/.cache/python
[ -d "$tools" ] || python3 -m venv "$tools"
"$tools/bin/pip" install -q --retries 1 "ruff>=0.14" "mypy>=1.18" "pytest>=8" "setuptools>=77"
PATH=$tools/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

ruff check --no-cache --config python/pyproject.toml python examples
ruff format --no-cache --check --config python/pyproject.toml python examples
mypy --cache-dir "$tools/mypy" --config-file python/pyproject.toml python/sandbox_audit examples/isolated_run.py

# From a copy, since a build leaves files beside its source.
cp -r python "$work/source"
pip wheel -q --no-deps --no-build-isolation --wheel-dir "$work" "$work/source"
pip install -q --no-index --force-reinstall "$work"/*.whl
PYTHONDONTWRITEBYTECODE=1 sh scripts/test/own-network.sh pytest -q -p no:cacheprovider python/tests
