"""Errors, warnings, help, types and the report, as a Python user expects them."""

import html
import inspect
import re
import warnings
from pathlib import Path

import anndata as ad
import limpid
import numpy as np
import pytest
from conftest import QUICK, program, python


def changed(adata, change):
    made = adata.copy()
    change(made.X)
    return made


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"layer": "nope"}, r"adata: it has no matrix 'nope'; its layers are 'raw'\. Name one with layer="),
        ({"batch": "--batch"}, r"adata: there is no column '--batch'"),
        ({"batch": "batch", "batch_name": "b"}, "batch_name= excludes batch="),
        ({"embedding_only": True, "layers": "counts"}, "a fit with embedding_only=True has no layers"),
        ({"clusters": -1}, "clusters must be a whole number from 0"),
        ({"clusters": 2.5}, "clusters must be a whole number from 0"),
        ({"resolution": np.nan}, "resolution must be a number from 0"),
        ({"clusters": 2, "resolution": 1}, "the number of clusters or the resolution, not both"),
        ({"threads": 0}, "threads must be a whole number from 1"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"method": "best"}, "method must be 'default' or 'published'"),
        ({"memory": "lots"}, "memory must be a number of bytes or a size"),
        ({"memory": "1.5MB"}, "and the budget is 2 MB; raise memory="),
    ],
)
def test_bad_options(clean, keywords, message):
    with pytest.raises(ValueError, match=message):
        limpid.integrate(clean, **keywords)


def test_bad_matrices(raw, clean):
    faults = {
        r"adata\[1\]: .* seems to be a raw matrix\. Run limpid\.sweep\(\) on it": raw,
        "not counts: they look normalised": ad.AnnData(clean.X.log1p()),
        "NaN or infinite": changed(clean, lambda x: x.data.put(-1, np.nan)),
        "an index outside its shape": changed(clean, lambda x: x.indices.put(-1, 10**6)),
        "indptr does not rise": changed(clean, lambda x: x.indptr.put(1, 10**9)),
        "no barcodes or no features": clean[:0],
        "no matrix 'X'": ad.AnnData(obs=clean.obs),
        "are masked": ad.AnnData(np.ma.masked_equal(clean.X.toarray(), 1)),
        "real numbers": ad.AnnData(clean.X.astype(complex)),
    }
    for message, adata in faults.items():
        with pytest.raises(ValueError, match=message):
            limpid.integrate([clean, adata])


