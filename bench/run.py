"""Times whole limpid processes beside their peers, in one run and on the same threads, and prints a Markdown table.

The peers are run by this interpreter (cellsweep, pyscdblfinder, scanpy, harmonypy) and by --cardec-python.
docs/benchmarks.md says how to set both up and what --data holds. A row whose data or peer is missing is left out, with
a word on why.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
RELEASE = "4e5cfc2"  # limpid 0.1.0
Command = tuple[str | int | float | Path, ...]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    written: float = 0  # gigabytes in the folder of a run

    def __str__(self) -> str:
        disk = f", {self.written:.2f} GB on disk" if self.written else ""
        return f"{self.seconds:.{2 if self.seconds < 10 else 1}f} s, {self.megabytes:,.0f} MB{disk}"


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.scratch: Path = arguments.scratch.resolve()
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.out = self.scratch / "out.h5ad"
        self.folder = self.scratch / "results"
        self.costs: dict[Command, Cost] = {}
        pools = ("OMP", "OPENBLAS", "NUMBA", "MKL")
        self.environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
        self.environment |= {f"{pool}_NUM_THREADS": str(arguments.threads) for pool in pools}

    def once(self, command: Command) -> Cost:
        self.out.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        start = time.perf_counter()
        with (self.scratch / "log.txt").open("w") as log:
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=self.environment)
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            raise RuntimeError(f"{command[0]} failed: {(self.scratch / 'log.txt').read_text()[-300:]}")
        written = sum(path.stat().st_size for path in self.folder.rglob("*"))
        return Cost(seconds, usage.ru_maxrss * 1024 / 1e6, written / 1e9)

    def cost(self, *command: str | int | float | Path) -> Cost:
        """The fastest of up to three runs, for as long as they have taken under half a minute in all."""
        if command not in self.costs:
            runs = [self.once(command)]
            while len(runs) < 3 and sum(run.seconds for run in runs) < 30:
                runs.append(self.once(command))
            self.costs[command] = min(runs, key=lambda run: run.seconds)
        return self.costs[command]

    def limpid(self, *words: str | int | Path) -> Cost:
        return self.cost(self.arguments.limpid, *words, "--threads", self.arguments.threads, "-o", self.out)

    def integrate(self, path: Path, *options: str | int) -> Cost:
        return self.limpid("integrate", path, "--batch", "batch", *options)

    def run(self, program: Path, study: Path, threads: int = 0) -> Cost:
        options = ("--threads", threads or self.arguments.threads)
        return self.cost(program, "run", study / "sheet.csv", *options, "-o", self.folder)

    def release(self) -> Path:
        """Builds it from this repository's history, once."""
        source = self.scratch / RELEASE
        program = source / "build" / "limpid"
        if not program.exists():
            shutil.rmtree(source, ignore_errors=True)
            self.once(("git", "clone", "--no-checkout", HERE.parent, source))
            self.once(("git", "-C", source, "checkout", RELEASE))
            self.once((source / "cmake" / "build.sh", "limpid_program"))
        return program

    def peer(self, name: str, *words: str | int | Path) -> Cost:
        python = self.arguments.cardec_python if name == "cardec" else sys.executable
        if python is None:
            raise RuntimeError("--cardec-python was not given")
        return self.cost(python, HERE / "peers.py", name, *words)

    def cellsweep(self) -> Cost:
        program = Path(sys.executable).with_name("cellsweep")
        return self.cost(program, "denoise", "--threads", self.arguments.threads, "-o", self.out, self.data("blood8k"))

    def data(self, name: str) -> Path:
        path: Path = self.arguments.data.resolve() / f"{name}.h5ad"
        if not path.exists():
            raise RuntimeError(f"{path} is missing")
        return path

    def blood8k_after(self, job: str) -> Path:
        path = self.scratch / f"{job}.h5ad"
        self.once((sys.executable, HERE / "peers.py", job, self.data("blood8k"), path))
        return path

    def simulated(self, cells: int, *options: str | int, extension: str = ".h5ad") -> Path:
        path = self.scratch / ("_".join(map(str, (cells, *options))).replace("-", "") + extension)
        if not path.exists():
            self.once((self.arguments.limpid, "simulate", "--cells", cells, *options, "-o", path))
        return path

    def fitted(self, name: str) -> Path:
        path = self.scratch / f"{name}_fitted.h5ad"
        options = ("--batch", "batch", "--embedding-only", "--umap")
        self.cost(self.arguments.limpid, "integrate", self.data(name), *options, "-o", path)
        return path

    def tables(self, name: str) -> tuple[Cost, Cost]:
        options = ("--by", "cell_type", "--threads", self.arguments.threads)
        ours = self.cost(self.arguments.limpid, "tables", self.fitted(name), *options, "-o", self.scratch / "tables")
        return ours, self.peer("tables", self.fitted(name), self.scratch / "tables.csv")

    def transfer(self, name: str) -> tuple[Cost, Cost]:
        """scanpy's time is that of `ingest` alone; limpid's is that of the whole process."""
        theirs = self.peer("ingest", self.data(name), self.scratch / "seconds.txt")
        ours = self.limpid("apply", self.fitted(name), self.data(name), "--transfer", "cell_type")
        return ours, Cost(float((self.scratch / "seconds.txt").read_text()), theirs.megabytes)

    def reading(self, extension: str) -> tuple[Cost, Cost]:
        """scanpy's time is that of its reader alone, without starting Python; limpid's is that of the whole process."""
        path = self.simulated(20_000, extension=".h5ad" if extension == ".h5" else extension)
        if extension == ".h5":
            source, path = path, self.scratch / "cell_ranger.h5"
            self.once((sys.executable, HERE / "peers.py", "as_cell_ranger", source, path))
        theirs = self.peer("read", path, self.scratch / "seconds.txt")
        ours = self.cost(self.arguments.limpid, "info", path, "--threads", self.arguments.threads)
        return ours, Cost(float((self.scratch / "seconds.txt").read_text()), theirs.megabytes)


