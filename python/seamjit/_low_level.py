"""Native callbacks for SciPy."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any, Literal

from seamjit import _core
from seamjit._decorator import jit
from seamjit._extras import require
from seamjit._function import JitFunction


class _UserData(ctypes.c_void_p):
    """Unlike a capsule, it shows the garbage collector what it keeps alive."""

    owner: object


def low_level_callable(
    function: Callable[..., Any], /, caller: Literal["quad", "generic_filter"] = "quad"
) -> Any:
    """Return a `scipy.LowLevelCallable` through which `caller` runs `function` natively."""
    if caller not in ("quad", "generic_filter"):
        raise ValueError(f"unknown caller {caller!r}: choose 'quad' or 'generic_filter'")
    scipy = require("scipy", extra="scipy")
    jitted = function if isinstance(function, JitFunction) else jit(function)
    if not isinstance(jitted, JitFunction):  # A bound method.
        jitted = jit(lambda *arguments: function(*arguments))
    if not _core.IS_PYTHON_KNOWN:
        return jitted  # SciPy takes this too, and the native callbacks need a GIL.
    if caller == "quad":
        callback, address, owner = _core.new_integrand(jitted, _carrier_of)
    else:
        callback, address, owner = _core.new_window_filter(jitted)
    user_data = _UserData(address)
    user_data.owner = owner
    return scipy.LowLevelCallable(callback, user_data)


def _carrier_of(error: BaseException) -> type[BaseException]:
    """A thread can only be sent a class to raise. This one's instance is `error`."""
    undelivered = [error]

    class Carrier(BaseException):
        def __new__(cls) -> Any:
            if sys.version_info < (3, 12):
                raise undelivered.pop()  # Returning it would lose its traceback.
            return undelivered.pop()

    return Carrier
