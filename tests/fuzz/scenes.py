"""Plays one call of an object program, and describes all that it left, identities included."""

import array
import collections
import enum
import gc
import random
import traceback
import types
import warnings
import weakref
from typing import NamedTuple

import numpy as np

from tests.fuzz import cast

_ATOMS = (int, float, str, bytes, type(None), enum.Enum, np.generic, type)


class Scene(NamedTuple):
    raised: tuple | None
    result: object
    arguments: object
    log: object
    warnings: list
    # Once the caller has let go of everything. One that is missing has leaked.
    finalised: list


def play(function, make_arguments, odd):
    # The moment of a collection is arbitrary. With none, the youngest generation holds all cycles.
    gc.disable()
    cast.log.clear()  # A collection may have freed what an earlier program kept in its globals.
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            described = _call(function, make_arguments(odd))
            warned = [(str(warning.message), warning.lineno) for warning in caught]
            gc.collect(0)
        finalised = [entry for entry in cast.log if type(entry) is tuple and _is_death(entry)]
        return Scene(*described, warned, sorted(map(repr, finalised)))
    finally:
        while cast.log:
            cast.log.clear()
            gc.collect(0)
        cast.undo_patches()
        gc.enable()


def first_difference(want, got, at=""):
    if want == got:
        return None
    if isinstance(want, (list, tuple)) and type(want) is type(got) and len(want) == len(got):
        names = getattr(want, "_fields", range(len(want)))
        found = map(first_difference, want, got, (f"{at}[{name}]" for name in names))
        return next(filter(None, found))
    return f"{at}: {got!r:.400}, expected {want!r:.400}"


def _is_death(entry):
    return len(entry) == 2 and type(entry[0]) is str and entry[0] == "del"


def _call(function, arguments):
    raised = result = None
    try:
        result = function(*arguments)
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__.tb_next)
        raised = type(error).__name__, str(error), [(f.f_code.co_name, n) for f, n in frames]
    seen = {}
    described = [_describe(part, seen) for part in (result, arguments, cast.log)]
    cast.log.clear()
    return raised, *described


def _describe(value, seen):
    """A mutable object is described once, and is from then on known by its number."""
    if isinstance(value, _ATOMS):
        return repr(value)
    if not isinstance(value, tuple):
        if id(value) in seen:
            return f"#{seen[id(value)][0]}"
        seen[id(value)] = len(seen), value
    return type(value).__name__, [_describe(part, seen) for part in _parts(value)]


def _parts(value):
    if isinstance(value, (list, tuple, set, collections.deque, bytearray, array.array)):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.tobytes()]
    if isinstance(value, (np.random.Generator, random.Random)) or value in (random, np.random):
        return [value.random(), value.gauss(0, 1) if hasattr(value, "gauss") else value.normal()]
    if isinstance(value, weakref.ref):
        return [value()]
    if isinstance(value, types.MethodType):
        return [value.__self__]
    if isinstance(value, types.FunctionType):
        return [cell.cell_contents for cell in value.__closure__ or ()]
    if isinstance(value, types.GeneratorType):
        return [value.gi_running, value.gi_suspended]
    if type(value).__module__ != cast.__name__:
        return [value.__length_hint__()] if hasattr(value, "__length_hint__") else []
    if hasattr(value, "__dict__"):
        return [vars(value)]
    return [getattr(value, name, "unset") for name in value.__slots__]
