"""The package among the threads, signals, libraries and memory of a process."""

import ctypes
import io
import multiprocessing
import os
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anndata as ad
import limpid
import numpy as np
import pytest
import scipy.sparse as sp
from conftest import assert_same_result, python
from limpid import _running

LONG = {"method": "published", "published_tolerance": 0, "published_iterations": 10**6}  # some minutes


class Terminal(io.StringIO):
    """Presses Ctrl-C once it has shown some iterations. That takes a thread of Python's to run while the job does."""

    def isatty(self):
        return True

    def write(self, text):
        if "fitting the mixture" in text and "fitting the mixture" not in self.getvalue():
            threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT)).start()
        return super().write(text)


@pytest.fixture
def ctrl_c():
    """A shell starts a job in the background with the signal ignored, and Python leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
def test_long_work_shows_a_bar_and_ends_at_ctrl_c(raw, clean, monkeypatch):
    monkeypatch.setattr(_running, "SECONDS_BEFORE_A_BAR", 0)
    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        limpid.sweep(raw, **LONG)
    assert not any(thread.name.startswith("limpid") for thread in threading.enumerate())
    assert_same_result(limpid.sweep(raw), clean)


def test_jobs_run_side_by_side_and_on_any_number_of_threads(raw, clean):
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda threads: limpid.sweep(raw, threads=threads), [1, 2, 64]):
            assert_same_result(result, clean)


def test_no_thread_and_no_setting_outlasts_a_call(raw, tmp_path):
    """In a new process, where no earlier call has left a thread. One that was joined is listed for a moment longer."""
    raw.copy().write_h5ad(tmp_path / "raw.h5ad")
    code = """
import anndata, limpid, os, threadpoolctl, time
raw = anndata.read_h5ad("raw.h5ad")
threads, settings = os.listdir("/proc/self/task"), threadpoolctl.threadpool_info()
limpid.sweep(raw, threads=2)
assert threadpoolctl.threadpool_info() == settings
while os.listdir("/proc/self/task") != threads:
    time.sleep(0.01)
"""
    python(code, cwd=tmp_path)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_works_even_if_its_parent_was_at_work(raw, clean):
    with ThreadPoolExecutor(1) as thread:
        in_parent = thread.submit(limpid.sweep, raw)
        while not _running._running and not in_parent.done():
            pass
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_same_result(pool.apply_async(limpid.sweep, [raw]).get(timeout=200), clean)
    assert_same_result(in_parent.result(), clean)


@pytest.mark.parametrize("imports", ["limpid, h5py, numpy, scipy.linalg", "h5py, scipy.linalg, numpy, limpid"])
def test_others_blas_and_hdf5_still_work(raw, clean, tmp_path, imports):
    """The file of cells is read by limpid's own HDF5, while h5py has it open and numpy's BLAS is at work."""
    raw.copy().write_h5ad(tmp_path / "raw.h5ad")
    clean.copy().write_h5ad(tmp_path / "cells.h5ad", compression="lzf")
    code = f"""
import {imports}, anndata, threading
square = numpy.random.default_rng(0).random((200, 200))
with h5py.File("cells.h5ad") as file:
    before = square @ square, scipy.linalg.inv(square), file["X/data"][:]
    done = threading.Event()
    def multiply():
        while not done.is_set(): square @ square
    threading.Thread(target=multiply).start()
    try: result = limpid.sweep(anndata.read_h5ad("raw.h5ad"), cells="cells.h5ad")
    finally: done.set()
    assert all(map(numpy.array_equal, before, (square @ square, scipy.linalg.inv(square), file["X/data"][:])))
result.write_h5ad("result.h5ad", compression="lzf")
print(result.X.sum())
"""
    assert float(python(code, cwd=tmp_path).stdout) == limpid.sweep(raw, cells=clean).X.sum()


def megabytes(figure):
    return int(re.findall(rf"{figure}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def with_its_peak(call):
    """The result, and the megabytes by which the process grew on the way."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # forgets earlier peaks
    before = megabytes("VmRSS")
    return call(), megabytes("VmHWM") - before


def test_no_matrix_is_copied_on_its_way_in_or_out(fitted):
    rows = np.arange(20_000) % fitted.n_obs
    obs = {name: fitted.obs[name].values[rows] for name in ("batch", "size_factor")}
    counts = sp.csr_matrix(fitted.X[rows].toarray() + 1)
    cells = ad.AnnData(counts, obs, fitted.var, fitted.uns, obsm={"X_cardec_lvg": fitted.obsm["X_cardec_lvg"][rows]})
    of_counts = counts.nnz * 8e-6

    _, peak = with_its_peak(lambda: limpid.decode(cells, cells.var_names, threads=2))
    assert peak < 1.5 * of_counts + of_counts / 2  # X and a dense layer, and room for half of X
    for values, indices in (("f4", "i4"), ("f8", "i8")):
        cells.X.data, cells.X.indices = cells.X.data.astype(values), cells.X.indices.astype(indices)
        _, peak = with_its_peak(lambda: limpid.decode(cells, cells.var_names[0], threads=2))
        assert peak < of_counts / 2
