"""Ladders and tables of functions as switch layers, and the temporaries that an arm releases."""

import ctypes
import enum
import tracemalloc
import weakref

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import (
    NEVER,
    activity_of,
    assert_agrees,
    assert_native,
    assert_stays_compiled,
    warmup,
)


@pytest.fixture(params=[NEVER, 0], ids=["executor", "compiled"])
def tier(request):
    with warmup(request.param):
        yield request.param


def by_elif(k):
    if k == 1:
        return 10
    elif k == -1 or k == 1000:
        return 20
    elif k == 0:
        return 30
    elif k == 1:
        return 40
    return 50


def by_match(k):
    match k:
        case 1:
            return 10
        case -1 | 1000:
            return 20
        case 0 if k is False:
            return 30
        case 0:
            return 40
    return 50


class Loud(int):
    def __eq__(self, other):
        print("compared with", other)
        return other == 1000

    __hash__ = int.__hash__


class Colour(enum.IntEnum):
    RED = 1


INTEGERS = [1, -1, 1000, 0, 7, True, False, np.int8(-1), np.uint8(232), np.uint64(2**64 - 1)]
OTHERS = [1.0, 0.5, 1 + 0j, 2**64 + 1, 2**200, np.True_, None, "1", Loud(1), Colour.RED]
ARRAYS = [np.array([1]), np.array([1, 0])]


@pytest.mark.parametrize("ladder", [by_elif, by_match])
def test_a_ladder_is_exact_for_every_subject(ladder, tier):
    shared = jit(ladder)
    assert "switch_layer" in shared.graph("switch-dispatch")
    for subject in INTEGERS + OTHERS + ARRAYS:
        for jitted in (shared, jit(ladder)):
            assert_agrees(jitted, subject)
            assert_agrees(jitted, subject)


def run_codes(codes):
    total = 0
    for code in codes:
        if code == 0:
            total += 3
        elif code == 1:
            total ^= 5
        elif code == 700 or code == -4:
            total //= 2
        else:
            total -= 1
    return total


def test_a_ladder_is_a_switch_on_the_integer():
    jitted = jit(run_codes)
    assert_native(jitted, np.array([0, 0, 1, 700, 9, -4] * 5))
    assert "i64 700, label" in jitted.graph("llvm")


def test_floats_run_the_ladder_natively():
    jitted = jit(run_codes)
    assert_native(jitted, np.array([0, 0.5, 1, 700, np.nan, -4] * 5))
    assert "i64 700, label" not in jitted.graph("llvm")


def test_a_subject_of_several_types_stays_native():
    assert_native(jit(run_codes), [0, 1.0, True, 0.5, 700, None, -4.0, np.uint64(2**64 - 4)] * 3)


def double(x):
    return x * 2.0


def halve(x):
    return x / 2.0


def negate(x):
    return -x


LIST = [double, halve, negate]
TUPLE = tuple(LIST)


def through_argument(picks, funcs):
    total = 0.0
    for i in picks:
        total += funcs[i](total + 1.0)
    return total


def through_global_list(picks):
    total = 0.0
    for i in picks:
        total += LIST[i](total + 1.0)
    return total


def through_global_tuple(picks):
    total = 0.0
    for i in picks:
        total += TUPLE[i](total + 1.0)
    return total


def closing_over(funcs):
    def through_closure(picks):
        total = 0.0
        for i in picks:
            total += funcs[i](total + 1.0)
        return total

    return through_closure


LIST_CALLERS = [(through_argument, [LIST]), (through_global_list, []), (closing_over(LIST), [])]
TUPLE_CALLERS = [(through_argument, [TUPLE]), (through_global_tuple, []), (closing_over(TUPLE), [])]


@pytest.mark.parametrize(("caller", "rest"), LIST_CALLERS + TUPLE_CALLERS)
def test_a_table_of_functions_is_native(caller, rest):
    jitted = jit(caller)
    assert_native(jitted, np.array([0, 1, 2, 1, 0]), *rest)
    assert_native(jitted, np.array([0, -1, -3, 1, -2]), *rest)
    assert "switch_layer" in jitted.graph("insert-releases")
    for outside in (3, -4):
        assert_agrees(jitted, np.array([0, 1, outside]), *rest)
        with pytest.raises(IndexError, match="index out of range"):
            jitted(np.array([0, 1, outside]), *rest)


@pytest.mark.parametrize(("caller", "rest"), LIST_CALLERS)
def test_a_replaced_entry_is_called(caller, rest):
    def shift(x):
        return x + 7.0

    jitted = jit(caller)
    picks = np.array([0, 1, 2, 1, 0])
    assert_native(jitted, picks, *rest)
    try:
        LIST[1] = shift
        assert_native(jitted, picks, *rest)
        for entry in (abs, None):
            LIST[1] = entry
            assert_agrees(jitted, picks, *rest)
    finally:
        LIST[1] = halve


