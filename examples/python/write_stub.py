"""usage: write_stub.py FOLDER_OF_CORE STUB

Writes the package's type stub: its __init__.py without bodies, and with each method's fields in place of `**tuning`.
"""

import ast
import importlib
import sys
from pathlib import Path
from typing import Any


def as_stub(function: ast.FunctionDef, fields: list[tuple[str, Any, str]]) -> None:
    function.decorator_list = []
    function.body = function.body[:1]  # the docstring
    function.args.kwarg = None
    for name, default, _ in fields:
        function.args.kwonlyargs.append(ast.arg(name, ast.Name(f"{type(default).__name__} | None")))
        function.args.kw_defaults.append(ast.Constant(default))


def main(folder_of_core: str, stub: str) -> None:
    sys.path.insert(0, folder_of_core)
    tuning = importlib.import_module("_core").tuning
    module = ast.parse((Path(__file__).parent / "limpid" / "__init__.py").read_text())
    for statement in module.body:
        if isinstance(statement, ast.FunctionDef):
            as_stub(statement, tuning.get(statement.name, []))
    Path(stub).write_text(ast.unparse(module) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
