"""usage: .ci/style.py FILE... [-- COMPILER_FLAG...]

Holds C++ files to the rules of docs/architecture.md that clang-tidy has no check for.
The files are parsed as one unit, and clang-query finds the faults.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_POSITIONAL_FIELDS = 3


@dataclass(frozen=True)
class Rule:
    message: str
    matcher: str
    # Sees the text before and from the match, for what the syntax tree does not tell.
    is_fault: Callable[[str, str], bool]


def is_not_a_macro(_: str, after: str) -> bool:
    """UINT32_MAX, doctest's checks and some intrinsics expand to what we may not write."""
    return not re.match(r"_?[A-Z][A-Z0-9_]{2}|_mm", after)


def is_a_choice(before: str, after: str) -> bool:
    """A number that belongs to a formula has no reason of its own, and its line says so."""
    return is_not_a_macro(before, after) and "// formula" not in after.partition("\n")[0]


def is_positional(_: str, after: str) -> bool:
    """The tree also holds the fields that were left out, so those written are counted in the text."""
    if not re.match(r"\{\s*(?!\.[a-z_])\S", after):
        return False
    depth, fields = 0, 1
    for token in re.finditer(r'"(?:\\.|[^"])*"|\'.\'|//.*|\w<[\w:, ]*>|[][(){},]', after):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        fields += depth == 1 and token[0] == ","
        if depth == 0:
            break
    return fields > MOST_POSITIONAL_FIELDS


def lacks_comment(before: str, after: str) -> bool:
    """Whether /// stands neither on the declaration's line nor above it and its template head."""
    above = before.split("\n")[:-1]
    while above[-1].startswith(("template ", "requires ", " ")):
        above.pop()
    return "///" not in after.partition("\n")[0] and not above[-1].startswith("///")


def unless_one_of(*numbers: float) -> str:
    return "unless(anyOf(" + ", ".join(f"equals({number})" for number in numbers) + "))"


OURS = f'isExpansionInFileMatching("^({ROOT}/)?(include|examples|tests|bench)/")'
LIBRARY = 'isExpansionInFileMatching("include/limpid/")'
ASSIGNMENT = 'mapAnyOf(binaryOperator, cxxOperatorCallExpr).with(isAssignmentOperator()).bind("self")'
USED_AS_A_VALUE = """anyOf(hasParent(expr()), hasParent(returnStmt()), hasParent(varDecl()),
    hasParent(mapAnyOf(ifStmt, whileStmt, forStmt, doStmt).with(hasCondition(equalsBoundNode("self")))))"""
NOT_A_LIST = """unless(hasType(hasCanonicalType(arrayType()))),
    unless(hasType(hasCanonicalType(hasDeclaration(namedDecl(isInStdNamespace())))))"""
UNNAMED = """unless(anyOf(hasAncestor(varDecl(isConstexpr())), hasAncestor(fieldDecl()),
    hasAncestor(enumConstantDecl()), hasAncestor(staticAssertDecl()),
    hasParent(designatedInitExpr()), hasParent(parmVarDecl())))"""
PUBLIC = """hasDeclContext(namespaceDecl(unless(matchesName("::(detail|simd|h5)(::|$)")))),
    anyOf(functionDecl(), tagDecl(), varDecl(), typedefNameDecl())"""

RULES = [
    Rule("statements joined by a comma", f'binaryOperator({OURS}, hasOperatorName(","))', is_not_a_macro),
    Rule("an assignment inside an expression", f"expr({OURS}, {ASSIGNMENT}, {USED_AS_A_VALUE})", is_not_a_macro),
    Rule(
        "a ternary inside another",
        f"conditionalOperator({OURS}, hasDescendant(conditionalOperator()))",
        is_not_a_macro,
    ),
    Rule(
        "more than three fields given by position",
        f"initListExpr({OURS}, hasInit({MOST_POSITIONAL_FIELDS}, expr()), {NOT_A_LIST})",
        is_positional,
    ),
    Rule(
        "a decimal constant without a name",
        f"floatLiteral({LIBRARY}, {unless_one_of(0.0, 0.5, 1.0, 2.0)}, {UNNAMED})",
        is_a_choice,
    ),
    Rule(
        "a whole constant without a name",
        f"integerLiteral({LIBRARY}, {unless_one_of(0, 1, 2)}, {UNNAMED})",
        is_a_choice,
    ),
    Rule("a public name without a /// comment", f"namedDecl({LIBRARY}, {PUBLIC})", lacks_comment),
]


def query(files: list[Path], flags: list[str]) -> str:
    """What clang-query prints. Each match is bound to the number of its rule."""
    commands = ["set traversal IgnoreUnlessSpelledInSource", "set bind-root false"]
    commands += [f'match {" ".join(rule.matcher.split())}.bind("{i}")' for i, rule in enumerate(RULES)]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#define main main_{i}\n#include "{file}"\n#undef main\n' for i, file in enumerate(files))
        unit.flush()
        arguments = ["clang-query", *(f"-c={command}" for command in commands), unit.name, "--", "-w", *flags]
        done = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0 or " error: " in done.stderr:
        sys.exit(done.stderr or done.stdout)
    return done.stdout


def faults(files: list[Path], flags: list[str]) -> Iterator[tuple[Path, int, str]]:
    output = query([file for file in files if file.suffix != ".inl"], flags)
    for name, line, column, number in set(re.findall(r'^(\S+):(\d+):(\d+): note: "(\d+)" binds', output, re.MULTILINE)):
        file, rule = (ROOT / name).resolve(), RULES[int(number)]
        if file not in files:
            continue
        text = file.read_text()
        start = sum(len(earlier) + 1 for earlier in text.split("\n")[: int(line) - 1]) + int(column) - 1
        if rule.is_fault(text[:start], text[start:]):
            yield file.relative_to(ROOT), int(line), rule.message


def main() -> int:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    found = sorted(set(faults([Path(name).resolve() for name in sys.argv[1:split]], sys.argv[split + 1 :])))
    for file, line, message in found:
        print(f"{file}:{line}: {message}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
