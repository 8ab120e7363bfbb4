"""Runs the blocks of docs/python.md and of the README as a reader would."""

import re
import subprocess

import matplotlib
import pandas as pd
import pytest
from conftest import ROOT, program
from sklearn.metrics import adjusted_rand_score

matplotlib.use("Agg")
pytestmark = pytest.mark.filterwarnings("ignore:.*non-interactive", "ignore:Variable names are not unique")


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_page_on_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = {}
    for language, code in blocks_of("docs/python.md"):
        if language == "sh":
            subprocess.run(["bash", "-ec", code], check=True)
        else:
            exec(code, made)
    assert adjusted_rand_score(made["study"].obs["true_type"], made["study"].obs["cell_type"]) > 0.9
    assert adjusted_rand_score(made["placed"].obs["true_type"], made["placed"].obs["predicted"]) > 0.9
    assert "counts_changed" not in made["smooth"].uns["limpid"]["warnings"]
    assert pd.read_csv("tables/pseudobulk_groups.csv")["cells"].sum() == made["study"].n_obs
    assert "<svg" in (tmp_path / "report.html").read_text()


def test_the_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["day_1", "day_2"]):
        size = {"cells": 200, "empties": 1500, "genes": 600, "batches": 1}
        program("simulate", "-o", f"{name}/outs/raw_feature_bc_matrix.h5", seed=seed, **size)
    made = {}
    (code,) = [code for language, code in blocks_of("README.md") if language == "python"]
    exec(code, made)
    assert made["study"].obs["batch"].value_counts().to_dict() == pytest.approx({"day_1": 200, "day_2": 200}, abs=5)