def rows(b: Bench) -> dict[str, tuple[str, str, Callable[[], tuple[Cost, Cost | None]]]]:
    def no_layers(cells: int) -> Cost:
        return b.integrate(b.simulated(cells), "--layers", "none")

    def swept(cells: int) -> Cost:
        return b.limpid("sweep", b.simulated(cells, "--empties", cells, "--batches", 1))

    def embedded(path: Path) -> tuple[Cost, Cost]:
        return b.integrate(path, "--embedding-only"), b.peer("harmony", path, b.out)

    def mapped(path: Path) -> tuple[Cost, Cost]:
        return b.integrate(path, "--embedding-only", "--umap"), b.peer("harmony_to_map", path, b.out)

    def beside_cardec(name: str, *options: str | int) -> tuple[Cost, Cost]:
        return b.integrate(b.data(name), *options), b.peer("cardec", b.data(name), b.out)

    def beside_doublet_finder(name: str) -> tuple[Cost, Cost]:
        """limpid's time also covers labelling and cleaning the cells."""
        cells = b.blood8k_after("called_cells")
        return b.limpid("sweep", cells), b.peer(name, cells, b.out)

    def deep_study() -> Path:
        kind = ("--batches", 8, "--empties", 800_000, "--depth", 8000, "--genes", 30_000, "--doublets", "0.05")
        return b.simulated(80_000, *kind, "--samples", extension="")

    def beside_release() -> tuple[Cost, Cost]:
        return b.run(b.arguments.limpid, deep_study()), b.run(b.release(), deep_study())

    def run_beside_one_thread() -> tuple[Cost, Cost]:
        return b.run(b.arguments.limpid, deep_study()), b.run(b.arguments.limpid, deep_study(), threads=1)

    def sweep_beside_one_thread() -> tuple[Cost, Cost]:
        path = b.blood8k_after("strip")
        return b.limpid("sweep", path), b.cost(b.arguments.limpid, "sweep", path, "--threads", 1, "-o", b.out)

    def whole_run(samples: int) -> Cost:
        cells = 10_000 * samples
        study = b.simulated(cells, "--batches", samples, "--empties", cells, "--samples", extension="")
        return b.run(b.arguments.limpid, study)

    published = ("--method", "published")
    return {
        "run": ("`run`, 80,000 deep cells in 8 raw samples", "limpid 0.1", beside_release),
        "run-threads": ("the same", "itself on one thread", run_beside_one_thread),
        "run-1m": (
            "`run`, 1,000,000 cells in 100 samples",
            "itself on 100,000 in 10",
            lambda: (whole_run(100), whole_run(10)),
        ),
        "sweep": (
            "`sweep`, blood8k without labels or calls",
            "cellsweep, given both",
            lambda: (b.limpid("sweep", b.blood8k_after("strip")), b.cellsweep()),
        ),
        "sweep-threads": ("the same", "itself on one thread", sweep_beside_one_thread),
        "sweep-published": (
            "`sweep --method published`, blood8k with both",
            "cellsweep",
            lambda: (b.limpid("sweep", b.data("blood8k"), *published), b.cellsweep()),
        ),
        "doublets": (
            "`sweep` with its doublets, blood8k's called cells",
            "scDblFinder (Python port)",
            lambda: beside_doublet_finder("scdblfinder"),
        ),
        "doublets-scrublet": ("the same", "Scrublet (scanpy)", lambda: beside_doublet_finder("scrublet")),
        "integrate": ("`integrate`, vangalen_aml", "CarDEC", lambda: beside_cardec("vangalen_aml")),
        "integrate-published": (
            "`integrate --method published`, kang_ifnb",
            "CarDEC",
            lambda: beside_cardec("kang_ifnb", *published, "--clusters", 13),
        ),
        "embed": (
            "`integrate --embedding-only`, vangalen_aml",
            "scanpy, Harmony",
            lambda: embedded(b.data("vangalen_aml")),
        ),
        "embed-100k": ("the same, 100,000 cells", "scanpy, Harmony", lambda: embedded(b.simulated(100_000))),
        "map": (
            "`integrate --embedding-only --umap`, vangalen_aml",
            "scanpy, Harmony, Leiden, UMAP",
            lambda: mapped(b.data("vangalen_aml")),
        ),
        "map-100k": ("the same, 100,000 cells", "the same", lambda: mapped(b.simulated(100_000))),
        "tables": ("`tables`, vangalen_aml by its 21 types", "scanpy", lambda: b.tables("vangalen_aml")),
        "transfer": ("`apply --transfer`, vangalen_aml", "scanpy's `ingest`", lambda: b.transfer("vangalen_aml")),
        "200k": (
            "`integrate --layers none`, 200,000 cells",
            "itself on 20,000",
            lambda: (no_layers(200_000), no_layers(20_000)),
        ),
        "1m": ("the same, 1,000,000 cells", "itself on 200,000", lambda: (no_layers(1_000_000), no_layers(200_000))),
        "10m": (
            "the same, 10,000,000 shallow cells",
            "",
            lambda: (b.integrate(b.simulated(10_000_000, "--depth", 300), "--layers", "none"), None),
        ),
        "sweep-900k": (
            "`sweep`, 900,000 cells and as many empties",
            "itself on 90,000",
            lambda: (swept(900_000), swept(90_000)),
        ),
        "paper": (
            "`integrate --layers counts`, 104,694 cells by 21,521 genes",
            "",
            lambda: (b.integrate(b.simulated(104_694, "--genes", 21_521), "--layers", "counts"), None),
        ),
        "read-h5": ("reading 20 million counts: 10x HDF5", "scanpy", lambda: b.reading(".h5")),
        "read-h5ad": ("the same: h5ad", "scanpy", lambda: b.reading(".h5ad")),
        "read-mtx": ("the same: gzipped MatrixMarket", "scanpy", lambda: b.reading("")),
    }


