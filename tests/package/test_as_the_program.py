"""Each function gives what its command does, bit for bit, and each side takes the other's results."""

import os
from pathlib import Path

import anndata as ad
import limpid
import numpy as np
import pandas as pd
import pytest
from conftest import QUICK, assert_same_result, program
from generated import GENES, annotated

EMBEDDING = {"embedding_only": True, "clusters": 2, "variable_genes": 50}


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"method": "published", "burn_in": 3, "published_iterations": 5, "seed": 7},
        {"fractional": True, "expect_cells": 200, "labels": "cell_type", "one_library": True},
    ],
)
def test_sweep(raw, by_program, keywords):
    assert_same_result(limpid.sweep(raw, **keywords), by_program("sweep", {"raw": raw}, **keywords))


def test_sweep_of_libraries_with_load_groups(samples, by_program):
    pool = ad.concat(samples, label="run", index_unique="_")
    pool.obs["well"] = np.arange(pool.n_obs) % 2
    keywords = {"library": "run", "load_groups": "well"}
    assert_same_result(limpid.sweep(pool, **keywords), by_program("sweep", {"pool": pool}, **keywords))


def test_integrate_of_cleaned_samples(swept, fitted, by_program):
    assert_same_result(fitted, by_program("integrate", swept, umap=True, **QUICK))


@pytest.mark.parametrize(
    "keywords",
    [
        {"batch": ["donor", "day"], "condition": "treated", "layers": ["zscores", "dispersions"], "layer": "raw"},
        {"batch_name": "all", "method": "published", "embedding_only": True, "seed": 3},
    ],
)
def test_integrate_by_columns(clean, by_program, keywords):
    """The donors are text, and come in another order than the one that they get when they are saved."""
    cells = clean.copy()
    rows = np.arange(cells.n_obs)
    cells.obs = cells.obs.assign(donor=np.where(rows % 2, "d9", "d10"), day=rows // 2 % 2, treated=rows % 3 == 0)
    found = limpid.integrate(cells, **keywords, **QUICK)
    assert_same_result(found, by_program("integrate", {"cells": cells}, **keywords, **QUICK))


def test_apply_and_decode_take_the_results_of_either(clean, fitted, by_program):
    reference = fitted.copy()
    reference.uns["cell_type_colors"] = ["#111111", "#222222", "#333333"]
    placed = by_program("apply", {"reference": reference, "later": clean}, transfer="cell_type")
    assert_same_result(limpid.apply(reference, {"later": clean}, transfer="cell_type"), placed)
    assert (placed.obs["predicted"].astype(str) == placed.obs["cell_type"].astype(str)).mean() > 0.9

    keywords = {"genes": list(clean.var_names[[5, 2]]), "layers": ["zscores", "counts"]}
    assert_same_result(limpid.decode(placed, **keywords), by_program("decode", {"placed": placed}, **keywords))


def test_a_saved_result_gives_tables(fitted, tmp_path):
    fitted.copy().write_h5ad(tmp_path / "study.h5ad")
    program("tables", tmp_path / "study.h5ad", "-o", tmp_path, by="cell_type")
    sums = pd.read_csv(tmp_path / "pseudobulk_counts.csv").select_dtypes("number")
    assert sums.to_numpy().sum() == fitted[fitted.obs["qc_pass"] & ~fitted.obs["is_doublet"]].X.sum(dtype=float)


def test_the_report_is_the_same_page(swept, by_program, tmp_path):
    by_program("integrate", swept, report=tmp_path / "theirs.html", **QUICK)
    limpid.integrate(swept, report=tmp_path / "ours.html", **QUICK)
    assert (tmp_path / "ours.html").read_text() == (tmp_path / "theirs.html").read_text()


@pytest.fixture
def saved(tmp_path):
    """As anndata reads it again, since that changes some types."""

    def save(adata):
        adata.write_h5ad(tmp_path / "saved.h5ad")
        return ad.read_h5ad(tmp_path / "saved.h5ad")

    with ad.settings.override(allow_write_nullable_strings=True, remove_unused_categories=False):
        yield save


@pytest.mark.parametrize("seed", [0, 1])
def test_every_kind_of_element_follows_its_cells(saved, by_program, seed):
    given = saved(annotated(seed, empties=200))
    assert_same_result(saved(limpid.sweep(given)), saved(by_program("sweep", {"given": given})))


def test_unlike_inputs_are_joined_alike(saved, by_program):
    first, second = annotated(0), annotated(10)
    second = second[:, np.random.default_rng(0).permutation(GENES)[:100]].copy()
    second.X = first[:, second.var_names].X.copy()
    first.obs = first.obs.drop(columns=["i8", "bool", "complex"])
    del first.layers["csr"], second.obsm["dense"], second.obs["complex"], second.var["complex"]
    first.obsp, second.obsp = ({"csc": own.obsp["csc"].astype(dtype)} for own, dtype in ((first, "u1"), (second, "i2")))
    first.layers["dense"], second.layers["dense"] = first.X.toarray(), second.X.toarray().astype("i4")
    inputs = {"a": saved(first), "b": saved(second)}
    with pytest.warns(limpid.LimpidWarning, match="inputs_differ"):
        found = limpid.integrate(inputs, **EMBEDDING)
    assert_same_result(saved(found), saved(by_program("integrate", inputs, **EMBEDDING)))


def test_counts_are_found_behind_normalised_values(clean, by_program):
    given = ad.AnnData(clean.X, clean.obs, clean.var[[]])
    given.raw = given
    given = given[:, :500].copy()
    given.X = given.X.log1p()
    given.uns["log1p"] = {"base": 2}
    found = limpid.integrate(given, **EMBEDDING)
    assert found.n_vars == clean.n_vars and "X_input" in found.layers and "log1p" not in found.uns
    assert_same_result(found, by_program("integrate", {"given": given}, **EMBEDDING))


def test_counts_from_before_cleaning_do_not_pass_for_the_cleaned(clean, tmp_path):
    given = clean.copy()
    given.layers["counts"] = given.layers["raw"]
    given.X = given.X.log1p()
    with pytest.raises(ValueError, match="cleaned counts are gone: the values in layers/counts look uncleaned"):
        limpid.integrate(given, **EMBEDDING)
    given.write_h5ad(tmp_path / "given.h5ad")
    assert (
        "counts are gone" in program("integrate", tmp_path / "given.h5ad", "-o", tmp_path / "o.h5ad", status=2).stderr
    )
    assert limpid.integrate(given, layer="counts", **EMBEDDING).X.sum() == clean.layers["raw"].sum()


def test_decode_finds_the_fitted_counts_behind_normalised_values(fitted, by_program):
    given = fitted.copy()
    given.layers["counts"] = given.X
    given.X = given.X.log1p()
    genes = list(fitted.var_names[fitted.var["modelled"]][:9])
    found = limpid.decode(given, genes)
    assert (found.X != limpid.decode(fitted, genes).X).nnz == 0
    assert_same_result(found, by_program("decode", {"given": given}, genes=genes))


@pytest.mark.skipif("LIMPID_DATA" not in os.environ, reason="LIMPID_DATA is not set")
@pytest.mark.parametrize("command, name", [("sweep", "hgmm_100"), ("integrate", "panc8_small")])
def test_real_data(by_program, command, name):
    given = ad.read_h5ad(next(Path(os.environ["LIMPID_DATA"]).rglob(f"{name}.h5ad")))
    assert_same_result(getattr(limpid, command)(given), by_program(command, {name: given}))
