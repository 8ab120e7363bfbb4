"""Makes a small result whose model has every section, for the tests to keep opening.

    python tests/data/make_fixture.py build/limpid tests/data/format-2.h5ad

A released fixture is never made again. A release that adds sections adds a file, such as format-2-atlas.h5ad.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import anndata as ad

program, output = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    cells = Path(folder) / "cells.h5ad"
    size = ["--cells", "120", "--genes", "80", "--types", "3", "--batches", "4"]
    subprocess.run([program, "simulate", *size, "-o", cells], check=True)
    data = ad.read_h5ad(cells)
    data.obs["condition"] = ["treated" if code % 2 else "resting" for code in data.obs["batch"].cat.codes]
    ad.AnnData(data.X, obs=data.obs[["batch", "condition", "cell_type"]], var=data.var[[]]).write_h5ad(cells)
    design = ["--batch", "batch", "--condition", "condition"]
    networks = ["--variable-genes", "30", "--hidden", "8", "--dimensions", "4"]
    layers = ["--layers", "counts,zscores,dispersions"]
    subprocess.run([program, "integrate", cells, *design, *networks, *layers, "-o", output], check=True)
