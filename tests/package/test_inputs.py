"""The forms that an AnnData and the lists of its barcodes may have."""

import gc
import multiprocessing

import anndata as ad
import limpid
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from conftest import QUICK, SLOTS, assert_equal, assert_same_result


def with_types(matrix, values, indices):
    made = matrix.astype(values)
    made.indices, made.indptr = made.indices.astype(indices), made.indptr.astype(indices)
    return made


def made_of(matrix):
    return matrix.data, matrix.indices, matrix.indptr


def descending(matrix):
    """As Cell Ranger writes it."""
    mirrored = matrix[:, ::-1].sorted_indices()
    return sp.csr_matrix((mirrored.data, matrix.shape[1] - 1 - mirrored.indices, mirrored.indptr), matrix.shape)


def in_halves(matrix):
    return sp.csr_matrix((np.repeat(matrix.data / 2, 2), np.repeat(matrix.indices, 2), 2 * matrix.indptr), matrix.shape)


def read_only(matrix):
    made = matrix.copy()
    for array in made_of(made):
        array.flags.writeable = False
    return made


FORMS = {
    "int64": lambda x: with_types(x, "i8", "i8"),
    "uint16": lambda x: with_types(x, "u2", "i4"),
    "float64": lambda x: with_types(x, "f8", "i4"),
    "descending": descending,
    "repeated genes": in_halves,
    "read only": read_only,
    "csc": sp.csc_array,
    "csc of int64": lambda x: with_types(x.tocsc(), "i8", "i8"),
    "dense": lambda x: x.toarray().astype(">i4"),
    "dense by column": lambda x: np.asfortranarray(x.toarray()),
    "field of records": lambda x: np.rec.fromarrays([x.toarray() > 0, x.toarray()])["f1"],
    "dense with strides": lambda x: x[::-1].toarray()[::-1],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_one_result_and_stays_as_it_was(raw, clean, form):
    given = ad.AnnData(FORMS[form](raw.X), raw.obs, raw.var, raw.uns)
    arrays = made_of(given.X) if sp.issparse(given.X) else [given.X]
    before = [array.copy() for array in arrays]
    assert_same_result(limpid.sweep(given), clean)
    assert all(map(np.array_equal, arrays, before))


def test_views_and_backed_files(raw, clean, tmp_path):
    view = ad.concat([raw[:5], raw], index_unique="_")[5:]
    assert_equal(limpid.sweep(view).X, clean.X)
    assert view.is_view
    raw.copy().write_h5ad(tmp_path / "raw.h5ad")
    backed = ad.read_h5ad(tmp_path / "raw.h5ad", backed="r")
    assert_same_result(limpid.sweep(backed), clean)
    assert backed.file.is_open


def test_a_result_shares_nothing_with_its_input(clean):
    given = clean.copy()
    given.obs["donor"] = np.where(np.arange(given.n_obs) % 2, "a", "b")
    given.layers["dense"] = given.X.toarray()
    given.obsm["sparse"] = given.X.tocsc()
    given.uns["nested"] = {"numbers": np.ones(3)}
    before = given.copy()
    result = limpid.integrate(given, **QUICK)
    for array in (result.X.data, result.layers["raw"].data, result.obsm["sparse"].data, result.layers["dense"]):
        array[:] = -1
    result.uns["nested"]["numbers"][:] = -1
    for slot in (*SLOTS, "uns"):
        assert_equal(getattr(given, slot), getattr(before, slot), slot)


def test_a_result_outlives_its_input(raw, clean):
    given = raw.copy()
    result = limpid.sweep(given)
    given.X.data[:] = 0
    del given
    gc.collect()
    assert_same_result(result, clean)


def test_what_no_file_could_hold_is_kept(raw):
    given = raw.copy()
    rows = np.arange(given.n_obs)
    given.obs["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rows % 2, "D")
    given.obs["bin"] = pd.cut(rows, 3)
    given.obs["CD4/CD8"] = rows
    given.obsm["dates"] = given.obs[["day"]]
    given.layers["a/b"] = given.X
    given.obsm["dummies"] = pd.get_dummies(given.obs["bin"].astype(str), sparse=True)
    given.uns.update(by_number={1: "one"}, lock=multiprocessing.Lock(), de={"a": {"b": 2}, "a/b": 1})
    with pytest.warns(limpid.LimpidWarning, match=r"\[not_carried\].*uns\['lock'\]"):
        result = limpid.sweep(given)
    cells = given.obs.loc[result.obs_names]
    assert_equal(result.obs[["day", "bin", "CD4/CD8"]], cells[["day", "bin", "CD4/CD8"]])
    assert_equal(result.obsm["dates"], cells[["day"]])
    assert_equal(result.layers["a/b"], result.layers["raw"])
    assert_equal(result.obsm["dummies"], given.obsm["dummies"].loc[result.obs_names])
    assert result.uns["by_number"] == {1: "one"} and result.uns["de"] == given.uns["de"]
    assert limpid.integrate(result, "day", embedding_only=True, **QUICK).obs["batch"].nunique() == 2


def test_cells_may_be_given_in_many_ways(raw, clean, by_program, tmp_path):
    barcodes = clean.obs_names[20:]
    given = raw.copy()
    given.obs["mine"] = given.obs_names.isin(barcodes)
    (tmp_path / "cells.txt").write_text("\n".join(barcodes))
    expected = by_program("sweep", {"given": given}, cells=tmp_path / "cells.txt")
    assert list(expected.obs_names) == list(barcodes)
    clean[20:].copy().write_h5ad(tmp_path / "filtered.h5ad")
    masks = ["mine", given.obs["mine"].to_numpy(), given.obs["mine"][::-1]]
    for cells in (barcodes, set(barcodes), clean[20:], tmp_path / "cells.txt", tmp_path / "filtered.h5ad", *masks):
        assert_same_result(limpid.sweep(given, cells=cells), expected)
    with pytest.raises(ValueError, match="none of its barcodes"):
        limpid.sweep(given, cells=given.obs["mine"].reset_index(drop=True)[::-1])
    with pytest.warns(limpid.LimpidWarning, match=r"\[unmatched_barcodes\] 1 barcodes of cells"):
        limpid.sweep(given, cells=[*barcodes, "AAAA"])


def test_labels_may_be_given_in_many_ways(raw, clean, by_program, tmp_path):
    names = clean.obs["cell_type"].astype(str) + " cell"
    names.to_csv(tmp_path / "labels.csv")
    expected = by_program("sweep", {"raw": raw}, labels=tmp_path / "labels.csv")
    assert set(expected.obs["celltype"]) == set(names)
    for labels in (names[::-1], names.to_dict(), names.reindex(raw.obs_names).to_numpy(), tmp_path / "labels.csv"):
        found = limpid.sweep(raw, labels=labels)
        assert_equal(found.X, expected.X)
        assert list(found.obs["celltype"]) == list(expected.obs["celltype"])
    with pytest.warns(limpid.LimpidWarning, match="1 barcodes of labels"):
        found = limpid.sweep(raw, labels={"unknown": "NA"} | dict.fromkeys(clean.obs_names, "NA"))
    assert set(found.obs["celltype"]) == {"NA"}


def test_an_index_gives_up_the_name_of_a_new_column(clean, tmp_path):
    given = clean.copy()
    given.obs_names = given.obs_names.rename("cluster")
    limpid.integrate(given, embedding_only=True, **QUICK).write_h5ad(tmp_path / "result.h5ad")
    assert list(ad.read_h5ad(tmp_path / "result.h5ad").obs_names) == list(given.obs_names)


def test_entries_of_uns_agree_if_they_would_once_saved(clean):
    square = np.arange(4).reshape(2, 2)
    first, second = clean[:120].copy(), clean[120:].copy()
    first.uns = {"same": square.tolist(), "words": ["a", "bc"], "other": square}
    second.uns = {"same": square, "words": np.array(["a", "bc"], object), "other": square.view(float)}
    uns = limpid.integrate([first, second], embedding_only=True, **QUICK).uns
    assert {"same", "words"} < set(uns) and list(uns["by_input"]["input1"]) == ["other"]


def test_a_reference_may_have_been_edited(clean, fitted):
    reference = fitted[fitted.obs["batch"] != fitted.obs["batch"].iloc[0]].copy()
    expected = limpid.apply(reference, clean, transfer="cell_type")
    reference.X = np.full(reference.shape, np.nan)
    assert_same_result(limpid.apply(reference[:, :10], clean, transfer="cell_type"), expected)
