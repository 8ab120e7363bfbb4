"""usage: read_in_scanpy.py RESULTS      Draws the clusters of a `limpid run` in clusters.png."""

import sys
from pathlib import Path

import scanpy as sc

data = sc.read_h5ad(Path(sys.argv[1]) / "integrated.h5ad")
data = data[~data.obs["is_doublet"] & data.obs["qc_pass"] & ~data.obs["no_counts"]].copy()

# X holds the cleaned counts. For a graph and clustering of your own: sc.pp.neighbors(data, use_rep="X_cardec")
sc.pl.umap(data, color=["cluster", "batch"], return_fig=True).savefig("clusters.png", bbox_inches="tight")
