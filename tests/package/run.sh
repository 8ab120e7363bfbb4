#!/usr/bin/env bash
# usage: tests/package/run.sh [WHEEL]
# Installs the wheel, by default one that it builds from this checkout, and tests the installed package.
set -euo pipefail
wheel=${1:+$(realpath "$1")}
cd "$(dirname "$0")/../.."

if [[ -z $wheel ]]; then
  examples/python/build_wheel.sh
  wheel=$(realpath build/wheel/*.whl)
fi
tests/python/install.sh
tools=$PWD/build/venv/bin
pytest=(python -m pytest -q -p no:cacheprovider)

# The main job, in a new environment outside the checkout. The loader logs what each process there loads.
elsewhere=$(mktemp -d)
trap 'rm -r "$elsewhere"' EXIT
python3 -m venv --without-pip "$elsewhere"
"$tools/pip" --python "$elsewhere/bin/python" install --quiet --no-compile "$wheel" pytest
cp -r tests/package "$elsewhere/tests"
(
  cd "$elsewhere"
  export PATH=$elsewhere/bin:$PATH
  LD_DEBUG=libs LD_DEBUG_OUTPUT=$elsewhere/loaded "${pytest[@]}" tests/test_first_job.py
  LD_DEBUG=libs LD_DEBUG_OUTPUT=$elsewhere/loaded limpid --version
  grep -ohP 'calling init: \K.*/lib[^/]*(blas|hdf5|tbb)[^/]*$' loaded.* >libraries
  if grep -v "^$elsewhere/" libraries; then
    echo "The wheel loaded those libraries of the system." >&2
    exit 1
  fi
  exported=$(nm --dynamic --defined-only --just-symbols lib/*/site-packages/limpid/_core.*.so)
  if [[ $exported != PyInit__core ]]; then
    echo "The module exports more than its entry: $exported" >&2
    exit 1
  fi
)

"$tools/pip" install --quiet --no-compile --no-deps --force-reinstall "$wheel"
PATH=$tools:$PATH MPLBACKEND=Agg "${pytest[@]}" tests/package --ignore tests/package/test_first_job.py
