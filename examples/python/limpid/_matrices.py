"""The matrices that src/matrices.hpp borrows and makes, and the copying of the inputs' others into a result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from . import _core
from ._tables import is_masked

VALUES_PER_BLOCK = 1 << 22  # of a dense matrix; bounds the scratch memory, and the wait for Ctrl-C


def _is_plain(matrix: Any) -> bool:
    """Whether C++ has such numbers, and can step from one to the next."""
    values = matrix.data if sparse.issparse(matrix) else matrix
    return bool(values.dtype.isnative and values.dtype.char in "?bBhHiIlLqQfd" and values.flags.aligned)


def readable(matrix: Any) -> Any:
    """The same matrix, unless C++ cannot read it in place."""
    if is_masked(matrix):
        raise ValueError("some values of the matrix are masked; fill them, or drop their cells or genes")
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix)
    elif matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    if matrix.ndim != 2 or matrix.dtype.kind not in "biufO":
        raise ValueError(f"the matrix must hold real numbers, and holds {matrix.dtype}")
    return matrix if _is_plain(matrix) else matrix.astype(np.float32)


def csr_of(data: Any, indices: Any, indptr: Any, shape: list[int]) -> Any:
    return sparse.csr_matrix((data, indices, indptr), shape=tuple(shape))


@dataclass
class Part:
    """One input's matrix, and the place in the whole of each of its rows and columns, or -1."""

    matrix: Any
    rows: Any
    columns: Any


def _stays(places: Any, size: int) -> bool:
    return np.array_equal(places, np.arange(size))


def _sparse_rows(part: Part, width: int) -> Any:
    """A part's rows that have a place. They may share its arrays."""
    _core.stop_if_asked()
    matrix = part.matrix if part.rows.min() >= 0 else part.matrix[part.rows >= 0]
    rows = sparse.csr_matrix(matrix if sparse.issparse(matrix) else readable(matrix))
    if _stays(part.columns, width):
        return rows
    kept = part.columns >= 0
    rows = rows if kept.all() else rows[:, kept]
    return csr_of(rows.data, part.columns[kept][rows.indices], rows.indptr, [rows.shape[0], width])


def _sparse_whole(parts: list[Part], shape: list[int]) -> Any:
    blocks = [_sparse_rows(part, shape[1]) for part in parts]
    whole = sparse.vstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]
    if sparse.issparse(parts[0].matrix) and np.may_share_memory(whole.data, parts[0].matrix.data):
        whole = whole.copy()
    _core.stop_if_asked()
    places = np.concatenate([part.rows[part.rows >= 0] for part in parts])
    if (np.diff(places) < 0).any():
        whole = whole[np.argsort(places)]
    lengths: Any = np.zeros(shape[0] + 1, np.int64)
    lengths[np.sort(places) + 1] = np.diff(whole.indptr)
    whole = csr_of(whole.data, whole.indices, np.cumsum(lengths), shape)
    whole.sort_indices()
    return whole


def _dense_whole(parts: list[Part], shape: list[int]) -> Any:
    whole = np.zeros(shape, np.result_type(*(part.matrix.dtype for part in parts)))
    flat = whole.reshape(shape[0], -1)
    step = max(1, VALUES_PER_BLOCK // max(1, flat.shape[1]))
    for part in parts:
        rows, columns = np.flatnonzero(part.rows >= 0), np.flatnonzero(part.columns >= 0)
        for some in np.split(rows, range(step, len(rows), step)):
            _core.stop_if_asked()
            block = np.asarray(part.matrix[some]).reshape(len(some), len(part.columns))
            if _stays(part.columns, flat.shape[1]):
                flat[part.rows[some]] = block
            else:
                flat[np.ix_(part.rows[some], part.columns[columns])] = block[:, columns]
    return whole


def _pandas_whole(parts: list[Part], rows: int) -> Any:
    kept = [part.matrix.iloc[part.rows >= 0].set_axis(part.rows[part.rows >= 0]) for part in parts]
    return pd.concat(kept).reindex(range(rows))


def put_together(parts: list[Part], shape: list[int], mostly_gaps: bool) -> Any:
    """A limpid::io::WholeMatrix, which shares no memory with its parts."""
    first = parts[0]
    are_pandas = [isinstance(part.matrix, pd.Series | pd.DataFrame) for part in parts]
    if all(are_pandas):
        return _pandas_whole(parts, shape[0])
    if any(are_pandas):
        raise ValueError("it is a data frame in only some of the inputs")
    if len(parts) == 1 and getattr(first.matrix, "format", "") == "csc":
        return _sparse_whole([Part(first.matrix.T, first.columns, first.rows)], shape[::-1]).T
    could_be_sparse = len(shape) == 2 and first.matrix.dtype.kind in "biuf"
    if any(sparse.issparse(part.matrix) for part in parts) or (mostly_gaps and could_be_sparse):
        return _sparse_whole(parts, shape)
    return _dense_whole(parts, shape)
