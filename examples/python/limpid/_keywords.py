"""Gives a function the keywords that all share, and those of its method's own list of fields."""

import difflib
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from anndata import AnnData

from . import _core, _messages

Function = TypeVar("Function", bound=Callable[..., Any])

LISTS_OF_NAMES = ("batch", "layers", "genes", "color")
DESCRIPTIONS = {
    "layer": 'Where the counts are: "X", "raw" or a layer\'s name. By default they are found by their values.',
    "feature_type": 'The features to work on. By default "Gene Expression", or the only type.',
    "threads": "The most threads to use. By default one for each core that the process may use.",
    "seed": "One seed gives one result, on any number of threads.",
    "memory": 'A budget for the input and the work, in bytes or as text such as "8GB". By default the machine\'s.',
    "quiet": "Show no progress and no notes. Warnings still come.",
}


def documented(function: Function) -> Function:
    """Spells out `**tuning` in the signature, and adds those keywords and the shared ones to the docstring."""
    signature = inspect.signature(function)
    parameters = [own for own in signature.parameters.values() if own.kind != own.VAR_KEYWORD]
    described = [(name, meaning) for name, meaning in DESCRIPTIONS.items() if name in signature.parameters]
    for name, default, meaning in _core.tuning.get(function.__name__, []):
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
        described.append((f"{name} : {type(default).__name__}, default {default}", meaning))
    _messages.DEFAULTS.update({own.name: own.default for own in parameters})
    entries = "".join(f"\n{name}\n    {meaning}" for name, meaning in described)
    function.__doc__ = (inspect.getdoc(function) or "").replace("\n\nReturns\n", f"{entries}\n\nReturns\n")
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return function


def _listed(names: Any) -> Any:
    """A set, an Index or a generator becomes a list."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str | AnnData) else names


def keywords_of(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """A call's `arguments` with its tuning among them. It refuses a keyword that the method lacks, as Python would."""
    known = inspect.signature(function).parameters
    tuning: dict[str, Any] = arguments.get("tuning", {})
    for name in tuning.keys() - known.keys():
        guess = "".join(
            f". Did you mean {near!r}?" for near in difflib.get_close_matches(name.removesuffix("_key"), known, n=1)
        )
        raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}{guess}")
    lists = {name: _listed(arguments[name]) for name in LISTS_OF_NAMES if name in arguments}
    return arguments | tuning | lists
