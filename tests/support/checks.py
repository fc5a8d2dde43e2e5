"""Assertions about a jitted function: that it agrees with CPython, and how it ran."""

from seamjit import _core
from seamjit.testing._agreement import WARM_CALLS as WARM_CALLS
from seamjit.testing._agreement import Activity, agreeing_call, warm_until
from seamjit.testing._agreement import activity_of as activity_of
from seamjit.testing._agreement import setting as setting
from seamjit.testing._agreement import warmup as warmup
from seamjit.testing._observation import observe

# A warm-up that no test completes.
NEVER = 10**9


WHOLLY_NATIVE = Activity(native_entries=1, exits=0, fallback_calls=0)


def max_compilations(count):
    """Stop compiling any function that has been compiled `count` times."""
    return setting(_core.set_max_compilations, count)


def assert_agrees(jitted, /, *args, rtol=0, **kwargs):
    """One call does what the original does. Returns its Activity."""
    return agreeing_call(jitted, args, kwargs, rtol, observe)


def assert_warms_to(wanted, jitted, /, *args, **kwargs):
    """Repeated calls agree with the original, until one's Activity satisfies `wanted`."""
    activity = warm_until(wanted, lambda: assert_agrees(jitted, *args, **kwargs))
    assert wanted(activity), f"{jitted.__name__}{args!r:.300} is right, but ran as {activity}"
    return activity


def assert_native(jitted, /, *args, **kwargs):
    """Calls agree with the original, and a warm one never leaves machine code."""
    assert_warms_to(lambda activity: activity == WHOLLY_NATIVE, jitted, *args, **kwargs)


def assert_compiled(jitted, /, *args, **kwargs):
    """Calls agree with the original, and a warm one runs some machine code."""
    return assert_warms_to(lambda activity: activity.native_entries, jitted, *args, **kwargs)


def assert_stays_compiled(jitted, /, *args, **kwargs):
    """Calls agree with the original. A warm one may call Python, but takes no exit."""
    return assert_warms_to(
        lambda activity: activity.native_entries and not activity.exits, jitted, *args, **kwargs
    )
