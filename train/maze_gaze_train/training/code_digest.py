"""A digest of a user's class or function. Once she has edited it, the same settings describe another run."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from maze_gaze_agents.core.blame import is_users_own

_PLAIN = (bool, int, float, complex, str, bytes, type(None))


def code_digest(code: Any) -> str:
    """Of its bytecode, and of all her own code and plain values that it leads to. So it needs no source file."""
    reader = _Reader(own_module=getattr(code.func if isinstance(code, partial) else code, "__module__", None))
    return hashlib.sha256("\n".join(reader.words(code)).encode()).hexdigest()[:16]


class _Reader:
    def __init__(self, own_module: str | None) -> None:
        self.own_module = own_module
        self.seen: dict[int, Any] = {}  # holds each, so that no other takes its id

    def words(self, value: Any) -> Iterator[str]:
        if isinstance(value, _PLAIN):
            yield repr(value)
            return
        yield str(getattr(value, "__name__", type(value).__name__))
        if id(value) not in self.seen:
            self.seen[id(value)] = value
            for part in self._parts(value):
                yield from self.words(part)

    def _parts(self, value: Any) -> list[Any]:
        match value:
            case ModuleType():  # a function lists what it uses of one
                return []
            case tuple() | list():
                return list(value)
            case set() | frozenset():
                return sorted(repr(item) for item in value if isinstance(item, _PLAIN))
            case Mapping():
                return [part for item in value.items() for part in item]
            case partial():
                return [value.func, value.args, value.keywords]
            case MethodType():
                return [value.__func__, value.__self__]
            case property():
                return [value.fget]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names]
            case FunctionType() if self._is_hers(value.__globals__.get("__name__")):
                return self._parts_of_function(value)
            case type() if self._is_hers(value.__module__):
                return [value.__bases__, {name: own for name, own in vars(value).items() if _is_behaviour(name, own)}]
            case _ if hasattr(value, "__wrapped__"):  # decorated by a library, or a static method
                return [value.__wrapped__]
            case np.ndarray() | np.generic():
                return [value.tobytes()]
            case _ if type(value).__name__ in ("Tensor", "Parameter"):
                return [value.detach().tolist()]
            case _ if self._is_hers(type(value).__module__):
                return [type(value), getattr(value, "__dict__", {})]
        return []

    def _parts_of_function(self, function: FunctionType) -> list[Any]:
        names = _names_in(function.__code__)
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        her_modules = [each for each in used if isinstance(each, ModuleType) and self._is_hers(each.__name__)]
        used += [vars(module)[name] for module in her_modules for name in names if name in vars(module)]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        return [function.__code__, function.__defaults__, function.__kwdefaults__, enclosed, used]

    def _is_hers(self, module: str | None) -> bool:
        file = getattr(sys.modules.get(str(module)), "__file__", None)
        if file is None:  # as in a notebook
            return module in (None, "__main__", self.own_module)
        return is_users_own(str(module), file, self.own_module)


def _is_behaviour(name: str, value: Any) -> bool:
    """Python's own entries in a class say such things as where it was written."""
    return not name.startswith("__") or isinstance(value, FunctionType)


def _names_in(code: CodeType) -> list[str]:
    inner = [name for const in code.co_consts if isinstance(const, CodeType) for name in _names_in(const)]
    return [*code.co_names, *inner]
