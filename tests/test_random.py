"""Random draws: the same stream and the same final state, without a Python call."""

import gc
import math
import pickle
import random
import sys
import threading
import weakref
from random import random as module_random

import numpy as np
import pytest

import seamjit
from seamjit.testing._compare import difference
from tests.support.checks import WHOLLY_NATIVE, activity_of
from tests.support.observe import attempt

GENERATOR, LEGACY, PYTHON = np.random.default_rng, np.random.RandomState, random.Random


def state_of(generator):
    return pickle.dumps(generator)


def check(jitted, make, *args, native=True, calls=5):
    """Calls agree on twin generators. If `native`, the last one never leaves machine code."""
    theirs, ours = make(5), make(5)
    for _ in range(calls):
        want = attempt(jitted.__wrapped__, theirs, *args)
        got, activity = activity_of(jitted, lambda: attempt(jitted, ours, *args))
        assert not difference(want, got, 0)
        assert state_of(ours) == state_of(theirs)
    assert not native or activity == WHOLLY_NATIVE


@seamjit.jit
def shared_draws(rng, n, x):
    out = np.empty((n, 16))
    for i in range(n):
        out[i, 0] = rng.random() + rng.uniform() + rng.uniform(-x, high=3)
        out[i, 1] = rng.standard_normal() + rng.normal(1, scale=x)
        out[i, 2] = rng.exponential(x) + rng.standard_exponential()
        out[i, 3] = rng.poisson(x * i) + rng.binomial(i % 50, 0.7)
        out[i, 4] = rng.gamma(0.1 + i / 10, x) + rng.standard_gamma(1)
        out[i, 5] = rng.beta(x + 1, 0.5) + rng.chisquare(3) + rng.lognormal()
        out[i, 6] = rng.laplace() + rng.logistic() + rng.gumbel() + rng.triangular(0, 1, 4)
        out[i, 7] = rng.choice(7) + rng.choice(out[i, :7])
        out[i, 8:] = rng.normal(x, 2.0, size=8) + rng.random((2, 8))[1]
    return out, rng.choice(9), rng.poisson(), rng.poisson(3, 4), rng.uniform(size=None)


@pytest.mark.parametrize("make", [GENERATOR, LEGACY])
def test_draws_of_both_numpy_classes(make):
    check(seamjit.jit(shared_draws.__wrapped__), make, 300, 0.75)


@pytest.mark.parametrize("bits", ["MT19937", "Philox", "SFC64", "PCG64DXSM"])
def test_each_bit_generator(bits):
    check(shared_draws, lambda seed: GENERATOR(getattr(np.random, bits)(seed)), 20, 0.75)


def test_generator_draws():
    @seamjit.jit
    def f(rng, n):
        total = 0.0
        for i in range(n):
            total += rng.integers(i + 1) + rng.integers(-5, 2**40) + rng.binomial(1000, 0.4)
            total += rng.rayleigh() + rng.standard_t(4) + rng.standard_cauchy() + rng.weibull(2)
            total += rng.pareto(3) + rng.wald(1, 2) + rng.vonmises(0, 1) + rng.geometric(0.2)
        return total, rng.integers(9), rng.integers(2, 9, size=(2, 3))

    check(f, GENERATOR, 200)


def test_legacy_draws_keep_the_spare_normal():
    @seamjit.jit
    def f(rng, n):
        total = 0.0
        for i in range(n):
            total += rng.randn() + rng.rand() + rng.random_sample() + rng.randint(i + 1)
        return total, rng.randn(3, 2), rng.rand(2), rng.randint(2, 9), rng.randint(9, size=3)

    check(f, LEGACY, 101)


def test_python_draws():
    @seamjit.jit
    def f(rng, n, items, a):
        total = 0.0
        for i in range(n):
            total += rng.random() + rng.uniform(-1, 2.5) + rng.gauss(1, 2) + rng.normalvariate()
            total += rng.expovariate(2) + rng.randrange(i + 1) + rng.randrange(9, -40, -3)
            total += rng.randint(-3, 2**45) + rng.getrandbits(5) + rng.getrandbits(i % 65) % 97
            total += rng.choice(items) + rng.choice((1, 2.5)) + rng.choice(range(4, 9))
            total += rng.choice(a)
        return total, rng.uniform(a[0], 3), rng.choice("ACGT"), rng.choice(("up", "down"))

    check(f, PYTHON, 701, [1.5, 2.5, 4.0], np.arange(5.0))


def test_shuffle():
    @seamjit.jit
    def f(rng, items, n):
        total = 0
        for i in range(n):
            rng.shuffle(items)
            total += i * items[0]
        return total

    theirs, ours = list(range(9)), list(range(9))
    for _ in range(4):
        got, activity = activity_of(f, lambda: f(PYTHON(1), ours, 50))
        assert (got, ours) == (f.__wrapped__(PYTHON(1), theirs, 50), theirs)
    assert activity == WHOLLY_NATIVE


