"""Times each function of the installed package beside its command, in one run, and prints a Markdown table.

Each function runs in a process of its own, on inputs that anndata has read.
"""

import argparse
import gc
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from run import Bench, Cost, add_options


@dataclass
class Job:
    title: str
    command: str
    inputs: list[Path]
    keywords: dict[str, Any] = field(default_factory=dict)

    def flags(self) -> list[str]:
        flags = []
        for name, value in self.keywords.items():
            text = ",".join(value) if isinstance(value, list) else value
            flags.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={text}"))
        return flags


@dataclass
class Call:
    seconds: float
    added: float  # to the process's memory at the peak, in MB, beside the inputs
    output: float  # in MB


def megabytes(figure: str) -> float:
    return int(re.findall(rf"{figure}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def megabytes_of(result: Any) -> float:
    """AnnData's own figure leaves out an array that does not own its memory."""
    arrays = [*result.layers.values(), *result.obsm.values()]
    borrowed = sum(array.nbytes for array in arrays if getattr(array, "base", None) is not None)
    return float(result.__sizeof__() + borrowed) / 1e6


def call(job: Job, threads: int) -> Call:
    import anndata
    import limpid

    inputs = [anndata.read_h5ad(path) for path in job.inputs]
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak of reading
    before = megabytes("VmRSS")
    start = time.perf_counter()
    result = getattr(limpid, job.command)(*inputs, **job.keywords, threads=threads, quiet=True)
    seconds = time.perf_counter() - start
    return Call(seconds, megabytes("VmHWM") - before, megabytes_of(result))


def fastest_call(job: Job, threads: int) -> Call:
    calls: list[Call] = []
    while len(calls) < 3 and sum(own.seconds for own in calls) < 30:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            calls.append(process.submit(call, job, threads).result())
    return min(calls, key=lambda own: own.seconds)


def row(bench: Bench, job: Job) -> str:
    threads = bench.arguments.threads
    program: Cost = bench.limpid(job.command, *job.inputs, *job.flags())
    ours = fastest_call(job, threads)
    return (
        f"| {job.title} | {ours.seconds:.2f} s | {program.seconds:.2f} s | {ours.seconds / program.seconds:.2f} "
        f"| {ours.added:,.0f} MB | {ours.output:,.0f} + {program.megabytes:,.0f} MB |"
    )


def jobs(bench: Bench) -> list[Job]:
    cells, many = bench.data("vangalen_aml"), bench.simulated(200_000)
    fitted = bench.scratch / "vangalen_aml_whole_fit.h5ad"
    bench.once((bench.arguments.limpid, "integrate", cells, "--umap", "--layers=none", "-o", fitted))
    genes = ["CD3E", "LYZ", "MPO", "HBB", "CD34", "MS4A1"]
    return [
        Job("`sweep`, blood8k", "sweep", [bench.data("blood8k")]),
        Job("`sweep`, 90,000 cells", "sweep", [bench.simulated(90_000, "--empties", 90_000, "--batches", 1)]),
        Job("`integrate`, vangalen_aml", "integrate", [cells]),
        Job("the same, `embedding_only`", "integrate", [cells], {"embedding_only": True}),
        Job("`integrate`, 200,000 cells, no layers", "integrate", [many], {"layers": "none"}),
        Job("`apply` with `transfer`, vangalen_aml", "apply", [fitted, cells], {"transfer": "cell_type"}),
        Job("`decode`, six genes of vangalen_aml", "decode", [fitted], {"genes": genes}),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", help="default: all")
    add_options(parser, program="limpid")
    bench = Bench(parser.parse_args())
    print("| job | Python | command | ratio | peak beside the input | output + command's peak |")
    print("|---" * 6 + "|")
    for job in jobs(bench):
        if job.command in (bench.arguments.commands or [job.command]):
            print(row(bench, job), flush=True)


if __name__ == "__main__":
    main()
