#!/usr/bin/env bash
# Installs what limpid's build needs from Debian's or Ubuntu's packages, and any further packages named as arguments.
# It does nothing, and asks for no password, when they are all there.
set -euo pipefail

packages=(
  g++ cmake ninja-build pkg-config git python3-dev python3-venv
  libxtensor-dev libxtensor-blas-dev libopenblas-pthread-dev libtbb-dev
  libhdf5-dev zlib1g-dev liblzf-dev libdeflate-dev libisal-dev libzstd-dev liblz4-dev libblosc-dev
  libfmt-dev nlohmann-json3-dev libcli11-dev
  doctest-dev libbenchmark-dev libeigen3-dev
  "$@"
)

if [[ -f ${CONDA_PREFIX:-}/include/xtensor-blas/xblas.hpp ]]; then exit 0; fi  # inside cmake/environment.yml
if ! command -v apt-get >/dev/null; then
  echo "This script needs Debian or Ubuntu. Elsewhere, use cmake/environment.yml: see docs/installing.md." >&2
  exit 1
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
if ((${#missing[@]} == 0)); then exit 0; fi

echo "Installing ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then as_root=(sudo "${as_root[@]}"); fi
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
