"""Records everything that a caller can see of one call."""

import contextlib
import dataclasses
import io
import warnings

import numpy as np


@dataclasses.dataclass
class Observation:
    raised: tuple | None
    result: object
    stdout: str
    warnings: list
    arguments: tuple


def observe(function, /, *args, **kwargs):
    """Call `function` on copies of the arguments, and keep them as the call left them."""
    args, kwargs = _clone((args, kwargs), {})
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


def attempt(function, /, *args, **kwargs):
    """Return the call's result, or the type and message of what it raised."""
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return "raised", type(error).__name__, str(error)


def after_warmup(function, usual, *unusual):
    """Try each unusual argument tuple right after 200 calls with the usual one."""
    seen = []
    for args in unusual:
        for _ in range(200):
            last = function(*usual)
        seen.append((last, attempt(function, *args)))
    return seen


def _clone(value, copies):
    """Copy arrays and containers. Unlike deepcopy, keep strides, overlap and read-only flags."""
    if id(value) not in copies:
        if type(value) is np.ndarray:
            copies[id(value)] = _clone_array(value, copies)
        elif type(value) in (tuple, list):
            copies[id(value)] = type(value)(_clone(item, copies) for item in value)
        elif type(value) is dict:
            copies[id(value)] = {key: _clone(item, copies) for key, item in value.items()}
    return copies.get(id(value), value)


def _clone_array(array, copies):
    if type(array.base) is np.ndarray and array.size:
        memory = _clone(array.base, copies).ravel("K")
        offset = array.ctypes.data - array.base.ctypes.data
        copy = np.ndarray(array.shape, array.dtype, memory, offset, array.strides)
    else:
        copy = array.copy("K")
    copy.flags.writeable = array.flags.writeable
    return copy
