"""Assertions about a jitted function: that it agrees with CPython, and how it ran."""

import contextlib
from typing import NamedTuple

from seamjit import _core
from tests.support.compare import difference
from tests.support.observe import observe

# Each call may find a path or a type that the compiled code lacks, and compile again.
WARM_CALLS = 6
# A warm-up that no test completes.
NEVER = 10**9


class Activity(NamedTuple):
    """How much one call added to the counters of `stats()`."""

    native_entries: int
    exits: int
    fallback_calls: int


WHOLLY_NATIVE = Activity(native_entries=1, exits=0, fallback_calls=0)


@contextlib.contextmanager
def setting(exchange, value):
    """Change one of the core's settings for a while."""
    previous = exchange(value)
    try:
        yield
    finally:
        exchange(previous)


def warmup(work):
    """Act as if SEAMJIT_WARMUP were `work`."""
    return setting(_core.set_warmup, work)


def max_compilations(count):
    """Stop compiling any function that has been compiled `count` times."""
    return setting(_core.set_max_compilations, count)


def activity_of(jitted, call):
    """Run `call()`, and return its result and what it added to the counters of `jitted`."""

    def counters():
        stats = jitted.stats()
        return [getattr(stats, name) for name in Activity._fields]

    before = counters()
    result = call()
    return result, Activity(*(new - old for old, new in zip(before, counters(), strict=True)))


def assert_agrees(jitted, /, *args, rtol=0, **kwargs):
    """One call does what the original does. Returns its Activity."""
    want = observe(jitted.__wrapped__, *args, **kwargs)
    got, activity = activity_of(jitted, lambda: observe(jitted, *args, **kwargs))
    found = difference(want, got, rtol)
    assert not found, f"{jitted.__name__}{args!r:.300}: {found}"
    return activity


def assert_warms_to(wanted, jitted, /, *args, **kwargs):
    """Repeated calls agree with the original, until one's Activity satisfies `wanted`."""
    seen = []
    for _ in range(WARM_CALLS):
        seen.append(assert_agrees(jitted, *args, **kwargs))
        if wanted(seen[-1]):
            return seen[-1]
    raise AssertionError(f"{jitted.__name__}{args!r:.300} is right, but ran as {seen[-1]}")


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
