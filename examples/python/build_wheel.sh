#!/usr/bin/env bash
# usage: examples/python/build_wheel.sh [SOURCE]
# On Debian or Ubuntu, builds a wheel in build/wheel that holds every library it needs, with their licences.
# SOURCE is what pip builds, such as a git URL; by default, this folder.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cmake/install-dependencies.sh robin-map-dev  # for its licence: nanobind has a copy of the code
python3 -m venv "$work/tools"
PATH=$work/tools/bin:$PATH
pip install --quiet auditwheel patchelf wheel

pip wheel --quiet --no-deps --wheel-dir "$work/plain" "${1:-examples/python}"
auditwheel repair --zip-compression-level 0 --wheel-dir "$work/repaired" "$work"/plain/*.whl
wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl
metadata=$(echo "$work"/unpacked/*/*.dist-info)

# auditwheel lists the packages that it took libraries from.
bundled=$(grep -oP '"purl": "pkg:deb/\w+/\K[^@]+' "$metadata/sboms/auditwheel.cdx.json" | sed 's/%2B/+/g')
compiled_in="xtl-dev libxtensor-dev libxtensor-blas-dev libfmt-dev nlohmann-json3-dev libcli11-dev robin-map-dev"
for package in $bundled $compiled_in; do
  install -D --mode 644 "/usr/share/doc/$package/copyright" "$metadata/licenses/$package/copyright"
done
cp -rL /usr/share/common-licenses "$metadata/licenses"  # the full texts, to which those files refer

rm -rf build/wheel && mkdir -p build/wheel
wheel pack --dest-dir build/wheel "$work"/unpacked/*
