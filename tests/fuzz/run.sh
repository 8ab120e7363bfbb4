#!/usr/bin/env bash
# usage: tests/fuzz/run.sh [SECONDS [PARSER...]]
# Fuzzes each parser under ASan and UBSan with 2 GB of memory, for ten minutes unless told otherwise.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-600}
parsers=("${@:2}")
((${#parsers[@]} > 0)) || parsers=(matrix_market dense tables model)
cmake/install-dependencies.sh clang libclang-rt-dev hdf5-tools
CXX=clang++ cmake -B build-fuzz -G Ninja --log-level=WARNING -DLIMPID_FUZZ=ON -DCMAKE_BUILD_TYPE=None
cmake --build build-fuzz --target fuzz_parsers

cd build-fuzz
mkdir -p corpus/{matrix_market,dense,tables,model}
printf '%%%%MatrixMarket matrix coordinate real general\n%%\n2 3 3\n2 2 1.2e1\n1 1 3\n1 2 1\n' >corpus/matrix_market/seed
printf 'title\ngene,"AAACCTGAGA-1",cell2\nACTB,3,1.5\nCD74,0,12\n' >corpus/dense/seed
printf 'sample;path;batch;expect_cells;x\na;.;1;5,000;"y"\nb;usr;2;;z\n\n' >corpus/tables/sheet
printf 'barcode,is_cell,celltype\nAAAC,1,B\nAAAG-1,0,"T"\n' >corpus/tables/labels
for result in ../tests/data/format-*.h5ad; do
  h5dump -d /uns/limpid/model -b -o "corpus/model/$(basename "$result" .h5ad)" "$result" >/dev/null
done
for parser in "${parsers[@]}"; do
  LIMPID_FUZZ=$parser tests/fuzz_parsers "corpus/$parser" -max_total_time="$seconds" -rss_limit_mb=2048 -timeout=20 \
    2>"$parser.log" || { tail -60 "$parser.log"; exit 1; }
  echo "$parser: $(tail -1 "$parser.log")"
done
