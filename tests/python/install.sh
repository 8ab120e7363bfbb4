#!/usr/bin/env bash
# Installs the Python packages of the tests in build/venv.
set -euo pipefail
cd "$(dirname "$0")/../.."

cmake/install-dependencies.sh
[[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
build/venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r tests/python/requirements.txt
