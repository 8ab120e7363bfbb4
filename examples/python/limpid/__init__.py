"""Clean, batch-corrected, clustered cells from raw single-cell counts.

`sweep` cleans a raw sample, `integrate` joins samples, `apply` places later cells among them, and `decode` gives
denoised values of chosen genes. Each leaves its input as it is, and returns a new AnnData with the fields and the
values that the `limpid` command of its name writes. `report` draws what they found.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from anndata import AnnData

from . import _barcodes, _calls, _core, _keywords, _running, _tree
from ._messages import LimpidWarning
from ._report import Report

__all__ = ["LimpidWarning", "Report", "apply", "decode", "integrate", "report", "sweep"]
__version__: str = _core.version

_Inputs: TypeAlias = AnnData | Iterable[AnnData] | Mapping[Any, AnnData]
_Names: TypeAlias = str | Iterable[str]
_Path: TypeAlias = str | os.PathLike[str]


@_keywords.documented
def sweep(
    adata: AnnData,
    *,
    cells: _Path | AnnData | Iterable[Any] | None = None,
    expect_cells: int | None = None,
    labels: _Path | Iterable[Any] | None = None,
    load_groups: str | None = None,
    library: str | None = None,
    one_library: bool = False,
    fractional: bool = False,
    report: _Path | None = None,
    method: Literal["default", "published"] = "default",
    layer: str | None = None,
    feature_type: str | None = None,
    threads: int | None = None,
    seed: int = _core.default_seed,
    memory: float | str | None = None,
    quiet: bool = False,
    **tuning: Any,
) -> AnnData:
    """Calls the cells of one sample, removes their ambient and bulk contamination, and flags doublets and poor cells.

    Parameters
    ----------
    adata
        Counts of all barcodes, with the empty droplets if you have them.
    cells
        Which barcodes are cells: their names, True or False for each, a column of obs with those, the filtered matrix
        as an AnnData, or a file. By default they are called.
    expect_cells
        A hint for cell calling.
    labels
        Cell types: a column of obs, a value for each barcode, a Series or a dict by barcode, or a file. By default
        obs["celltype"], or else they are found.
    load_groups
        A column of obs, such as the well, whose groups share their amount of soup.
    library
        A column of obs whose groups are called and cleaned apart. By default the GEM well, else obs["batch"].
    one_library
        All barcodes share one soup.
    fractional
        Expected counts in place of whole numbers.
    report
        Also write the report to this HTML file.
    method
        "published" is CellSweep's own estimator.

    Returns
    -------
    The cells alone. X has their cleaned counts and layers["raw"] those from before; obs has is_doublet, qc_pass and
    what was removed.
    """
    keywords = _keywords.keywords_of(sweep, locals())
    given = _tree.input_of(adata, "adata", _calls.groupings_in(keywords))
    keywords |= {"cells": _barcodes.cells_of(cells, adata), "labels": _barcodes.labels_of(labels, adata)}
    return _calls.result_of(lambda job: job.sweep(given), keywords)


@_keywords.documented
def integrate(
    adata: _Inputs,
    batch: _Names | None = None,
    condition: str | None = None,
    *,
    batch_name: str | None = None,
    layers: _Names | None = None,
    embedding_only: bool = False,
    umap: bool = False,
    report: _Path | None = None,
    method: Literal["default", "published"] = "default",
    layer: str | None = None,
    feature_type: str | None = None,
    threads: int | None = None,
    seed: int = _core.default_seed,
    memory: float | str | None = None,
    quiet: bool = False,
    **tuning: Any,
) -> AnnData:
    """Corrects batches, clusters the cells and denoises their counts.

    Parameters
    ----------
    adata
        Counts of cells: an AnnData, a list of them, or a dict whose keys name them. Their genes may differ.
    batch
        A column of obs, or one for each batch factor. By default the inputs, obs["batch"] and the GEM wells.
    condition
        The column of a difference under study. It is aligned in the embedding, and kept in denoised counts.
    batch_name
        One batch for all inputs.
    layers
        Of "counts", "zscores" and "dispersions", or "none". By default the counts, if they take at most 2 GiB.
    embedding_only
        Fit no count models, which is quicker and gives no denoised values.
    umap
        Also store obsm["X_umap"].
    report
        Also write the report to this HTML file, and store obsm["X_umap"].
    method
        "published" is CarDEC's own method. Its constants replace the defaults below.

    Returns
    -------
    All cells with their counts in X. It has obsm["X_cardec"], obs["cluster"] and obs["subcluster"], the graph that
    `scanpy.pp.neighbors` would store, layers["denoised_counts"], and the model in uns["limpid"].
    """
    keywords = _keywords.keywords_of(integrate, locals())
    keywords["umap"] = umap or report is not None
    inputs = _tree.inputs_of(adata, "adata", _calls.groupings_in(keywords))
    return _calls.result_of(lambda job: job.integrate(inputs), keywords, inputs)


@_keywords.documented
def apply(
    fitted: AnnData,
    adata: _Inputs,
    batch: _Names | None = None,
    condition: str | None = None,
    *,
    batch_name: str | None = None,
    transfer: str | None = None,
    layers: _Names | None = None,
    umap: bool = False,
    layer: str | None = None,
    feature_type: str | None = None,
    threads: int | None = None,
    seed: int = _core.default_seed,
    memory: float | str | None = None,
    quiet: bool = False,
) -> AnnData:
    """Places new cells in a fitted model, without training.

    Parameters
    ----------
    fitted
        A result of `integrate` or `apply`. It may have been filtered, annotated or normalised since.
    adata
        Counts of the new cells: an AnnData, a list of them, or a dict whose keys name them.
    batch
        A column of obs, or one for each batch factor. A batch that the model knows by name keeps its offsets.
    condition
        The column of a difference under study.
    batch_name
        One batch for all inputs. If the model knows it, its offsets are used.
    transfer
        Name the new cells from this column of the obs of `fitted`.
    layers
        Of "counts", "zscores" and "dispersions", or "none". By default the counts, if they take at most 2 GiB.
    umap
        If `fitted` has no obsm["X_umap"] to place the cells on, make one of their own.

    Returns
    -------
    The new cells, with the fields that `integrate` gives but for the subclusters. obs has is_novel and novelty and,
    with `transfer`, predicted and prediction_confidence.
    """
    keywords = _keywords.keywords_of(apply, locals())
    groupings = _calls.groupings_in(keywords)
    reference = _tree.input_of(fitted, "fitted", groupings)
    inputs = _tree.inputs_of(adata, "adata", groupings)
    return _calls.result_of(lambda job: job.apply(reference, inputs), keywords)


@_keywords.documented
def decode(
    fitted: AnnData,
    genes: _Names,
    *,
    layers: _Names = "counts",
    threads: int | None = None,
    seed: int = _core.default_seed,
    memory: float | str | None = None,
    quiet: bool = False,
) -> AnnData:
    """Gives denoised values of chosen genes. They are for plots and clustering, and not for tests.

    Parameters
    ----------
    fitted
        A result of `integrate` or `apply`, or some of its cells.
    genes
        Symbols or ids.
    layers
        Of "counts", "zscores" and "dispersions". X gets the first.

    Returns
    -------
    The cells of `fitted` with their annotations, and only those genes.
    """
    keywords = _keywords.keywords_of(decode, locals())
    given = _tree.input_of(fitted, "fitted")
    return _calls.result_of(lambda job: job.decode(given), keywords)


@_keywords.documented
def report(
    result: _Inputs,
    *,
    inputs: _Inputs = (),
    color: _Names | None = None,
    layer: str | None = None,
    threads: int | None = None,
    seed: int = _core.default_seed,
    quiet: bool = False,
) -> Report:
    """Draws what `sweep` or `integrate` found, under a verdict on the study.

    Parameters
    ----------
    result
        A result of `integrate`; or one of `sweep`, a list of those, or a dict whose keys name them.
    inputs
        The results of `sweep` that were integrated. Their warnings and their share of molecules in cells then count.
    color
        Up to ten columns of obs to colour the maps by. By default those that were given as batch and condition.

    Returns
    -------
    The page. As a cell's last value it shows in a notebook, and `write` saves it.
    """
    keywords = _keywords.keywords_of(report, locals())
    results = _tree.inputs_of(result, "result", _calls.groupings_in(keywords))
    earlier = _tree.inputs_of(inputs, "inputs")
    return Report(_running.run(lambda job: job.report(results, earlier), keywords))
