import json

import numpy as np
import pytest
import scanpy as sc
from conftest import ROOT, limpid, opened
from sklearn import metrics


@pytest.fixture(scope="module")
def fitted(batches, tmp_path_factory):
    path = tmp_path_factory.mktemp("fitted") / "fitted.h5ad"
    options = ["--batch", "batch", "--variable-genes", 400, "--layers", "counts,zscores,dispersions"]
    limpid("integrate", batches, *options, "-o", path)
    return path


def test_variable_genes_are_scanpys(batches, tmp_path):
    options = ["--method", "published", "--variable-genes", 300, "--pretraining-epochs", 1, "--refinement-epochs", 1]
    limpid("integrate", batches, "--batch", "batch", *options, "--embedding-only", "-o", tmp_path / "out.h5ad")
    result = opened(tmp_path / "out.h5ad")
    data = result[result.obs["trained_on"]].copy()
    sc.pp.normalize_total(data)
    sc.pp.filter_genes(data, min_cells=30)
    sc.pp.log1p(data)
    theirs = sc.pp.highly_variable_genes(data, n_top_genes=300, batch_key="batch", inplace=False)
    assert (theirs["highly_variable"].to_numpy() & data.var["highly_variable"].to_numpy()).sum() >= 297


def test_scores_are_scikit_learns(fitted, tmp_path):
    data = opened(fitted)
    data.obs["rough"] = np.where(np.arange(data.n_obs) % 4 == 0, "other", data.obs["cell_type"])
    data.write_h5ad(tmp_path / "rough.h5ad")
    scores = json.loads(limpid("evaluate", tmp_path / "rough.h5ad", "--labels", "rough", "--json").stdout)
    pair = data.obs["rough"], data.obs["cluster"]
    assert scores["ari"] == pytest.approx(metrics.adjusted_rand_score(*pair), abs=1e-3)
    assert scores["nmi"] == pytest.approx(metrics.normalized_mutual_info_score(*pair), abs=1e-3)
    assert scores["purity"] == pytest.approx(metrics.cluster.contingency_matrix(*pair).max(0).sum() / 900, abs=1e-3)
    assert scores["mixing"] > 0.85 > scores["mixing_before"] and scores["cv_lvg"] < scores["cv_lvg_before"] / 3


def test_decode_gives_the_stored_layers(fitted, tmp_path):
    whole = opened(fitted)
    rare = whole.var_names[~whole.var["modelled"] & (whole.X.sum(axis=0).A1 > 0)][0]
    genes = ["type1-marker50", "MT-2", rare]
    limpid(
        "decode", fitted, "--genes", ",".join(genes).lower(), "--layers", "zscores,counts", "-o", tmp_path / "o.h5ad"
    )
    part = opened(tmp_path / "o.h5ad")
    for layer in ("denoised_counts", "denoised_zscores"):
        assert np.allclose(part.layers[layer], whole[:, genes].layers[layer], rtol=1e-3, atol=1e-4)
    assert np.allclose(part.X.toarray(), part.layers["denoised_zscores"], atol=1e-4)
    assert np.array_equal(whole[:, rare].layers["denoised_counts"], whole[:, rare].X.toarray())
    assert "no gene 'CD4'" in limpid("decode", fitted, "--genes", "CD4", "-o", tmp_path / "o.h5ad", status=2).stderr


def test_decode_gives_a_gene_that_raw_lacks(fitted, tmp_path):
    given = opened(fitted)
    gene = given.var_names[given.var["modelled"]][-1]
    given.raw = given[:, :500].copy()
    given.X = given.X.log1p()
    given.write_h5ad(tmp_path / "given.h5ad")
    limpid("decode", tmp_path / "given.h5ad", "--genes", gene, "-o", tmp_path / "o.h5ad")
    assert list(opened(tmp_path / "o.h5ad").var_names) == [gene]


def test_apply_repeats_the_fit_and_copes_with_other_genes(fitted, batches, tmp_path):
    whole = opened(fitted)
    limpid("apply", fitted, batches, "--batch", "batch", "-o", tmp_path / "same.h5ad")
    assert np.allclose(opened(tmp_path / "same.h5ad").obsm["X_cardec"], whole.obsm["X_cardec"], atol=1e-3)
    opened(batches)[:300, :200:-1].write_h5ad(tmp_path / "new.h5ad")
    limpid("apply", fitted, tmp_path / "new.h5ad", "-o", tmp_path / "placed.h5ad")
    placed = opened(tmp_path / "placed.h5ad")
    assert placed.n_vars == whole.n_vars
    assert (placed.obs["cluster"].to_numpy() == whole.obs["cluster"][:300].to_numpy()).mean() > 0.9
    opened(batches)[:, :100].write_h5ad(tmp_path / "few.h5ad")
    assert "half" in limpid("apply", fitted, tmp_path / "few.h5ad", "-o", tmp_path / "o.h5ad", status=2).stderr


