"""Finds the helpers and data that a function can reach by name, without entering libraries."""

import functools
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from seamjit._function import JitFunction

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and all the code that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def names_in(function: FunctionType) -> list[str]:
    """The globals and attributes that a function names."""
    return sorted({name for code in nested_code(function.__code__) for name in code.co_names})


def slots_of(kind: type) -> list[MemberDescriptorType]:
    classes = [each for each in kind.__mro__ if "__slots__" in vars(each)]
    members = [member for each in classes for member in vars(each).values()]
    return [member for member in members if isinstance(member, MemberDescriptorType)]


@functools.cache
def _is_installed(module: str) -> bool:
    file = str(getattr(sys.modules.get(module), "__file__", ""))
    return "site-packages" in file or "dist-packages" in file


class Reach:
    """What `function` and `others` lead to. Its own package never counts as a library."""

    def __init__(self, function: object, *others: object, package_of: object = None) -> None:
        self._package = str(getattr(package_of or function, "__module__", "")).partition(".")[0]
        found: dict[int, Any] = {}
        pending = [function, *others]
        while pending:
            value = pending.pop()
            if id(value) not in found:
                found[id(value)] = value
                pending += [part for part in self._parts(value) if type(part) not in ATOMS]
        self.objects = list(found.values())

    def is_users(self, module: object) -> bool:
        package = str(module).partition(".")[0]
        if package in (self._package, "__main__"):
            return True
        is_standard = package in sys.stdlib_module_names or package == "seamjit"
        return not (is_standard or _is_installed(str(module)))

    def functions(self) -> list[FunctionType]:
        functions = [each for each in self.objects if type(each) is FunctionType]
        return [each for each in functions if self.is_users(each.__globals__.get("__name__"))]

    def _parts(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if kind is FunctionType:
            yield from self._parts_of_function(value)
        elif issubclass(kind, JitFunction):
            yield value.__wrapped__
        elif kind is CellType:
            if value != CellType():
                yield value.cell_contents
        elif kind is MethodType:
            yield from (value.__func__, value.__self__)
        elif kind is BuiltinMethodType:
            yield value.__self__
        elif kind is functools.partial:
            yield from (value.func, value.args, value.keywords)
        elif kind is property:
            yield from (value.fget, value.fset)
        elif issubclass(kind, type):
            if self.is_users(value.__module__):
                yield from (*vars(value).values(), *value.__bases__)
        elif not issubclass(kind, ModuleType):
            yield from self._parts_of_instance(value)

    def _parts_of_function(self, function: FunctionType) -> Iterable[Any]:
        yield vars(function).get("__wrapped__")
        if not self.is_users(function.__globals__.get("__name__")):
            return
        yield from (function.__closure__, function.__defaults__, function.__kwdefaults__)
        names = names_in(function)
        for value in map(function.__globals__.get, names):
            yield value
            if type(value) is ModuleType and self.is_users(value.__name__):
                yield from map(vars(value).get, names)

    def _parts_of_instance(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if issubclass(kind, dict):
            yield from dict.values(value)
        for container in (list, tuple, deque):
            if issubclass(kind, container):
                yield from container.__iter__(value)
        attributes = vars(value) if kind.__dictoffset__ else {}
        if kind in (staticmethod, classmethod):
            yield value.__func__
        elif self.is_users(kind.__module__) or kind.__name__ == "SimpleNamespace":
            yield from (kind, attributes)
            yield from (getattr(value, slot.__name__, None) for slot in slots_of(kind))
        else:
            yield attributes.get("__wrapped__")
