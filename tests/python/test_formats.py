import json
import resource
import signal
import subprocess
import time

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
import scipy.sparse as sp
from conftest import PROGRAM, limpid, opened

COUNTS = np.random.default_rng(0).poisson(1.0, (400, 300)).astype(np.float32)


def small(x=None, **parts):
    return ad.AnnData(sp.csr_matrix(COUNTS) if x is None else x, **parts)


def assert_read(path, matrix="X"):
    facts = json.loads(limpid("info", path, "--json").stdout)
    assert (facts["barcodes"], facts["features"], facts.get("matrix", "X")) == (*COUNTS.shape, matrix)
    limpid("sweep", path, "-o", path.with_name("out.h5ad"))
    assert np.array_equal(opened(path.with_name("out.h5ad")).layers["raw"].toarray(), COUNTS)


@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
@pytest.mark.parametrize("layout", [sp.csr_matrix, sp.csc_matrix, np.array])
def test_h5ad_of_every_layout(tmp_path, layout, compression):
    dtype = {None: np.uint16, "gzip": np.float64, "lzf": np.int32}[compression]
    small(layout(COUNTS.astype(dtype))).write_h5ad(tmp_path / "in.h5ad", compression=compression)
    assert_read(tmp_path / "in.h5ad")


def test_counts_are_found_behind_normalised_values(tmp_path):
    data = small()
    sc.pp.log1p(data)
    data.write_h5ad(tmp_path / "in.h5ad")
    assert "logged" in limpid("info", tmp_path / "in.h5ad").stdout
    assert "normalised" in limpid("sweep", tmp_path / "in.h5ad", "-o", tmp_path / "o.h5ad", status=2).stderr
    data.raw = small()
    data.write_h5ad(tmp_path / "in.h5ad")
    assert_read(tmp_path / "in.h5ad", "raw/X")
    data.layers["counts"] = COUNTS
    data.write_h5ad(tmp_path / "in.h5ad")
    assert_read(tmp_path / "in.h5ad", "layers/counts")


def test_loom_and_two_genomes_of_cell_ranger_2(tmp_path):
    names = np.array([f"name{i}" for i in range(400)], "S7")
    with h5py.File(tmp_path / "in.loom", "w") as file:
        file.create_dataset("matrix", data=COUNTS.T, chunks=(64, 64), compression="gzip")
        file["col_attrs/CellID"], file["row_attrs/Gene"] = names, names[:300]
    assert_read(tmp_path / "in.loom", "matrix")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for genome, genes in (("hg19", slice(0, 100)), ("mm10", slice(100, 300))):
            part = sp.csr_matrix(COUNTS[:, genes].astype(np.int32))
            arrays = {"data": part.data, "indices": part.indices.astype(np.int64), "indptr": part.indptr}
            arrays |= {"shape": part.shape[::-1], "barcodes": names, "genes": names[genes], "gene_names": names[genes]}
            for name, values in arrays.items():
                file.create_dataset(f"{genome}/{name}", data=values, compression="gzip", shuffle=True)
    assert_read(tmp_path / "in.h5")


def test_annotations_and_other_feature_types_are_kept(tmp_path):
    data = small()
    data.obs = pd.DataFrame(
        {
            "donor": pd.Categorical([2, 1, None, 1] * 100, ordered=True),
            "age": pd.array([40, None] * 200, "Int64"),
            "treated": pd.array([True, None] * 200, "boolean"),
            "note": [f"Zoë {i}" for i in range(400)],
            "total_counts": -1.0,
        },
        index=data.obs_names,
    )
    data.var["feature_types"] = ["Antibody Capture"] * 10 + ["Gene Expression"] * 290
    data.obsm = {"spatial": COUNTS[:, :2], "table": data.obs[["note"]].copy(), "sparse": sp.csr_matrix(COUNTS[:, :5])}
    data.uns["images"] = {"scale": 0.5}
    data.write_h5ad(tmp_path / "in.h5ad")
    assert "total_counts_input" in limpid("sweep", tmp_path / "in.h5ad", "-o", tmp_path / "out.h5ad").stdout
    result = opened(tmp_path / "out.h5ad")
    pd.testing.assert_frame_equal(result.obs.iloc[:, :4], data.obs.iloc[:, :4])
    assert np.array_equal(result.obsm["spatial"], COUNTS[:, :2]) and result.uns["images"] == {"scale": 0.5}
    assert result.obsm["table"].equals(data.obsm["table"]) and (result.obsm["sparse"] != data.obsm["sparse"]).nnz == 0
    assert np.array_equal(result.X[:, :10].toarray(), COUNTS[:, :10])


