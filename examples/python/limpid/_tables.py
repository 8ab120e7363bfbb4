"""pandas' and numpy's columns, to and from the plain parts that src/tables.hpp reads."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

UNNAMED_INDEX = "_index"
NUMBERS_AS_OBJECTS = ("boolean", "integer", "floating", "mixed-integer-float")
MASKED_ARRAYS = {
    "b": pd.arrays.BooleanArray,
    "i": pd.arrays.IntegerArray,
    "u": pd.arrays.IntegerArray,
    "f": pd.arrays.FloatingArray,
}


@dataclass
class Column:
    """As limpid::io::Column. Its values are a list of strings, or a flat array."""

    values: Any
    codes: Any = None
    missing: Any = None
    row_shape: Collection[int] = ()
    ordered: bool = False
    na_value: str = ""  # "NA" or "NaN" for pandas' two types of string


@dataclass
class Table:
    index: Column
    index_name: str
    columns: dict[str, Column]


def _column_of_strings(strings: Any) -> Column:
    missing = np.ravel(pd.isna(strings))
    column = Column(np.asarray(strings, dtype=object).ravel().tolist(), row_shape=strings.shape[1:])
    if isinstance(strings.dtype, pd.StringDtype):
        column.na_value = "NA" if strings.dtype.na_value is pd.NA else "NaN"
    if column.na_value or missing.any():
        column.missing = missing
        for row in np.flatnonzero(missing):
            column.values[row] = ""
    return column


def _column_of_categories(categorical: Any) -> Column | None:
    categories = column_of(categorical.categories)
    if categories is None:
        return None
    return replace(categories, codes=categorical.codes, missing=None, ordered=bool(categorical.ordered))


def is_masked(given: Any) -> bool:
    return isinstance(given, np.ma.MaskedArray) and bool(np.ma.is_masked(given))


def column_of(given: Any) -> Column | None:
    """None for what a Column cannot hold, such as dates."""
    is_array = isinstance(given, np.ndarray | pd.Series | pd.Index)
    if not is_array or given.ndim == 0 or 0 in given.shape[1:] or is_masked(given):
        return None
    dtype = given.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _column_of_categories(given.array)
    if isinstance(dtype, pd.SparseDtype):
        return None
    if dtype.kind in "OUT":
        are_strings = pd.api.types.infer_dtype(given.ravel() if given.ndim > 1 else given) in ("string", "empty")
        return _column_of_strings(given) if are_strings else None
    if dtype.kind not in MASKED_ARRAYS or dtype.itemsize > np.dtype(float).itemsize:
        return None
    if not isinstance(dtype, np.dtype):
        return Column(given.to_numpy(dtype.numpy_dtype, na_value=0), missing=np.asarray(given.isna()))
    return Column(np.ascontiguousarray(given, dtype.newbyteorder("=")).ravel(), row_shape=given.shape[1:])


def table_of(frame: pd.DataFrame) -> Table:
    """With those of its columns that a Column can hold."""
    index = column_of(frame.index)
    if index is None or not isinstance(index.values, list) or index.codes is not None:
        index = Column([str(name) for name in frame.index])
    columns = {name: column for name, values in frame.items() if (column := column_of(values)) is not None}
    return Table(index, UNNAMED_INDEX if frame.index.name is None else str(frame.index.name), columns)


def whole_table_of(given: Any) -> Table | None:
    if not isinstance(given, pd.DataFrame) or not all(isinstance(name, str) for name in given.columns):
        return None
    table = table_of(given)
    return table if len(table.columns) == given.shape[1] else None


def array_of(column: Column) -> Any:
    if column.codes is not None:
        categories = array_of(replace(column, codes=None))
        return pd.Categorical.from_codes(column.codes, categories, ordered=column.ordered)
    if not isinstance(column.values, list):
        if column.missing is not None:
            return MASKED_ARRAYS[column.values.dtype.kind](column.values, column.missing)
        return column.values.reshape(-1, *column.row_shape)
    strings = np.array(column.values, dtype=object)
    if column.missing is not None:
        strings[column.missing] = np.nan
    if column.na_value:
        return pd.array(strings, dtype="string" if column.na_value == "NA" else pd.StringDtype(na_value=np.nan))
    return strings.reshape(-1, *column.row_shape)


def frame_of(columns: dict[str, Any], index: Any, index_name: str) -> pd.DataFrame:
    arrays = {name: values.array if isinstance(values, pd.Series) else values for name, values in columns.items()}
    return pd.DataFrame(arrays, pd.Index(index, name=None if index_name == UNNAMED_INDEX else index_name))


def _text_of(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_saved(frame: pd.DataFrame, groupings: Collection[str] = ()) -> pd.DataFrame:
    """A copy of obs or var as `write_h5ad` would save it, so that a job finds the program's groups in their order.

    Columns of Python objects get the type of their values. The `groupings` become text if nothing else holds them.
    """
    saved = pd.DataFrame(frame).rename(columns=str)
    if not saved.columns.is_unique:
        raise ValueError(f"two columns are called {saved.columns[saved.columns.duplicated()][0]!r}; rename one")
    for name, values in saved.items():
        if values.dtype == object and pd.api.types.infer_dtype(values) in NUMBERS_AS_OBJECTS:
            saved[name] = values.convert_dtypes()
        if name in groupings and column_of(saved[name]) is None:
            saved[name] = values.astype(object).map(_text_of, na_action="ignore")
    AnnData().strings_to_categoricals(saved)
    return saved
