"""Threads, signal handlers and callbacks that meddle with a running function."""

import collections
import gc
import signal
import threading
import warnings
import weakref

import numpy as np
import pytest

import seamjit
from benchmarks import interrupts
from tests.soak import soak
from tests.support.checks import assert_compiled
from tests.support.processes import run_python

FOREVER = 2**60


def test_a_short_soak():
    counts = soak(seconds=0, threads=8, least_calls=5)
    assert counts["compilations"] and counts["native_entries"] and counts["exceptions"]


@pytest.fixture
def on_signal():
    """Have a handler run for each millisecond of processor time."""
    previous = signal.getsignal(signal.SIGVTALRM)

    def install(handler):
        signal.signal(signal.SIGVTALRM, lambda *_: handler())
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)

    yield install
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


def once(condition, action):
    """Return a handler that acts the first time that the condition holds."""
    waiting = [action]
    return lambda: waiting and condition() and waiting.pop()()


def raising(exception):
    def action():
        raise exception

    return action


@pytest.mark.parametrize(
    ("loop", "arguments"),
    [
        (interrupts.scalar, ()),
        (interrupts.vectorised, (np.ones(1000),)),
        (interrupts.recursion, ()),
        (interrupts.fused_kernels, (np.ones(1000),)),
        (interrupts.list_shifts, (list(range(10**6)),)),
        (interrupts.big_integers, (7**5000,)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_ctrl_c_stops_a_loop(on_signal, loop, arguments):
    jitted = seamjit.jit(loop)
    for _ in range(4):
        jitted(3, *arguments)
    assert jitted.stats().native_entries
    turns = iter(range(10))
    with pytest.raises(KeyboardInterrupt):
        on_signal(once(lambda: next(turns) == 9, raising(KeyboardInterrupt)))
        jitted(FOREVER, *arguments)


def test_what_a_handler_raises_during_a_compile_reaches_the_caller(monkeypatch):
    from seamjit import _cache

    def load(_key):
        signal.raise_signal(signal.SIGUSR1)

    def handler(*_):
        raise TimeoutError

    monkeypatch.setattr(_cache, "load", load)
    previous = signal.signal(signal.SIGUSR1, handler)
    jitted = seamjit.jit(interrupts.scalar)
    try:
        with pytest.raises(TimeoutError):
            jitted(FOREVER)
        assert signal.getsignal(signal.SIGUSR1) is handler
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert jitted.stats().compilations


def overflows(n, a):
    for _ in range(n):
        b = a * a + 1.0
        a[:] = a * b


def test_what_a_handler_raises_during_a_warning_reaches_the_caller(on_signal):
    jitted = seamjit.jit(overflows)
    jitted(50, np.zeros(100))
    turns = iter(range(10))
    with warnings.catch_warnings(), pytest.raises(TimeoutError):
        warnings.simplefilter("ignore")
        on_signal(once(lambda: next(turns) == 9, raising(TimeoutError)))
        jitted(FOREVER, np.full(100, 1e200))


def count_until_resized(a, length):
    while len(a) == length:
        a[length - 1] += 1
    return a.shape


def add_until_resized(a, length):
    while len(a) == length:
        a += 1
    return a.shape


def shrink(a):
    a.resize(4, refcheck=False)


def fold(a):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        a.shape = (4, -1)


@pytest.mark.parametrize("loop", [count_until_resized, add_until_resized])
@pytest.mark.parametrize("change", [shrink, fold])
def test_a_handler_resizes_an_array_that_is_in_use(on_signal, loop, change):
    jitted = seamjit.jit(loop)
    a = np.zeros(100_000)
    # By then the loop is in machine code. Its header is where a handler runs there.
    turns = iter(range(FOREVER))
    on_signal(once(lambda: a[-1] > 300 and next(turns) == 5, lambda: change(a)))
    assert jitted(a, len(a)) == a.shape
    assert jitted.stats().native_entries


def test_another_thread_reshapes_an_array_while_the_loop_has_no_gil():
    jitted = seamjit.jit(count_until_resized)
    a = np.zeros(100)
    worker = threading.Thread(target=jitted, args=(a, 100), daemon=True)
    worker.start()
    while a[-1] < 2e7:
        worker.join(0.001)
    fold(a)
    worker.join(60)
    assert not worker.is_alive()
    assert jitted.stats().native_entries


def blend_until_changed(a, weights):
    for _ in range(100_000):
        a *= 1.0
        if weights[0] != 1.0:
            return weights[0]
    return None


def clear_until_changed(a, weights):
    for _ in range(100_000):
        a[:] = 1.0
        if weights[0] != 1.0:
            return weights[0]
    return None


@pytest.mark.parametrize("loop", [blend_until_changed, clear_until_changed])
def test_a_handler_replaces_a_lists_items_between_kernels(on_signal, loop):
    jitted = seamjit.jit(loop)
    for _ in range(3):
        assert_compiled(jitted, np.ones(100), [2.0])
    jitted(np.ones(100), [1.0])
    weights = [1.0]

    def replace():
        weights[:] = [2.0] * 1000

    turns = iter(range(10))
    on_signal(once(lambda: next(turns) == 5, replace))
    assert jitted(np.ones(100_000), weights) == 2.0


def test_a_call_drops_the_last_reference_to_its_function():
    table = collections.defaultdict()
    was_alive = []

    def forget():
        table.default_factory = None
        gc.collect()
        was_alive.append(reference() is not None)

    def factory():
        forget()
        return sum(i * i for i in range(1000))

    table.default_factory = seamjit.jit(factory)
    reference = weakref.ref(table.default_factory)
    assert table["key"] == 332833500
    assert was_alive == [True]


@pytest.mark.parametrize("scene", ["fork", "exit"])
def test_other_threads_are_compiling_and_in_machine_code_at(scene):
    printed = run_python(
        "-m", "tests.busy_process", scene, SEAMJIT_CACHE_DIR="", SEAMJIT_WARMUP="0"
    )
    assert printed == "ok\n"