def test_too_many_callees_settle_on_a_plain_call():
    funcs = [
        lambda x: x + 1,
        lambda x: x + 2,
        lambda x: x + 3,
        lambda x: x + 4,
        lambda x: x + 5,
        lambda x: x + 6,
        lambda x: x + 7,
        lambda x: x + 8,
        lambda x: x + 9,
        lambda x: x + 10,
    ]
    jitted = jit(through_argument)
    picks = np.tile(np.arange(10), 4)
    assert_stays_compiled(jitted, picks, funcs)
    compilations = jitted.stats().compilations
    assert assert_agrees(jitted, picks[::-1].copy(), funcs).exits == 0
    assert jitted.stats().compilations == compilations


SIZE = 500_000


def big():
    return np.ones(SIZE).sum()


def from_arithmetic(a, c):
    t = a * 2
    if c:
        return big()
    return t.sum()


def from_numpy(a, c):
    t = np.sort(a)
    if c:
        return big()
    return t[0]


def from_allocation(a, c):
    t = np.zeros(len(a))
    t[1] = a[0]
    if c:
        u = np.zeros(len(a))
        return u[0]
    return t[1]


def arrays_at_peak(function, *args):
    tracemalloc.start()
    try:
        function(*args)
        return round(tracemalloc.get_traced_memory()[1] / (8 * SIZE))
    finally:
        tracemalloc.stop()


RELEASING = [from_arithmetic, from_numpy, from_allocation]


@pytest.mark.default_warmup
@pytest.mark.parametrize("function", RELEASING)
def test_the_first_call_frees_what_the_other_arm_needs(function):
    a = np.ones(SIZE)
    jitted = jit(function)
    jitted.graph()
    assert arrays_at_peak(function, a, True) == 2
    assert arrays_at_peak(jitted, a, True) == 1
    assert_agrees(jitted, a, False)


@pytest.mark.parametrize("function", RELEASING)
def test_machine_code_frees_what_the_other_arm_needs(function):
    a = np.ones(SIZE)
    jitted = jit(function)
    for c in (False, True):
        assert_stays_compiled(jitted, a, c)
    peak, activity = activity_of(jitted, lambda: arrays_at_peak(jitted, a, True))
    assert (peak, activity.native_entries, activity.exits) == (1, 1, 0)


def test_a_scalar_loop_pays_nothing():
    @jit
    def count(a):
        total = 0.0
        for x in a:
            square = x * x
            if x > 2:
                total += square
        return total

    assert_native(count, np.arange(9.0))
    assert "local.release" in count.graph("release-in-arms")
    assert "is_spare" not in count.graph("insert-releases")


class Mortal:
    def __mul__(self, other):
        return Mortal()

    def __del__(self):
        print("finalised")


class Watcher:
    def __mul__(self, other):
        array = np.ones(3)
        self.watch = weakref.ref(array, lambda _: print("freed"))
        return array


@pytest.mark.parametrize("source", [Mortal, lambda: np.array([Mortal()]), Watcher])
def test_what_can_be_seen_to_die_lives_on(source, tier, capsys):
    def function(a, c):
        t = a * 2
        if c > 0:
            print("arm")
            return 0
        return t[0]

    jitted = jit(function)
    assert "local.release" in jitted.graph("release-in-arms")
    a = source()
    for _ in range(4):
        capsys.readouterr()
        jitted(a, 1)
        assert capsys.readouterr().out in ("arm\nfinalised\n", "arm\nfreed\n")


def read_after_reuse(address):
    reused = np.full(8, -1.0)
    return ctypes.c_double.from_address(address).value, reused.size


def by_address(a, c):
    t = a * 2
    address = t.ctypes.data
    if c > 0:
        return read_after_reuse(address)
    return t.sum()


def by_address_of_a_view(a, c):
    t = a * 2
    address = t[1:].ctypes.data
    if c > 0:
        return read_after_reuse(address)
    return t.sum()


def doubled_and_noted(a, addresses):
    t = a * 2
    addresses.append(t.ctypes.data)
    return t


def by_address_from_a_helper(a, c):
    addresses = []
    t = doubled_and_noted(a, addresses)
    if c > 0:
        return read_after_reuse(addresses[0])
    return t.sum()


@pytest.mark.parametrize("function", [by_address, by_address_of_a_view, by_address_from_a_helper])
def test_an_array_that_ctypes_saw_lives_on(function, tier):
    jitted = jit(function)
    for _ in range(4):
        assert jitted(np.ones(8), 1) == (2.0, 8)
