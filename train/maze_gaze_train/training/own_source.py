"""A digest of a user's class or function. Once she has edited it, the same settings describe another run."""

import ast
import hashlib
import inspect
from typing import Any

_NOT_HERS = ("torch", "maze_gaze_agents")


def source_digest(code: Any) -> str | None:
    """It covers base classes, and all that they use from their own files. None if there is no source to read."""
    parts = code.__mro__ if isinstance(code, type) else [code]
    statements = []
    for part in parts:
        if part is object or str(part.__module__).partition(".")[0] in _NOT_HERS:
            continue
        try:
            lines, _ = inspect.findsource(inspect.unwrap(part))
            module = ast.parse("".join(lines))
        except (OSError, TypeError, SyntaxError):
            return None
        outermost = part.__qualname__.partition(".")[0]
        statements += _needed_by(outermost, module)
    return hashlib.sha256("\n".join(statements).encode()).hexdigest()[:16]


def _needed_by(name: str, module: ast.Module) -> list[str]:
    """The definition of `name`, and those that it leads on to, without comments or layout."""
    needed = {name}
    while True:
        definitions = [statement for statement in module.body if _defined_by(statement) & needed]
        used = {node.id for statement in definitions for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if used <= needed:
            return [ast.unparse(statement) for statement in definitions]
        needed |= used


def _defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        return {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return set()
