"""These run only if LIMPID_DATA names a folder with the public data sets that docs/benchmarks.md lists."""

import os
import subprocess
import sys
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from conftest import limpid, opened
from sklearn.neighbors import KNeighborsClassifier


def real(name):
    if "LIMPID_DATA" not in os.environ:
        pytest.skip("LIMPID_DATA is not set")
    found = sorted(Path(os.environ["LIMPID_DATA"]).rglob(f"{name}.h5ad"))
    assert found, f"no {name}.h5ad under LIMPID_DATA"
    return found[0]


def test_the_published_estimator_agrees_with_the_authors_package(tmp_path):
    cellsweep = Path(sys.executable).with_name("cellsweep")
    subprocess.run([cellsweep, "denoise", "-t", "2", "-o", tmp_path / "theirs.h5ad", real("pbmc4k")], check=True)
    limpid("sweep", real("pbmc4k"), "--method", "published", "-o", tmp_path / "ours.h5ad")
    ours = opened(tmp_path / "ours.h5ad").obs["contamination_fraction"]
    theirs = ad.read_h5ad(tmp_path / "theirs.h5ad").obs["contamination_fraction"][ours.index]
    print(ours.corr(theirs), (ours - theirs).abs().mean())
    assert ours.corr(theirs) >= 0.99 and (ours - theirs).abs().mean() < 0.005


def test_cleaning_again_removes_under_one_percent(tmp_path):
    data = ad.read_h5ad(real("pbmc4k"))
    totals = []
    for _ in range(4):
        ad.AnnData(data.X, var=data.var[[]]).write_h5ad(tmp_path / "in.h5ad")
        limpid("sweep", tmp_path / "in.h5ad", "-o", tmp_path / "out.h5ad")
        data = opened(tmp_path / "out.h5ad")
        totals.append(data.X.sum(dtype=float))
    print(np.diff(totals) / totals[:-1])
    assert (np.diff(totals) / totals[:-1] > -0.01).all()


def named_by_neighbours(reference, queries):
    """Whether each query of a type that the reference has ten cells of gets that type from its 15 nearest."""
    sizes = reference.obs["cell_type"].value_counts()
    queries = queries[queries.obs["cell_type"].isin(sizes.index[sizes >= 10])]
    classifier = KNeighborsClassifier(15).fit(reference.obsm["X_cardec"], reference.obs["cell_type"])
    types = queries.obs["cell_type"].to_numpy(str)
    return pd.Series(classifier.predict(queries.obsm["X_cardec"]) == types, types)


@pytest.mark.parametrize("name", ["panc8_small", "mixology_lines"])
def test_a_batch_left_out_and_applied_is_labelled_as_in_the_joint_fit(name, tmp_path):
    def result(*arguments, to):
        limpid(*arguments, "--batch", "batch", "-o", tmp_path / to)
        return opened(tmp_path / to)

    data = ad.read_h5ad(real(name))
    joint = result("integrate", real(name), "--embedding-only", to="joint.h5ad")
    together, applied = [], []
    for batch in data.obs["batch"].unique():
        own = (data.obs["batch"] == batch).to_numpy()
        data[~own].write_h5ad(tmp_path / "rest.h5ad")
        data[own].write_h5ad(tmp_path / "own.h5ad")
        fitted = result("integrate", tmp_path / "rest.h5ad", "--embedding-only", to="fitted.h5ad")
        placed = result("apply", tmp_path / "fitted.h5ad", tmp_path / "own.h5ad", to="placed.h5ad")
        together.append(named_by_neighbours(joint[~own], joint[own]))
        applied.append(named_by_neighbours(fitted, placed))
    scores = [pd.concat(hits).groupby(level=0).mean().mean() for hits in (together, applied)]
    print(name, scores, [(round(a.mean(), 3), round(b.mean(), 3)) for a, b in zip(together, applied, strict=True)])
    assert scores[1] >= scores[0] - 0.05