def test_other_mistakes(raw, clean, fitted):
    for error, message, call in [
        (
            TypeError,
            "unexpected keyword argument 'cluster'. Did you mean 'clusters'",
            lambda: limpid.integrate(clean, cluster=2),
        ),
        (TypeError, "umap must be True or False", lambda: limpid.integrate(clean, umap="no")),
        (TypeError, "clusters must be a number", lambda: limpid.integrate(clean, clusters="3")),
        (TypeError, "adata must be an AnnData, not str", lambda: limpid.integrate("clean.h5ad")),
        (ValueError, "there is no input", lambda: limpid.integrate([])),
        (ValueError, "cells has 2 values", lambda: limpid.sweep(raw, cells=[True, False])),
        (ValueError, "cells: none of its barcodes", lambda: limpid.sweep(raw, cells=["nope"])),
        (ValueError, "labels='nope' is neither a file nor a column", lambda: limpid.sweep(raw, labels="nope")),
        (ValueError, r"fitted: it holds no model; .* limpid\.integrate\(\)", lambda: limpid.apply(clean, clean)),
        (ValueError, "fitted: it has no gene 'nope'", lambda: limpid.decode(fitted, "nope")),
        (ValueError, "there is no column 'nope'", lambda: limpid.report(fitted, color="nope")),
        (ValueError, "no longer those of its model", lambda: limpid.report(fitted[:, ::-1])),
        (ValueError, "color= and inputs= are for", lambda: limpid.report(clean, color="batch")),
        (ValueError, "takes no / there", lambda: limpid.integrate({"runs/a": clean})),
        (ValueError, "^run --old/cells.txt: ", lambda: limpid.sweep(raw, cells=Path("run --old/cells.txt"))),
        (TypeError, "clusters must be a number", lambda: limpid.integrate(clean, clusters=True)),
        (ValueError, "a report is of results of", lambda: limpid.report([])),
        (ValueError, "a report is of results of", lambda: limpid.report(raw)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_warnings_point_at_the_caller_and_notes_can_be_silenced(clean, capsys):
    given = ad.AnnData(clean.X.log1p(), layers={"counts": clean.X}, uns={"lost": (name for name in "ab")})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = limpid.integrate(given, embedding_only=True, **QUICK)
    assert [(own.message.code, own.filename) for own in caught] == [("not_carried", __file__)]
    assert list(result.uns["limpid"]["warnings"]) == ["not_carried"]
    assert "note: The counts of adata were taken from layers/counts." in capsys.readouterr().err
    limpid.integrate(given, embedding_only=True, quiet=True, **QUICK)
    assert capsys.readouterr() == ("", "")


def test_each_sample_of_a_loop_gets_its_warning(clean):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for _ in range(2):
            limpid.sweep(clean)
    assert [own.message.code for own in caught].count("already_filtered") == 2


def test_samples_in_one_matrix_are_not_silently_one_batch(swept):
    joined = ad.concat(swept, label="sample", index_unique="-")
    del joined.obs["batch"]
    quick = {"embedding_only": True, **QUICK}
    with pytest.warns(limpid.LimpidWarning, match=r"\[one_batch\].* obs\['sample'\] has .* with batch="):
        limpid.integrate(joined, **quick)
    assert "one_batch" not in limpid.integrate(joined, batch_name="all", **quick).uns["limpid"]["warnings"]


@pytest.mark.parametrize("command", ["sweep", "integrate", "apply", "decode"])
def test_every_option_of_a_command_is_a_documented_keyword(command):
    flags = set(re.findall(r"^ +(?:-\w,)?--([a-z-]+)", program(command, "--help").stdout, re.MULTILINE))
    options = {flag.replace("-", "_") for flag in flags - {"help", "output", "rows"}}
    function = getattr(limpid, command)
    keywords = set(inspect.signature(function).parameters)
    assert options == keywords - {"adata", "fitted"}
    assert keywords <= set(re.findall(r"^(\w+)(?: : .*)?$", function.__doc__, re.MULTILINE))


def test_a_type_checker_knows_the_keywords(tmp_path):
    (tmp_path / "use.py").write_text(
        "import limpid\n"
        "def use(adata) -> str:\n"
        "    limpid.integrate([adata], batch=['a', 'b'], resolution=1, naive=True)\n"
        "    limpid.integrate(adata, clusters='3')\n"
        "    limpid.sweep(adata, clusters=3)\n"
        "    return limpid.report(adata).html\n"
    )
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\n[mypy-anndata.*,numpy.*,pandas.*,scipy.*,tqdm.*]\nfollow_imports = skip\n"
    )
    said = python("import mypy.api; print(mypy.api.run(['use.py'])[0])", cwd=tmp_path).stdout
    assert re.findall(r"use.py:(\d+): error", said) == ["4", "5"], said


def test_a_report_shows_in_a_notebook_and_keeps_names_as_text(clean):
    name = '"><script>alert(1)'
    report = limpid.report({name: clean})
    frame = re.fullmatch(r'<iframe [^>]*sandbox[^>]* srcdoc="([^"<>]*)"></iframe>', report._repr_html_())
    assert html.unescape(frame[1]) == report.html
    assert "<script" not in report.html and name in html.unescape(report.html)


def test_a_report_draws_its_own_map_if_the_result_has_none(fitted):
    without = fitted.copy()
    del without.obsm["X_umap"]
    assert limpid.report(without).html.count("<svg") == limpid.report(fitted).html.count("<svg") > 5
    without.obs["odd/even"] = np.arange(without.n_obs) % 2
    assert "odd/even" in limpid.report(without, color="odd/even").html


def test_a_report_replaces_only_a_report(raw, clean, tmp_path):
    limpid.report(clean).write(tmp_path / "page.html")
    limpid.sweep(raw, report=tmp_path / "page.html")
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(ValueError, match="would be overwritten"):
        limpid.sweep(raw, report=tmp_path / "mine.html")
    with pytest.raises(ValueError, match="no matrix"):
        limpid.sweep(raw, report=tmp_path / "never.html", layer="nope")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.html", "page.html"]
    assert (tmp_path / "mine.html").read_text() == "mine"
