"""Records everything that a caller can see of one call."""

import contextlib
import copy
import dataclasses
import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from seamjit._function import JitFunction
from seamjit._reach import Reach
from seamjit.testing._snapshot import Snapshot


class CannotCopy(TypeError):
    """An argument cannot be copied, so the call cannot be made twice."""


@dataclasses.dataclass
class Observation:
    raised: tuple[str, str] | None
    result: object
    stdout: str
    warnings: list[tuple[str, str, str, int]]
    arguments: object
    state: object = None


def observe(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Observation:
    """Call `function` on copies of the arrays and containers, and keep them as it left them."""
    return _record(function, *_clone((args, kwargs), {}))


def observe_apart(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Observation:
    """Call `function` on deep copies, and then undo what it did to the data that it names."""
    original = function.__wrapped__ if isinstance(function, JitFunction) else function
    arguments = _deep_copy((args, kwargs), original)
    # Functions and classes are not copied, so what they lead to is shared.
    shared = [each for each in Reach(original, args, kwargs).objects if callable(each)]
    before = Snapshot(Reach(original, *shared))
    try:
        seen = _record(function, *arguments)
        seen.state = before.now()
        # The result may be part of what is about to be undone.
        if before.holds_any(Reach(None, seen.result).objects):
            with contextlib.suppress(CannotCopy):
                seen.result = _deep_copy(seen.result, original)
        return seen
    finally:
        before.restore()


def _record(function: Callable[..., Any], args: Any, kwargs: Any) -> Observation:
    raised = result = None
    stdout = io.StringIO()
    with contextlib.redirect_stdout(stdout), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            raised = (type(error).__name__, str(error))
    warned = [(w.category.__name__, str(w.message), w.filename, w.lineno) for w in caught]
    return Observation(raised, result, stdout.getvalue(), warned, (args, kwargs))


def _deep_copy(value: Any, function: object) -> Any:
    copies: dict[int, Any] = {}
    held = Reach(None, value, package_of=function).objects
    try:
        for each in held:
            if type(each) is np.ndarray and not each.dtype.hasobject:
                _clone(each, copies)
            elif type(each) is object:
                copies[id(each)] = each  # A sentinel.
        return copy.deepcopy(value, copies)
    except Exception as error:
        raise CannotCopy(f"an argument cannot be copied ({error})") from error


def _clone(value: Any, copies: dict[int, Any]) -> Any:
    """Copy arrays and containers. Unlike deepcopy, keep strides, overlap and read-only flags."""
    if id(value) not in copies:
        if type(value) is np.ndarray:
            copies[id(value)] = _clone_array(value, copies)
        elif type(value) in (tuple, list):
            copies[id(value)] = type(value)(_clone(item, copies) for item in value)
        elif type(value) is dict:
            copies[id(value)] = {key: _clone(item, copies) for key, item in value.items()}
    return copies.get(id(value), value)


def _clone_array(array: Any, copies: dict[int, Any]) -> Any:
    if type(array.base) is np.ndarray and array.size:
        memory = _clone(array.base, copies).ravel("K")
        offset = array.ctypes.data - array.base.ctypes.data
        clone = np.ndarray(array.shape, array.dtype, memory, offset, array.strides)
    else:
        clone = array.copy("K")
    clone.flags.writeable = array.flags.writeable
    return clone
