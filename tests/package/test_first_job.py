"""The main job, with nothing but the package and what it depends on."""

import anndata as ad
import limpid
import pandas as pd
from conftest import program


def test_raw_samples_become_clusters_of_their_types(swept, tmp_path):
    study = limpid.integrate(swept, report=tmp_path / "report.html")
    table = pd.crosstab(study.obs["cluster"], study.obs["cell_type"])
    assert table.shape == (3, 3) and table.max(axis=1).sum() > 0.95 * study.n_obs
    assert "Verdict" in repr(limpid.report(study)) and "<svg" in (tmp_path / "report.html").read_text()

    study.write_h5ad(tmp_path / "study.h5ad")
    program("decode", tmp_path / "study.h5ad", "-o", tmp_path / "gene.h5ad", genes=study.var_names[0])
    assert (ad.read_h5ad(tmp_path / "gene.h5ad").X != limpid.decode(study, study.var_names[0]).X).nnz == 0
    assert program("--version").stdout.strip() == limpid.__version__
