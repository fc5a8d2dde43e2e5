"""Assertions for tests of jitted functions: that they agree with Python, and stay native."""

from typing import Any

from seamjit._function import JitFunction
from seamjit.testing._agreement import Activity, agreeing_call, warm_until, warmup

__all__ = ["Activity", "assert_agrees", "assert_native"]


def assert_agrees(
    function: JitFunction[..., Any], /, *args: Any, rtol: float | None = None, **kwargs: Any
) -> Activity:
    """Assert that calls do what the original does, cold and once compiled.

    Each call gets copies of the arguments. Floats must match to `rtol`, which is by default half
    the digits of their type; 0 asks for the same bits. Returns what the last call did.
    """
    __tracebackhide__ = True
    with warmup(0):
        return warm_until(_stayed_native, lambda: agreeing_call(function, args, kwargs, rtol))


def assert_native(
    function: JitFunction[..., Any], /, *args: Any, rtol: float | None = None, **kwargs: Any
) -> None:
    """Assert that calls agree with the original, and that a warm one never needs Python."""
    __tracebackhide__ = True
    activity = assert_agrees(function, *args, rtol=rtol, **kwargs)
    if not _stayed_native(activity):
        raise AssertionError(
            f"{function!r} agrees with Python, but did not stay in machine code: {activity}."
            " Its explain() method shows where and why."
        )


def _stayed_native(activity: Activity) -> bool:
    return activity.native_entries > 0 and not activity.exits and not activity.fallback_calls
