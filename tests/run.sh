#!/usr/bin/env bash
# usage: tests/run.sh [CMAKE_OPTION...]
# Installs the dependencies, builds everything in build/ and runs the C++ tests.
set -euo pipefail
cd "$(dirname "$0")/.."

cmake/build.sh all "$@"
ctest --test-dir build --output-on-failure --parallel "$(nproc)"