def test_embedding_only_is_the_full_runs_embedding(fitted, batches, tmp_path):
    options = ["--batch", "batch", "--variable-genes", 400, "--embedding-only", "--threads", 3]
    limpid("integrate", batches, *options, "-o", tmp_path / "out.h5ad")
    assert np.allclose(opened(tmp_path / "out.h5ad").obsm["X_cardec"], opened(fitted).obsm["X_cardec"], atol=1e-3)


def test_empty_droplets_are_refused_if_they_are_most_and_else_not_trained_on(tmp_path):
    simulate = ["simulate", "--cells", 300, "--soup", 0.01, "--genes", 2000, "-o", tmp_path / "raw.h5ad"]
    integrate = ["integrate", tmp_path / "raw.h5ad", "--embedding-only", "-o", tmp_path / "o.h5ad"]
    limpid(*simulate, "--empties", 3000)
    assert "limpid sweep" in limpid(*integrate, status=2).stderr
    limpid(*simulate, "--empties", 300)
    said = limpid(*integrate).stderr
    obs = opened(tmp_path / "o.h5ad").obs
    assert "shallow_cells" in said and obs["trained_on"][obs["cell_type"] == "empty"].mean() < 0.01


@pytest.mark.parametrize("matrix", ["raw_feature_bc_matrix.h5", "raw_feature_bc_matrix"])
def test_a_slides_raw_matrix_is_refused_until_it_is_swept(fitted, tmp_path, matrix):
    """The spots off the tissue are few, and as deep as the others."""
    outs, out = tmp_path / "outs", tmp_path / "o.h5ad"
    (outs / "spatial").mkdir(parents=True)
    limpid("simulate", "--cells", 200, "--batches", 1, "--genes", 1500, "--types", 4, "-o", outs / matrix)
    positions = outs / "spatial" / "tissue_positions_list.csv"
    positions.write_text("".join(f"barcode{i},{int(i >= 10)},{i},0,{i},0\n" for i in range(200)))
    for command in (["integrate"], ["apply", fitted]):
        assert "off the tissue. Run `limpid sweep`" in limpid(*command, outs, "-o", out, status=2).stderr
    assert "input" in limpid("integrate", outs, "-o", out, "--report", positions, status=2).stderr

    limpid("sweep", outs, "-o", tmp_path / "swept.h5ad")
    limpid("apply", fitted, tmp_path / "swept.h5ad", "-o", out)
    assert opened(out).n_obs == 190
    positions.write_text(positions.read_text().replace(",0,", ",1,"))
    limpid("apply", fitted, outs, "-o", out)
    assert opened(out).obsm["spatial"].shape == (200, 2)


def test_missing_batch_labels_are_counted(batches, tmp_path):
    data = opened(batches)
    data.obs.loc[data.obs_names[:7], "batch"] = None
    data.write_h5ad(tmp_path / "in.h5ad")
    said = limpid("integrate", tmp_path / "in.h5ad", "--batch", "batch", "-o", tmp_path / "o.h5ad", status=2).stderr
    assert "missing for 7 of" in said


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "data").glob("format-*.h5ad")), ids=lambda path: path.stem)
def test_a_result_of_each_format_still_opens_whole(path, tmp_path):
    stored = opened(path)
    design = ["--batch", "batch", *(["--condition", "condition"] if "condition" in stored.obs else [])]
    limpid("apply", path, path, *design, "--layers", "counts,zscores,dispersions", "-o", tmp_path / "o.h5ad")
    again = opened(tmp_path / "o.h5ad")
    for key in ("X_cardec", "X_cardec_lvg", "cluster_membership"):
        assert np.allclose(again.obsm[key], stored.obsm[key], atol=1e-3)
    for key in stored.layers:
        assert np.allclose(again.layers[key], stored.layers[key], rtol=1e-2, atol=1e-2)
    limpid("decode", path, "--genes", "MT-1", "-o", tmp_path / "gene.h5ad")
    assert np.allclose(opened(tmp_path / "gene.h5ad").X.toarray(), stored[:, "MT-1"].layers["denoised_counts"], 1e-3)


def test_the_verdict_has_what_sweep_found_of_an_input(study, tmp_path):
    clean, page = tmp_path / "clean.h5ad", tmp_path / "page.html"
    limpid("sweep", study / "batch0.h5ad", "-o", clean)
    options = ["--embedding-only", "--variable-genes", 300, "--report", page]
    limpid("integrate", clean, *options, "-o", tmp_path / "out.h5ad")
    assert "<th class=n>Molecules in cells" in page.read_text()
