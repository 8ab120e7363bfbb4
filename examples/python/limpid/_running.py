"""A job runs on a thread of its own, so that the caller's can show its progress and take Ctrl-C."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from tqdm import tqdm

from . import _core
from ._messages import in_keywords

Outcome = TypeVar("Outcome")

SECONDS_BETWEEN_LOOKS = 0.1  # faster than this cannot be read
SECONDS_BEFORE_A_BAR = 1.0  # shorter work needs none

_running: set[Future[Any]] = set()

# A child would inherit the locks of another thread's job, and nobody to open them.
os.register_at_fork(before=lambda: wait(_running.copy()))


class _Bar:
    """One line for all the stages of a job. It is shown only in a terminal or a notebook."""

    class _Line(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # tqdm's monitor is a thread that would outlive the call

    def __init__(self, quiet: bool) -> None:
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._shown_from = time.monotonic() + SECONDS_BEFORE_A_BAR if is_watched and not quiet else float("inf")
        self._line: Any = None

    def show(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._shown_from:
            return
        if self._line is None:
            self._line = self._Line(leave=False, bar_format="{desc}")
        count = " {n}" if done else ""
        self._line.bar_format = "[{elapsed}] {desc}" + (" |{bar:20}| {n}/{total}" if total else count)
        self._line.desc, self._line.n, self._line.total = stage, done, max(done, total)
        self._line.refresh()

    def close(self) -> None:
        if self._line is not None:
            self._line.close()


def _fulfil(future: Future[Outcome], work: Callable[[_core.Job], Outcome], job: _core.Job) -> None:
    try:
        _running.add(future)
        future.set_result(work(job))
    except BaseException as error:
        future.set_exception(error)
    finally:
        _running.discard(future)


def run(work: Callable[[_core.Job], Outcome], keywords: dict[str, Any]) -> Outcome:
    """Returns `work(job)`, for a job with those keywords."""
    job = _core.Job(keywords)
    bar = _Bar(keywords["quiet"])
    future: Future[Outcome] = Future()
    thread = threading.Thread(target=_fulfil, args=(future, work, job), name="limpid")
    try:
        thread.start()
        while not wait([future], SECONDS_BETWEEN_LOOKS).done:
            bar.show(*job.stage())
    finally:
        job.stop()
        bar.close()
        if thread.is_alive():
            thread.join()
    try:
        return future.result()
    except ValueError as error:
        raise ValueError(in_keywords(str(error))) from None
