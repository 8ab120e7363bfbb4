#!/usr/bin/env bash
# usage: cmake/build.sh TARGET [CMAKE_OPTION...]
# Installs the dependencies, configures build/ and builds the target there.
set -euo pipefail
cd "$(dirname "$0")/.."

cmake/install-dependencies.sh
[[ -f build/CMakeCache.txt ]] || export CMAKE_GENERATOR=Ninja
cmake -B build --log-level=WARNING "${@:2}"
cmake --build build --target "$1" --parallel "$(nproc)"
