"""seamjit.testing, as a user's tests call it."""

import itertools
import random
import sys

import numpy as np
import pytest

from seamjit import jit
from seamjit.testing import assert_agrees, assert_native

pytestmark = pytest.mark.default_warmup
calls = 0
history = []
rng = np.random.default_rng(1)


def total(a):
    result = 0.0
    for x in a:
        result += x
    return result


class Body:
    def __init__(self):
        self.position = np.zeros(4)
        self.half = self.position[::2]


def test_native_needs_no_warm_up():
    assert_native(jit(total), np.arange(5.0))


def test_a_fallback_is_not_native():
    with pytest.raises(AssertionError, match="did not stay in machine code"):
        assert_native(jit(lambda a: sorted(map(repr, a))), [1.0])


def test_side_effects_are_undone():
    steps = 0

    @jit
    def step(body):
        global calls
        nonlocal steps
        calls += 1
        steps += 1
        history.append(rng.random() + random.random() + np.random.rand())
        body.half[0] += 1
        return history, body.position[0]

    body, state = Body(), rng.bit_generator.state
    assert_agrees(step, body)
    assert (calls, steps, history, body.position[0]) == (0, 0, [], 0)
    assert rng.bit_generator.state == state


@pytest.mark.parametrize("place", ["result", "arguments", "state"])
def test_a_difference_is_located(place):
    ticks = itertools.count()

    def tick(out):
        {"result": [], "arguments": out, "state": history}[place].append(now := next(ticks))
        return place == "result" and now

    with pytest.raises(AssertionError, match=f"differs from Python at ..{place}"):
        assert_agrees(jit(tick), [])


def test_reductions_may_round_differently():
    assert_agrees(jit(lambda a: (a * a).sum()), rng.random(10_000, np.float32))


def test_an_undecorated_function_is_refused():
    with pytest.raises(TypeError, match="seamjit.jit"):
        assert_agrees(total, [])


def test_a_tracer_sees_the_original_and_assertions_still_see_machine_code():
    def lines(function):
        seen, previous = [], sys.gettrace()

        def trace(frame, event, _):
            seen.append((event, frame.f_lineno, sorted(frame.f_locals)))
            return trace

        sys.settrace(trace)
        function(a)
        sys.settrace(previous)
        return seen

    f, a, previous = jit(total), np.arange(3.0), sys.gettrace()
    sys.settrace(lambda *_: None)
    try:
        assert_native(f, a)
    finally:
        sys.settrace(previous)
    assert lines(f) == lines(total)


if sys.version_info >= (3, 12):

    def test_a_monitor_sees_the_lines():
        f, seen, monitoring = jit(total), set(), sys.monitoring
        assert_native(f, np.ones(3))
        monitoring.use_tool_id(3, "test")
        monitoring.register_callback(3, monitoring.events.LINE, lambda code, line: seen.add(line))
        monitoring.set_local_events(3, total.__code__, monitoring.events.LINE)
        f(np.ones(3))
        monitoring.set_local_events(3, total.__code__, 0)
        monitoring.free_tool_id(3)
        assert len(seen) == 4
