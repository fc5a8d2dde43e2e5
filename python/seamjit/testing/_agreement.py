"""Runs one call as the original and jitted, and compares the two."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from seamjit import _core
from seamjit._function import JitFunction
from seamjit.testing._compare import difference
from seamjit.testing._observation import Observation, observe_apart

T = TypeVar("T")

# Each call may find a path or a type that the compiled code lacks, and compile again.
WARM_CALLS = 6


class Activity(NamedTuple):
    """How much one call added to the counters of `stats()`."""

    native_entries: int
    exits: int
    fallback_calls: int


@contextlib.contextmanager
def setting(exchange: Callable[[T], T], value: T) -> Iterator[None]:
    """Change one of the core's settings for a while."""
    previous = exchange(value)
    try:
        yield
    finally:
        exchange(previous)


def warmup(work: int) -> contextlib.AbstractContextManager[None]:
    """Act as if SEAMJIT_WARMUP were `work`."""
    return setting(_core.set_warmup, work)


def undiverted() -> contextlib.AbstractContextManager[None]:
    """Let this thread run machine code, even under a coverage tool or the pytest plugin."""
    return setting(_core.set_diverts, False)


def activity_of(jitted: JitFunction[..., Any], call: Callable[[], T]) -> tuple[T, Activity]:
    """Run `call()`, and return its result and what it added to the counters of `jitted`."""

    def counters() -> list[int]:
        stats = jitted.stats()
        return [getattr(stats, name) for name in Activity._fields]

    before = counters()
    with undiverted():
        result = call()
    return result, Activity(*(new - old for old, new in zip(before, counters(), strict=True)))


def compare_call(
    jitted: JitFunction[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    rtol: float | None,
    observe: Callable[..., Observation] = observe_apart,
) -> tuple[str | None, Activity]:
    """Return the first difference, if any, and what the jitted call did."""
    if not isinstance(jitted, JitFunction):
        raise TypeError(f"expected a function decorated with seamjit.jit, not {jitted!r}")
    want = observe(jitted.__wrapped__, *args, **kwargs)
    got, activity = activity_of(jitted, lambda: observe(jitted, *args, **kwargs))
    return difference(want, got, rtol), activity


def describe_call(jitted: JitFunction[..., Any], args: tuple[Any, ...]) -> str:
    return f"{getattr(jitted, '__qualname__', jitted)}{args!r:.300}"


def agreeing_call(
    jitted: JitFunction[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    rtol: float | None,
    observe: Callable[..., Observation] = observe_apart,
) -> Activity:
    __tracebackhide__ = True
    found, activity = compare_call(jitted, args, kwargs, rtol, observe)
    if found:
        raise AssertionError(f"{describe_call(jitted, args)} differs from Python at {found}")
    return activity


def warm_until(wanted: Callable[[Activity], object], call: Callable[[], Activity]) -> Activity:
    """Repeat `call` until its Activity is `wanted`, or more calls would not help."""
    __tracebackhide__ = True
    for _ in range(WARM_CALLS):
        if wanted(activity := call()):
            break
    return activity
