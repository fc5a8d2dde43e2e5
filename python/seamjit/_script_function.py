"""What `seamjit run` puts in the place of a script's numeric functions."""

from collections import Counter
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from seamjit._environment import ENABLED
from seamjit._function import JitFunction

# Each wrapper compiles for itself, which a closure that is made over and over would never repay.
_MOST_WRAPPERS = 4
_wrappers: Counter[CodeType] = Counter()
# Called with each new wrapper.
observers: list[Callable[[JitFunction[..., Any]], None]] = []


class ScriptFunction(JitFunction[..., Any]):
    """Prints and pickles as a plain function, since the script did not ask for anything else."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type[FunctionType]:  # type: ignore[override]
        return FunctionType

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> str:
        return str(self.__qualname__)


def wrap(function: FunctionType) -> Callable[..., Any]:
    _wrappers[function.__code__] += 1
    if not ENABLED or _wrappers[function.__code__] > _MOST_WRAPPERS:
        return function
    jitted = ScriptFunction(function, {})
    for observe in observers:
        observe(jitted)
    return jitted
