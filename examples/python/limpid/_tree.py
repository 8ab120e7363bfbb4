"""An AnnData as the tree of named elements that src/store.hpp walks, and a result's tree as an AnnData."""

import copy
import functools
import pickle
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from . import _matrices, _tables  # noqa: F401  (the compiled module calls both)

SLOTS = ("layers", "obsm", "obsp", "varm", "varp", "uns")


@dataclass
class Input:
    source: str  # what messages call it
    name: str  # what results call it; empty for limpid's choice
    root: Mapping[str, Any]


class _Lazy(Mapping[str, Any]):
    """Gets each element once, and only if it is wanted, since a view of an AnnData makes a copy each time."""

    def __init__(self, names: Iterable[str], get: Callable[[str], Any]) -> None:
        self._names = list(names)
        self._get = functools.cache(get)

    def __getitem__(self, name: str) -> Any:
        return self._get(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _slot(elements: Mapping[Any, Any]) -> _Lazy:
    keys = {str(key): key for key in elements if key is not None}  # anndata 0.13 lists X as the layer None
    return _Lazy(keys, lambda name: elements[keys[name]])


def _loaded(matrix: Any) -> Any:
    """A backed AnnData's `to_memory` would close its file."""
    if hasattr(matrix, "to_memory"):
        return matrix.to_memory()
    return matrix if sparse.issparse(matrix) else np.asanyarray(matrix)


def _root_of(adata: AnnData, groupings: Collection[str]) -> _Lazy:
    getters: dict[str, Callable[[], Any]] = {
        "obs": lambda: _tables.as_saved(adata.obs, groupings),
        "var": lambda: _tables.as_saved(adata.var),
        **{slot: functools.partial(_slot, getattr(adata, slot)) for slot in SLOTS},
    }
    if (matrix := adata.X) is not None:
        getters["X"] = lambda: _loaded(matrix)
    if (raw := adata.raw) is not None:
        getters["raw"] = lambda: _slot({"X": _loaded(raw.X), "var": _tables.as_saved(raw.var), "varm": _slot(raw.varm)})
    return _Lazy(getters, lambda name: getters[name]())


def input_of(adata: Any, source: str, groupings: Collection[str] = (), name: str = "") -> Input:
    """`groupings` are the columns of obs that the job may group cells by."""
    if not isinstance(adata, AnnData):
        raise TypeError(f"{source} must be an AnnData, not {type(adata).__name__}")
    if "/" in name:
        raise ValueError(f"{source}: a result names columns after its inputs, and h5ad takes no / there; rename it")
    return Input(source, name, _root_of(adata, groupings))


def inputs_of(given: Any, source: str, groupings: Collection[str] = ()) -> list[Input]:
    """Of one AnnData, a list of them or a dict."""
    if isinstance(given, Mapping):
        return [input_of(adata, f"{source}[{key!r}]", groupings, str(key)) for key, adata in given.items()]
    if isinstance(given, AnnData | str) or not isinstance(given, Iterable):
        return [input_of(given, source, groupings)]
    return [input_of(adata, f"{source}[{i}]", groupings) for i, adata in enumerate(given)]


def anndata_of(root: dict[str, Any]) -> AnnData:
    for holder, slot, frame in ((root, "obsm", "obs"), (root, "varm", "var"), (root.get("raw", {}), "varm", "var")):
        for element in holder.get(slot, {}).values():
            if isinstance(element, pd.DataFrame):
                element.index = holder[frame].index
    return AnnData(**root)


def is_dict(node: Any) -> bool:
    return isinstance(node, Mapping) and all(isinstance(key, str) for key in node)


def children(node: Any) -> list[str]:
    return list(node) if isinstance(node, pd.DataFrame) or is_dict(node) else []


def _keys_to(node: Any, path: str) -> list[str]:
    """Empty if there is no such element. A key may have a slash in it, and a user's own dict takes no path."""
    if not isinstance(node, Mapping | pd.DataFrame):
        return []
    if path in node:
        return [path]
    if not isinstance(node, _Lazy):
        return []
    for cut in (place for place, letter in enumerate(path) if letter == "/"):
        if path[:cut] in node and (rest := _keys_to(node[path[:cut]], path[cut + 1 :])):
            return [path[:cut], *rest]
    return []


def has(node: Any, path: str) -> bool:
    return bool(_keys_to(node, path))


def child(node: Any, path: str) -> Any:
    for key in _keys_to(node, path):
        node = node[key]
    return node


def strings(node: Any) -> list[str]:
    return [str(item) for item in np.ravel(np.asarray(node, dtype=object))]


def numbers(node: Any, dtype: str) -> Any:
    return np.ravel(np.asarray(node, dtype))


def text(node: Any) -> str | None:
    return node if isinstance(node, str) else None


def matrix_shape(node: Any) -> tuple[int, ...] | None:
    has_rows = sparse.issparse(node) or isinstance(node, np.ndarray | pd.Series | pd.DataFrame)
    return node.shape if has_rows and node.ndim > 0 and not _tables.is_masked(node) else None


def digest(node: Any) -> int:
    """Of the types and values that would be saved, so a list is as its array."""
    if sparse.issparse(node):
        rows = node.tocsr()
        return hash((node.format, rows.shape, digest(rows.indptr), digest(rows.indices), digest(rows.data)))
    if isinstance(node, Mapping):
        return hash(frozenset((key, digest(value)) for key, value in node.items()))
    if isinstance(node, pd.DataFrame):
        return hash((digest(node.index), *((name, digest(values)) for name, values in node.items())))
    try:
        array = np.asarray(node)
    except ValueError:  # a list of unlike items
        return hash(tuple(map(digest, node)))
    if array.dtype.hasobject or array.dtype.kind == "U":
        return hash((array.shape, *map(_digest_of_object, array.ravel().tolist())))
    return hash((array.shape, array.dtype, array.tobytes()))


def _digest_of_object(item: Any) -> int:
    try:
        return hash(item if isinstance(item, str) else pickle.dumps(item))
    except Exception:  # its class decides which
        return id(item)


def check_nesting(node: Any, outer: tuple[int, ...] = ()) -> None:
    if id(node) in outer:
        raise ValueError("it holds itself")
    if isinstance(node, Mapping | list):
        for element in node.values() if isinstance(node, Mapping) else node:
            check_nesting(element, (*outer, id(node)))


def copy_of(node: Any) -> Any:
    try:
        return copy.deepcopy(node)
    except Exception as error:  # its class decides which
        raise ValueError(f"it cannot be copied: {error}") from error