@pytest.mark.parametrize("options", [[], ["--fractional"]])
def test_scanpy_reads_every_output_format_alike(study, tmp_path, options):
    for name in ("out.h5ad", "out.h5", "out"):
        limpid("sweep", study / "batch0.h5ad", "-o", tmp_path / name, *options)
    result = opened(tmp_path / "out.h5ad")
    for other in (sc.read_10x_h5(tmp_path / "out.h5"), sc.read_10x_mtx(tmp_path / "out")):
        assert other.obs_names.equals(result.obs_names) and other.var_names.equals(result.var_names)
        assert (other.X != result.X).nnz == 0
    assert np.allclose(result.X.sum(axis=1).A1, result.obs["total_counts"], rtol=1e-4)
    raw = result.layers["raw"]
    assert np.allclose(100 * raw[:, :13].sum(axis=1).A1 / raw.sum(axis=1).A1, result.obs["pct_counts_mt"])


def set_entry(name, index, value):
    return lambda file: file[name].__setitem__(index, value)


def claim_too_much(file):
    del file["X/data"]
    file.create_dataset("X/data", (10**12,), "f4", chunks=(1000,))


@pytest.mark.parametrize(
    "damage, cause",
    [
        (set_entry("X/indices", 7, 300), "outside"),
        (set_entry("X/indices", 7, -1), "outside"),
        (set_entry("X/indptr", 200, -(2**31)), "wrapped"),
        (set_entry("X/data", -1, np.nan), "NaN"),
        (set_entry("X/data", -1, -1), "negative"),
        (lambda file: file["X"].attrs.modify("shape", [401, 300]), "401 barcodes"),
        (lambda file: file["X"].attrs.modify("shape", [10**12, 300]), "limits"),
        (lambda file: file.pop("X/indptr"), "missing"),
        (claim_too_much, "limits"),
    ],
)
def test_a_damaged_file_gets_one_message_and_spares_the_output(tmp_path, damage, cause):
    small().write_h5ad(tmp_path / "in.h5ad")
    with h5py.File(tmp_path / "in.h5ad", "r+") as file:
        damage(file)
    (tmp_path / "out.h5ad").write_text("earlier")
    for command in ("sweep", "integrate"):
        said = limpid(command, tmp_path / "in.h5ad", "-o", tmp_path / "out.h5ad", status=2).stderr
        assert "in.h5ad" in said and cause in said and said.count("\n") == 1
    assert (tmp_path / "out.h5ad").read_text() == "earlier"


@pytest.mark.parametrize("name", ["out.h5ad", "out.h5", "out"])
def test_a_full_disk_leaves_nothing(study, tmp_path, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    said = limpid("sweep", study / "batch0.h5ad", "-o", tmp_path / name, status=1, preexec_fn=limit).stderr
    assert "could not be written" in said and not list(tmp_path.iterdir())


def test_ctrl_c_leaves_the_earlier_result_and_nothing_else(tmp_path):
    (tmp_path / "out.h5ad").write_text("earlier")
    with subprocess.Popen([PROGRAM, "simulate", "--cells", "2000000", "-o", tmp_path / "out.h5ad"]) as process:
        while not any(path.stat().st_size > 1000 for path in tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