def add_options(parser: argparse.ArgumentParser, program: str | Path) -> None:
    parser.add_argument("--limpid", type=Path, default=program)
    parser.add_argument("--data", type=Path, default=os.environ.get("LIMPID_DATA", "."))
    parser.add_argument("--scratch", type=Path, default=HERE.parent / "build" / "bench-data", help="needs 40 GB")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="default: all")
    parser.add_argument("--cardec-python", type=Path)
    add_options(parser, program=HERE.parent / "build" / "limpid")
    arguments = parser.parse_args()
    table = rows(Bench(arguments))
    if unknown := set(arguments.rows) - set(table):
        parser.error(f"no row {', '.join(unknown)}; the rows are {', '.join(table)}")
    print("| job | limpid | beside | its cost | time ratio | memory ratio |\n|---|---|---|---|---|---|")
    for name in arguments.rows or table:
        job, peer, measure = table[name]
        try:
            ours, theirs = measure()
        except (RuntimeError, OSError) as error:
            print(f"{name} was left out: {error}", file=sys.stderr)
            continue
        if theirs is None:
            print(f"| {job} | {ours} | | | | |", flush=True)
            continue
        speed = theirs.seconds / ours.seconds
        ratio = f"{speed:.3g}× faster" if speed >= 1 else f"{1 / speed:.3g}× as long"
        print(f"| {job} | {ours} | {peer} | {theirs} | {ratio} | {ours.megabytes / theirs.megabytes:.2f} |", flush=True)


if __name__ == "__main__":
    main()
