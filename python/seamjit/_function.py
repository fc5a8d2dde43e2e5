"""The surface of a jitted function. Calls go straight to the C++ base class."""

import sys
from collections.abc import Callable
from types import FunctionType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    NamedTuple,
    ParamSpec,
    Self,
    TypeVar,
    overload,
)

from seamjit import _core
from seamjit._environment import ENABLED

if TYPE_CHECKING:
    from seamjit._report import Report

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R")

# What a class statement does to a function of one of these names.
_IMPLICIT: dict[str, Callable[[Any], object]] = {
    "__new__": staticmethod,
    "__init_subclass__": classmethod,
    "__class_getitem__": classmethod,
}


def is_cloudpickle(namespace: dict[str, Any]) -> bool:
    # Some libraries carry cloudpickle under a name of their own.
    return "cloudpickle" in str(namespace.get("__name__"))


class Stats(NamedTuple):
    """What a jitted function has done so far."""

    calls: int
    compilations: int
    native_entries: int
    exits: int
    fallback_calls: int


class JitFunction(_core.Callable, Generic[P, R]):
    """A callable that behaves as `__wrapped__` does."""

    __slots__ = ()
    __wrapped__: Callable[P, R]
    __seamjit_options__: dict[str, bool]

    def __new__(cls, function: Callable[P, R], options: dict[str, bool]) -> Self:
        strict, fastmath = options.get("strict", False), options.get("fastmath", False)
        cache = options.get("cache", True)
        self = super().__new__(cls, function, ENABLED, strict, fastmath, cache, True)
        self.__seamjit_options__ = options
        return self

    if TYPE_CHECKING:

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...

        @overload
        def __get__(self, instance: None, owner: type | None = None) -> Self: ...
        @overload
        def __get__(
            self: "JitFunction[Concatenate[Any, Q], R]", instance: object, owner: type | None = None
        ) -> "JitFunction[Q, R]": ...
        def __get__(self, instance: object, owner: type | None = None) -> Any: ...

    def stats(self) -> Stats:
        """Count the calls, compilations, entries into machine code, exits and fallbacks."""
        return Stats(*_core.counters(self))

    def explain(self, /, *args: P.args, **kwargs: P.kwargs) -> "Report":
        """Call the function once, and report where each line runs and what to change."""
        from seamjit._report import explain

        return explain(self, args, kwargs)

    def graph(self, stage: str = "interpret-to-execute") -> str:
        """Return the IR as text after the pass or stage of that name."""
        stages = _core.stage_names()
        if stage not in stages:
            raise ValueError(f"unknown stage {stage!r}: choose from {', '.join(stages)}")
        return _core.print_stage(self, stage)

    @property  # type: ignore[misc]
    def __class__(self) -> type[Any]:
        """It passes for a function, except to cloudpickle, which would send it as a plain one."""
        caller = sys._getframe().f_back
        is_pickled = caller is not None and is_cloudpickle(caller.f_globals)
        return type(self) if is_pickled or type(self) is JitCallable else FunctionType

    def __set_name__(self, owner: type, name: str) -> None:
        if name in _IMPLICIT and type(self.__wrapped__) is FunctionType:
            setattr(owner, name, _IMPLICIT[name](self))

    def __dir__(self) -> list[str]:
        return [*{*dir(self.__wrapped__), "__wrapped__", "explain", "graph", "stats"}]

    def __repr__(self) -> str:
        return f"<jitted {self.__wrapped__!r}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        from seamjit._pickling import reduce

        return reduce(self, sys._getframe(1).f_globals)

    def __dask_tokenize__(self) -> object:
        from seamjit._pickling import dask_token

        return dask_token(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class JitCallable(JitFunction[P, R]):
    """Wraps what is not a Python function, and so need not bind to an instance."""

    __slots__ = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Otherwise pickle would find the original's method.
        vars(self).update(state)
