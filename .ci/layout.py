"""Holds the headers to the layout that docs/architecture.md shows, whose table of folders gives their order."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = ROOT / "include" / "limpid"

# The first folder that may include each outside library, so that those above it can be used without.
FIRST_USER = {"fmt/": "dataset", "nlohmann/": "dataset"}
FIRST_USER |= dict.fromkeys(("hdf5", "zlib", "libdeflate", "isa-l", "lzf", "zstd", "lz4", "blosc"), "io")


def folder_ranks() -> dict[str, int]:
    page = (ROOT / "docs" / "architecture.md").read_text()
    table = page.partition("| folder | job |")[2].partition("\n\n")[0]
    return {folder: rank for rank, folder in enumerate(re.findall(r"^\| `(\w+)`", table, re.MULTILINE))}


def include_faults(folder: str, text: str, ranks: dict[str, int]) -> Iterator[str]:
    for included in re.findall(r"^#(?:include|define LIMPID_KERNELS) <(.*)>", text, re.MULTILINE):
        for library, first_user in FIRST_USER.items():
            if included.startswith(library) and ranks[folder] < ranks[first_user]:
                yield f"includes {included}, which only {first_user} and the folders below it may"
        if not included.startswith("limpid/"):
            continue
        _, other, *rest = included.split("/")
        if ranks.get(other, len(ranks)) > ranks[folder]:
            yield f"includes {included}, which is below {folder}"
        if "detail" in rest and other not in (folder, "core"):
            yield f"includes {included}, which is internal to {other}"


def faults(header: Path, ranks: dict[str, int]) -> Iterator[str]:
    text = header.read_text()
    if not text.removeprefix("#pragma once\n\n").startswith("// "):
        yield "does not open by saying what it is for"
    if header.parent == LIBRARY:
        return
    folder = header.relative_to(LIBRARY).parts[0]
    if folder not in ranks:
        yield "is in a folder that docs/architecture.md does not list"
        return
    yield from include_faults(folder, text, ranks)
    for other in set(re.findall(r"(\w+)::detail::", text)) & ranks.keys() - {folder}:
        yield f"uses {other}::detail"


def main() -> int:
    ranks = folder_ranks()
    headers = sorted(path for path in LIBRARY.rglob("*") if path.is_file())
    found = [f"{header.relative_to(ROOT)}: {fault}" for header in headers for fault in faults(header, ranks)]
    print(*found, f"{len(headers)} headers checked", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
