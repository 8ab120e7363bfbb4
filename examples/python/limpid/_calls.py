"""What the functions that return an AnnData share."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any

from anndata import AnnData

from . import _core, _messages, _running, _tree

NAMING_COLUMNS = ("batch", "condition", "library", "load_groups", "labels", "transfer", "color")


def groupings_in(keywords: dict[str, Any]) -> set[str]:
    """The columns of obs that a call may group cells by."""
    names = {"batch"}
    for keyword in NAMING_COLUMNS:
        given = keywords.get(keyword)
        if isinstance(given, str):
            names.add(given)
        elif isinstance(given, list) and keyword != "labels":
            names.update(map(str, given))
    return names


def result_of(
    work: Callable[[_core.Job], _core.Made], keywords: dict[str, Any], inputs: Sequence[_tree.Input] = ()
) -> AnnData:
    """Runs a job, tells its notes and warnings, and writes any report, which also draws on the `inputs`."""
    with ExitStack() as stack:
        path = keywords.get("report")
        file = None if path is None else stack.enter_context(closing(_core.ReportFile(os.path.expanduser(path))))
        made = _running.run(work, keywords)
        result = _tree.anndata_of(made.root)
        lines = [f"note: {note}" for note in made.notes]
        if file is not None:
            page = _running.run(
                lambda job: job.report([_tree.input_of(result, "result")], inputs), keywords | {"layer": "X"}
            )
            file.write(page.html)
            lines += page.verdict
    if not keywords["quiet"]:
        _messages.tell(lines)
    _messages.warn(made.warnings, caller=sys._getframe(2))
    return result
