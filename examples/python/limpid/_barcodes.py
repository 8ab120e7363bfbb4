"""The forms that `cells` and `labels` may have, as the three that src/sweep.hpp takes."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from ._tables import Column, Table, as_saved, column_of, table_of


def _table_of(values: pd.Series, name: str) -> Table:
    return table_of(as_saved(values.to_frame(name), [name]))


def _is_by_barcode(given: Any, adata: AnnData) -> bool:
    """Otherwise its values are in the matrix's order."""
    if not isinstance(given, pd.Series) or given.index.equals(pd.RangeIndex(len(given))):
        return False
    return not given.index.equals(adata.obs_names)


def _of_each(values: pd.Series, keyword: str, adata: AnnData) -> Column:
    if len(values) != adata.n_obs:
        raise ValueError(f"{keyword} has {len(values)} values, and adata has {adata.n_obs} barcodes")
    return _table_of(values.reset_index(drop=True), keyword).columns[keyword]


def cells_of(given: Any, adata: AnnData) -> str | Table | Column | None:
    if isinstance(given, str) and given in adata.obs:
        if pd.api.types.infer_dtype(adata.obs[given]) != "boolean":
            raise ValueError(f"cells names the column {given!r}, which must hold True and False")
        given = adata.obs[given]
    if isinstance(given, str) and given and not os.path.exists(os.path.expanduser(given)):
        raise ValueError(f"cells={given!r} is neither a file nor a column of obs")
    if given is None or isinstance(given, str | os.PathLike):
        return os.path.expanduser(given) if given else None
    if isinstance(given, AnnData):
        return table_of(given.obs)
    if isinstance(given, pd.DataFrame):
        raise TypeError("cells must be one column or the index, and not a DataFrame")
    values = pd.Series(list(given) if isinstance(given, set | frozenset) else given)
    if values.empty:
        raise ValueError("cells is empty")
    kind = pd.api.types.infer_dtype(values)
    if kind == "boolean" and _is_by_barcode(values, adata):
        return _table_of(values, "is_cell")
    if kind == "boolean":
        return _of_each(values.astype("boolean").fillna(False).astype(bool), "cells", adata)
    barcodes = column_of(np.asarray(values, dtype=object))
    if barcodes is None:
        raise TypeError("cells must be barcodes, True or False for each barcode, an AnnData or a file")
    return Table(barcodes, "", {})


def labels_of(given: Any, adata: AnnData) -> str | Table | Column | None:
    if given is None or isinstance(given, str | os.PathLike):
        return os.path.expanduser(given) if given else None
    if isinstance(given, pd.DataFrame):
        raise TypeError("labels must be one column, and not a DataFrame")
    values = pd.Series(dict(given) if isinstance(given, Mapping) else given)
    return _table_of(values, "celltype") if _is_by_barcode(values, adata) else _of_each(values, "labels", adata)
