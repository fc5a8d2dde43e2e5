"""Saves the data that a function can reach, and puts it back."""

import array
import functools
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import CellType
from typing import Any, NamedTuple

import numpy as np

from seamjit._reach import Reach, names_in, slots_of

_UNBOUND = object()


class _Place(NamedTuple):
    name: str
    read: Callable[[], Any]
    write: Callable[[Any], object]


class Snapshot:
    """Globals, closures, containers, arrays, the user's objects and random generators."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._places = list(_places(reach))
        self._saved = [place.read() for place in self._places]

    def now(self) -> dict[str, Any]:
        """What the same places hold now."""
        return {f"{place.name} #{i}": place.read() for i, place in enumerate(self._places)}

    def holds_any(self, objects: Iterable[object]) -> bool:
        held = {id(each) for each in self._reach.objects if not callable(each)}
        return any({id(each), id(getattr(each, "base", each))} & held for each in objects)

    def restore(self) -> None:
        for place, saved in zip(self._places, self._saved, strict=True):
            place.write(saved)


def _places(reach: Reach) -> Iterator[_Place]:
    yield _Place("random", random.getstate, random.setstate)
    yield _Place("np.random", np.random.get_state, np.random.set_state)
    for function in reach.functions():
        for name in names_in(function):
            yield _global(function.__globals__, name)
    for value in reach.objects:
        kind = type(value)
        if kind is CellType:
            yield _attribute(value, "cell_contents")
        elif issubclass(kind, np.ndarray) and value.flags.writeable:
            yield _Place("array", value.copy, functools.partial(value.__setitem__, ...))
        elif issubclass(kind, (list, dict, set, deque, bytearray, array.array)):
            yield _container(value)
        elif issubclass(kind, np.random.Generator):
            yield _attribute(value.bit_generator, "state")
        elif issubclass(kind, np.random.RandomState):
            yield _Place("generator", value.get_state, value.set_state)
        elif kind is random.Random:
            yield _Place("generator", value.getstate, value.setstate)
        elif kind is type and reach.is_users(value.__module__):
            data = [name for name, item in vars(value).items() if not hasattr(item, "__get__")]
            yield from (_attribute(value, name) for name in data if not name.startswith("__"))
        elif reach.is_users(kind.__module__):
            yield from (_attribute(value, slot.__name__) for slot in slots_of(kind))


def _global(namespace: dict[str, Any], name: str) -> _Place:
    def write(saved: object) -> None:
        if saved is _UNBOUND:
            namespace.pop(name, None)
        else:
            namespace[name] = saved

    return _Place(name, lambda: namespace.get(name, _UNBOUND), write)


def _attribute(owner: object, name: str) -> _Place:
    def read() -> object:
        try:
            return getattr(owner, name)
        except (AttributeError, ValueError):
            return _UNBOUND

    def write(saved: object) -> None:
        if read() is saved:
            return
        if saved is _UNBOUND:
            delattr(owner, name)
        else:
            setattr(owner, name, saved)

    return _Place(name, read, write)


def _container(container: Any) -> _Place:
    is_table = isinstance(container, dict)

    def read() -> list[Any]:
        return [part for item in container.items() for part in item] if is_table else [*container]

    def write(saved: list[Any]) -> None:
        # One that is unchanged may be read-only, or in the middle of an iteration.
        if [*map(id, read())] == [*map(id, saved)]:
            return
        if isinstance(container, array.array):
            del container[:]
        else:
            container.clear()
        if is_table:
            for key, item in zip(saved[::2], saved[1::2], strict=True):
                container[key] = item
        else:
            (container.update if isinstance(container, set) else container.extend)(saved)

    return _Place(type(container).__name__, read, write)
