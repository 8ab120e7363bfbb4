"""usage: .ci/headers.py OUTSIDE COMPILER [FLAG...]

Compiles each header with no others of ours than those it includes itself, after OUTSIDE, a header of outside libraries.
Parsing the same headers again and again would be most of the work. So a few that many include are precompiled, and each
header starts from the largest of these bases that it includes.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"
BASES = 10  # more would cost about as much to precompile as they saved
NO_BASE = ""


@cache
def brought_in_by(header: str) -> frozenset[str]:
    """Itself and what it includes above its first line of code, which a later include must not help."""
    opening = re.split(r"^(?!#include|#pragma once|//|$)", (INCLUDE / header).read_text(), flags=re.MULTILINE)[0]
    return frozenset([header]).union(*map(brought_in_by, re.findall(r"^#include <(limpid/.*)>", opening, re.MULTILINE)))


@cache
def size(header: str) -> int:
    return 0 if header == NO_BASE else sum((INCLUDE / name).stat().st_size for name in brought_in_by(header))


def choose_bases(headers: list[str]) -> dict[str, str]:
    """Each header's base. They are taken one at a time, by how much parsing they spare."""
    base_of = dict.fromkeys(headers, NO_BASE)

    def gainers(base: str) -> list[str]:
        return [header for header in headers if base in brought_in_by(header) and size(base) > size(base_of[header])]

    for _ in range(BASES):
        best = max(headers, key=lambda base: sum(size(base) - size(base_of[h]) for h in gainers(base) if h != base))
        base_of |= dict.fromkeys(gainers(best), best)
    return base_of


def main(outside: str, *compiler: str) -> int:
    base_of = choose_bases(sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.hpp")))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        precompiled = {base: f"{folder}/{i}.pch" for i, base in enumerate(set(base_of.values()))}

        def compiles(header: str, *flags: str) -> bool:
            text = f"#include <{header}>\n" if header else ""
            return subprocess.run([*compiler, *flags, "-"], input=text, text=True, check=False).returncode == 0

        def precompile(base: str) -> bool:
            flags = ("-include", outside, "-fpch-instantiate-templates", "-o", precompiled[base])
            return compiles(base, *flags, "-x", "c++-header")

        def check(header: str) -> bool:
            return compiles(header, "-include-pch", precompiled[base_of[header]], "-fsyntax-only", "-x", "c++")

        if not all(list(pool.map(precompile, precompiled))):
            return 1
        failed = [header for header, passed in zip(base_of, pool.map(check, base_of), strict=True) if not passed]
    print(*(f"{header} does not compile alone" for header in failed), f"{len(base_of)} headers compiled", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
