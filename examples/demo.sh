#!/usr/bin/env bash
# Builds limpid, then cleans and integrates a simulated study in build/demo and scores it against the truth.
set -euo pipefail
cd "$(dirname "$0")/.."

cmake/build.sh limpid_program
build/limpid simulate --cells 6000 --batches 3 --empties 60000 --doublets 0.04 --samples -o build/demo/raw
build/limpid run build/demo/raw/sheet.csv -o build/demo/results
echo
build/limpid evaluate build/demo/results/integrated.h5ad --labels cell_type
echo
echo "The report is $PWD/build/demo/results/report.html"
