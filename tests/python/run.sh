#!/usr/bin/env bash
# usage: tests/python/run.sh [PYTEST_OPTION...]
# Tests the built program against scanpy, anndata, scikit-learn, Snakemake and Chromium, which it installs.
set -euo pipefail
cd "$(dirname "$0")/../.."

cmake/install-dependencies.sh python3-venv chromium
[[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
build/venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r tests/python/requirements.txt
MPLBACKEND=Agg build/venv/bin/python -m pytest -q -p no:cacheprovider tests/python "$@"
