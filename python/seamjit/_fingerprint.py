"""Identifies a function that has no state, so that a worker can reuse what it compiled for it."""

import dis
import hashlib
import marshal
import sys
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from seamjit._function import JitFunction
from seamjit._reach import ATOMS, names_in, nested_code


class _MayChange(Exception):
    pass


def is_found_by_name(value: Any) -> bool:
    found: Any = sys.modules.get(getattr(value, "__module__", ""))
    for name in getattr(value, "__qualname__", "<unnamed>").split("."):
        found = getattr(found, name, None)
    return found is value


def fingerprint(function: JitFunction[..., Any]) -> bytes | None:
    """A digest of its code and of all that it names, or None if any of that may change."""
    try:
        return hashlib.sha256(repr(_describe(function, [])).encode()).digest()
    except (_MayChange, ValueError):
        return None


def _describe(value: Any, path: list[object]) -> object:
    kind = type(value)
    if any(value is outer for outer in path):
        raise _MayChange  # A cycle is incomplete while it is being unpickled.
    path = [*path, value]
    if kind in ATOMS:
        return value
    if kind is tuple:
        return [_describe(item, path) for item in value]
    if kind is CellType:
        return _describe(value.cell_contents, path)
    if issubclass(kind, (np.number, np.bool_)):
        return kind, value.tobytes()
    if kind in (ModuleType, np.ufunc):
        name = value.__name__
        if value is (sys.modules if kind is ModuleType else vars(np)).get(name):
            return kind, name
    if callable(value) and is_found_by_name(value) and value.__module__ != "__main__":
        return "imported", value.__module__, value.__qualname__
    if kind is JitFunction:
        return "jitted", value.__seamjit_options__, _describe(value.__wrapped__, path)
    if kind is FunctionType:
        return "function", marshal.dumps(value.__code__), _describe(_bindings(value), path)
    raise _MayChange


def _bindings(function: FunctionType) -> tuple[object, ...]:
    namespace = function.__globals__
    names = [name for name in names_in(function) if name in namespace]
    code = function.__code__
    if _stored(code, "STORE_DEREF") & {*code.co_freevars} or _rebound(function) & {*names}:
        raise _MayChange
    tables = {name: namespace[name] for name in names}, function.__kwdefaults__, vars(function)
    items = [tuple(table.items()) if table else () for table in tables]
    labels = function.__module__, function.__name__, function.__qualname__, function.__doc__
    return labels, function.__defaults__, function.__closure__, *items


def _rebound(function: FunctionType) -> set[str]:
    """The globals that it, or a function or method beside it, assigns to."""
    values = [function, *function.__globals__.values()]
    values += [item for each in values if type(each) is type for item in vars(each).values()]
    values += [each.__wrapped__ for each in values if type(each) is JitFunction]
    functions = [each for each in values if type(each) is FunctionType]
    codes = [each.__code__ for each in functions if each.__globals__ is function.__globals__]
    return {name for code in codes for name in _stored(code, "STORE_GLOBAL")}


def _stored(code: CodeType, operation: str) -> set[str]:
    storing = [each for each in nested_code(code) if dis.opmap[operation] in each.co_code[::2]]
    steps = [step for each in storing for step in dis.get_instructions(each)]
    return {step.argval for step in steps if step.opname == operation}
