"""The program's messages in a Python user's words."""

import re
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

FUNCTIONS = ("sweep", "integrate", "apply", "decode")
DEFAULTS: dict[str, object] = {}  # of every keyword; _keywords.documented fills it

# Users' own text stands in quotes, and stays as it is. So does a flag that is part of a command in backquotes.
_NAMES = re.compile(
    rf"(?<!\w)'[^']*'|`limpid (?P<function>{'|'.join(FUNCTIONS)})`|`[^`]*`"
    r"|(?<![\w-])--(?P<flag>[a-z][a-z-]*[a-z])(?: (?P<value>counts)\b| (?P<quoted>'[^']*'))?"
)


class LimpidWarning(UserWarning):
    """Something to know about a result. Its text starts with its `code` in brackets, as in `[few_cells]`."""

    @property
    def code(self) -> str:
        return str(self)[1:].partition("]")[0]


def _reworded(match: re.Match[str]) -> str:
    if match["function"]:
        return f"limpid.{match['function']}()"
    keyword = (match["flag"] or "").replace("-", "_")
    if keyword not in DEFAULTS:
        return match[0]
    if match["value"]:
        return f"{keyword}={match['value']!r}"
    return f"{keyword}={match['quoted'] or ('True' if DEFAULTS[keyword] is False else '')}"


def in_keywords(message: str) -> str:
    """--batch-name becomes batch_name=, and `limpid sweep` limpid.sweep()."""
    return _NAMES.sub(_reworded, message)


def tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(in_keywords(line), file=sys.stderr)


def warn(coded: Iterable[tuple[str, str]], caller: FrameType) -> None:
    """`warnings.warn` would show the same text from one line once, though it is of another sample each time."""
    place = caller.f_code.co_filename, caller.f_lineno, caller.f_globals.get("__name__", "")
    for code, message in coded:
        warnings.warn_explicit(f"[{code}] {in_keywords(message)}", LimpidWarning, *place)