def test_module_functions():
    @seamjit.jit
    def f(n):
        total = 0.0
        for _ in range(n):
            total += module_random() + random.gauss(0, 1) + random.randint(1, 6)
            total += np.random.rand() + np.random.normal(0, 2) + np.random.randint(5)
        return total

    def seeded(function):
        random.seed(3)
        np.random.seed(3)
        return function(33), random.getstate(), pickle.dumps(np.random.get_state())

    for _ in range(4):
        got, activity = activity_of(f, lambda: seeded(f))
        assert got == seeded(f.__wrapped__)
    assert activity == WHOLLY_NATIVE


@pytest.mark.parametrize("make", [GENERATOR, LEGACY, PYTHON])
def test_methods_bound_earlier(make):
    @seamjit.jit
    def inner(draw, uniform, n):
        total = 0.0
        for _ in range(n):
            total += draw() + uniform(1, 2)
        return total

    @seamjit.jit
    def f(rng, n):
        draw = rng.random
        return inner(draw, rng.uniform, n), draw == rng.random

    check(f, make, 40, native=False)
    rng = make(1)
    for _ in range(4):
        _, activity = activity_of(inner, lambda: inner(rng.random, rng.uniform, 40))
    assert activity == WHOLLY_NATIVE
    assert inner(lambda: 1, max, 3) == 9


@pytest.mark.parametrize("make", [GENERATOR, LEGACY, PYTHON])
def test_no_exit_repeats_a_draw(make):
    @seamjit.jit
    def f(rng, n, big):
        total = 0
        for i in range(n):
            total += int(rng.uniform(0, 9)) * (big if i % 7 == 6 else 1) ** 3 + 1 // (50 - i)
        return total

    check(f, make, 40, 2, native=False)
    check(f, make, 40, 2**50, native=False)
    check(f, make, 60, 2, native=False)


BAD = [-1.0, -0.0, 0, math.nan, math.inf, 1e300, 2**70, True, None, "1", np.float32(0.1), 1j]


@pytest.mark.parametrize("make", [GENERATOR, LEGACY])
def test_bad_numpy_arguments(make):
    @seamjit.jit
    def f(rng, x, size):
        return rng.normal(1.0, x), rng.uniform(1.0, x), rng.poisson(x), rng.random(size)

    check(f, make, 2.0, 3)
    for x, size in [*((x, 3) for x in BAD), (2.0, -1), (2.0, 0), (2.0, 2**19), (2.0, 1.5)]:
        check(f, make, x, size, native=False, calls=1)


@pytest.mark.filterwarnings("ignore")
def test_bad_python_arguments():
    @seamjit.jit
    def f(rng, x, n):
        return rng.uniform(1, x), rng.expovariate(x), rng.randint(1, n), rng.randrange(0, 9, n)

    check(f, PYTHON, 2.0, 3)
    for x, n in [*((x, 3) for x in BAD), (2**60 + 1, 3), (2.0, 0), (2.0, 2**63 - 1), (2.0, 2.0)]:
        check(f, PYTHON, x, n, native=False, calls=1)


@seamjit.jit
def dice(rng, n, midway):
    total = 0
    roll = rng.randint
    for i in range(n):
        total += rng.randint(1, 6) * 7 + roll(1, 6)
        if i == 10:
            midway(rng)
    return total


@pytest.mark.parametrize("name", ["randint", "randrange", "_randbelow", "getrandbits"])
@pytest.mark.parametrize("on_class", [False, True])
def test_patched_midway(name, on_class, monkeypatch):
    def run(function):
        try:
            return function(PYTHON(2), 30, replace)
        finally:
            monkeypatch.undo()

    def replace(rng):
        monkeypatch.setattr(PYTHON if on_class else rng, name, lambda *_: 1)

    jitted = seamjit.jit(dice.__wrapped__)
    for _ in range(4):
        jitted(PYTHON(2), 30, id)
    assert run(jitted) == run(dice.__wrapped__)


def test_subclasses():
    class Loaded(random.Random):
        def random(self):
            return 0.99

    class Counted(np.random.RandomState):
        def randint(self, *args):
            return 1

    for make in (PYTHON, Loaded, LEGACY, Counted):
        for _ in range(4):
            assert dice(make(1), 30, id) == dice.__wrapped__(make(1), 30, id)


@seamjit.jit
def total_of(rng, n):
    total = 0.0
    for _ in range(n):
        total += rng.random()
    return total


def test_waits_for_the_lock():
    check(total_of, GENERATOR, 10)
    rng = GENERATOR(1)
    before = state_of(rng)
    thread = threading.Thread(target=total_of, args=(rng, 10))
    with rng.bit_generator.lock:
        thread.start()
        thread.join(0.2)
        assert thread.is_alive() and state_of(rng) == before
    thread.join()
    assert state_of(rng) != before


def test_keeps_no_reference():
    jitted = seamjit.jit(total_of.__wrapped__)
    rng = PYTHON(1)
    count = sys.getrefcount(rng)
    for _ in range(5):
        jitted(rng, 50)
    assert sys.getrefcount(rng) == count
    alive = weakref.ref(rng)
    del rng
    gc.collect()
    assert alive() is None
