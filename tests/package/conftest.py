"""These tests use the installed package, and hold it to the program that came with it."""

import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import anndata as ad
import limpid
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests" / "python"))  # for generated.py

# A fit in a fraction of a second, which still takes every step.
QUICK = {"variable_genes": 100, "clusters": 3, "pretraining_epochs": 2, "refinement_epochs": 2, "counts_epochs": 2}
SLOTS = ("X", "obs", "var", "layers", "obsm", "varm", "obsp", "varp")


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::limpid.LimpidWarning")  # of tiny samples and quick fits


def program(*arguments, status=0, **keywords):
    """Keywords become flags."""
    for name, value in keywords.items():
        for one in value if isinstance(value, list) else [value]:
            arguments += (f"--{name.replace('_', '-')}", *([] if one is True else [one]))
    done = subprocess.run(["limpid", *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def python(code, *arguments, **options):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == 0, done.stderr
    return done


def assert_equal(found, expected, where=""):
    """In form, type and every bit."""
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_exact=True, obj=where)
    elif isinstance(expected, Mapping):
        assert set(found) == set(expected), where
        for key in expected:
            assert_equal(found[key], expected[key], f"{where}/{key}")
    elif sp.issparse(expected):
        assert found.format == expected.format, where
        np.testing.assert_array_equal(found.toarray(), expected.toarray(), where, strict=True)
    elif getattr(getattr(expected, "dtype", None), "names", None):
        assert_equal(pd.DataFrame(found), pd.DataFrame(expected), where)
    else:
        np.testing.assert_array_equal(found, expected, where, strict=True)


def assert_same_result(found, expected):
    """All but the paths that a record names."""
    for slot in SLOTS:
        assert_equal(getattr(found, slot), getattr(expected, slot), slot)
    assert (found.raw is None) == (expected.raw is None)
    for slot in ("X", "var", "varm") if found.raw is not None else ():
        assert_equal(getattr(found.raw, slot), getattr(expected.raw, slot), f"raw/{slot}")
    assert_equal(_without_paths(found.uns), _without_paths(expected.uns), "uns")


def _without_paths(uns):
    def without_paths(text):
        return re.sub(r"""/[^ "]+\.(h5ad|txt|csv)|adata(\[[^]]*\])?|(?<=:")(cells|labels|fitted)(?=")""", "", text)

    record = dict(uns["limpid"], summary=without_paths(uns["limpid"]["summary"]))
    record["warnings"] = {code: without_paths(message) for code, message in record["warnings"].items()}
    record["options"] = dict(record["options"], cells="", fitted="", labels="")
    return dict(uns, limpid=record)


@pytest.fixture
def by_program(tmp_path):
    """What a command makes of inputs that are saved under their names."""

    def run(command, inputs, **keywords):
        for name, adata in inputs.items():
            adata.copy().write_h5ad(tmp_path / f"{name}.h5ad")
        program(command, *(tmp_path / f"{name}.h5ad" for name in inputs), "-o", tmp_path / "out.h5ad", **keywords)
        return ad.read_h5ad(tmp_path / "out.h5ad")

    return run


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """Three raw samples."""
    folder = tmp_path_factory.mktemp("samples")
    program("simulate", "-o", folder, cells=750, empties=4500, genes=800, types=3, samples=True)
    return {path.stem: ad.read_h5ad(path) for path in sorted(folder.glob("*.h5ad"))}


@pytest.fixture(scope="session")
def raw(samples):
    return next(iter(samples.values()))


@pytest.fixture(scope="session")
def swept(samples):
    return {name: limpid.sweep(sample) for name, sample in samples.items()}


@pytest.fixture(scope="session")
def clean(swept):
    return next(iter(swept.values()))


@pytest.fixture(scope="session")
def fitted(swept):
    return limpid.integrate(swept, umap=True, **QUICK)
