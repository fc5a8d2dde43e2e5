"""Finds references and memory that a repeated action gains or loses each time."""

import builtins
import gc
import sys
import types

import numpy as np

# Caches and pools fill within this many repeats. Only a leak goes on for longer.
REPEATS = 40

_SHARED = [
    *(None, NotImplemented, Ellipsis, (), "", True, False, np.True_, np.False_),
    *range(-5, 257),
    *map(chr, range(256)),
    *vars(builtins).values(),
    *map(np.dtype, np.typecodes["All"]),
    *(np.dtype(code).type for code in np.typecodes["All"]),
]
_HOLDERS = (tuple, list, dict, set, types.CellType, types.MethodType)


def _held_by(value):
    if isinstance(value, types.FunctionType):
        return [value.__code__, value.__closure__, value.__defaults__, value.__kwdefaults__]
    if isinstance(value, types.CodeType):
        return value.co_consts + value.co_names
    if isinstance(value, type):
        return vars(value).values()
    return gc.get_referents(value) if type(value) in _HOLDERS else ()


def _reachable(roots):
    found, pending = {id(each): each for each in _SHARED}, list(roots)
    found[id(vars(builtins))] = vars(builtins)
    while pending:
        if id(value := pending.pop()) not in found:
            found[id(value)] = value
            pending += _held_by(value)
    return list(found.values())


def drift(action, roots):
    """Name each count that every call of `action` moves the same way, and give its last step.

    These are the allocated blocks, and the references to singletons and to what `roots` hold.
    """
    watched = _reachable(roots)
    counts = np.zeros((2, len(watched) + 1), np.int64)
    clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache

    def step():
        counts[0] = counts[1]
        action()
        clear_caches()
        gc.collect()  # It empties the free lists too.
        counts[1, -1] = sys.getallocatedblocks()
        counts[1, :-1] = np.fromiter(map(sys.getrefcount, watched), np.int64)
        return counts[1] - counts[0]

    gc.freeze()  # Collections then look only at what is new.
    try:
        step()
        signs = np.sign(step())
        signs[-1] = max(signs[-1], 0)
        for _ in range(REPEATS):
            change = step()
            signs[np.sign(change) != signs] = 0
            if not signs.any():
                return {}
    finally:
        gc.unfreeze()
    names = [*(f"references to {each!r:.80}" for each in watched), "allocated blocks"]
    return {names[i]: int(change[i]) for i in np.flatnonzero(signs)}
