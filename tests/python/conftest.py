"""These tests run the built program, and judge it with scanpy, anndata and scikit-learn."""

import os
import subprocess
import warnings
from pathlib import Path

import anndata as ad
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("LIMPID", ROOT / "build" / "limpid")).resolve()


def limpid(*arguments, status=0, **options):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stderr
    return done


def opened(path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return ad.read_h5ad(path)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Three raw samples and their sheet."""
    folder = tmp_path_factory.mktemp("study")
    size = ["--cells", 900, "--empties", 6000, "--genes", 2500, "--types", 4, "--doublets", 0.04]
    limpid("simulate", *size, "--samples", "-o", folder)
    return folder


@pytest.fixture(scope="session")
def batches(tmp_path_factory):
    path = tmp_path_factory.mktemp("batches") / "batches.h5ad"
    limpid("simulate", "--cells", 900, "--genes", 1500, "--types", 4, "-o", path)
    return path
