#!/usr/bin/env bash
# Installs the Python packages of the tests in build/venv.
set -euo pipefail
cd "$(dirname "$0")/../.."

cmake/install-dependencies.sh
mkdir -p build && exec 9>build/venv.lock && flock 9  # steps of CI that run side by side call this
[[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
build/venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r tests/python/requirements.txt
