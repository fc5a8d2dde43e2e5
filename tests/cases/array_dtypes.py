"""NumPy 2 promotion, casting, wrap-around and the warnings that go with them."""

import numpy as np

from tests.support.observe import after_warmup, attempt


def case_python_scalars_are_weak(jit):
    """A Python scalar adopts the array's dtype, while a NumPy scalar or 0-d array promotes it."""

    @jit
    def scale(a, k):
        return a * k + 1

    arrays = [(np.arange(20000) % 50).astype(t) for t in (np.float32, np.int8)]
    return [
        scale(a, k) for a in arrays for k in (0.1, 2, np.float64(0.1), np.int64(2), np.array(0.1))
    ]


case_python_scalars_are_weak.native = True


def case_float32_accumulator(jit):
    """0.0 plus a float32 element is a float32, so the loop rounds to single precision."""

    @jit
    def run(a):
        narrow = 0.0
        wide = 0.0
        for i in range(a.size):
            narrow += a[i] * 0.1
            wide += float(a[i]) * 0.1
        return narrow, wide

    a = np.linspace(0, 1, 8000, dtype=np.float32)
    return run(a), run(a[:0])


case_float32_accumulator.native = True


def case_python_int_out_of_range(jit):
    """A Python int that does not fit the dtype raises in arithmetic but compares exactly."""
    add = jit(lambda a, k: a + k)
    below = jit(lambda a, k: a < k)
    a = np.array([0, 100, 255], np.uint8)
    return (
        after_warmup(add, (a, 200), (a, 256), (a, -1), (a[1], 300)),
        after_warmup(below, (a, 200), (a, 256), (a, -1), (a, 2**80)),
    )


def case_scalar_overflow_warns_array_does_not(jit):
    """NumPy integers wrap; scalars warn on each overflow and whole arrays stay silent."""

    @jit
    def run(a):
        total = 0
        for v in a:
            total += v
        return total, a + a

    small = np.zeros(20000, np.uint8)
    small[15000:15005] = 200
    large = np.ones(20000, np.int64)
    large[15000:15002] = 2**62
    return run(small), run(large)


case_scalar_overflow_warns_array_does_not.native = True


def case_mixed_signedness(jit):
    """uint64 with int64 promotes to float64 in arithmetic, yet compares exactly."""

    @jit
    def run(u, s):
        return u + s, u > s, u == s, u + 1, u[-1] + s[-1], u[-1] >> 1

    u = np.arange(20000, dtype=np.uint64) + np.uint64(2**63 - 10000)
    return run(u, np.full(20000, 2**63 - 1)), run(u, np.full(20000, -1))


def case_element_store_conversions(jit):
    """Storing a Python number in an int array truncates, or raises if it cannot be represented."""

    @jit
    def store(a, value):
        a[0] = value
        return a[0]

    a = np.zeros(1, np.int16)
    return (
        after_warmup(store, (a, 7), (a, 40000), (a, -32768), (a, "12"), (a, None)),
        after_warmup(store, (a, 7.9), (a, -7.9), (a, float("nan")), (a, float("inf")), (a, 1e6)),
    )


def case_inplace_casting_rule(jit):
    """int_array += float raises, while float32 += float64 computes wide and stores narrow."""

    @jit
    def bump(a, b):
        a += b
        return a

    ints = np.arange(20000)
    narrow = np.linspace(0, 1, 20000, dtype=np.float32)
    return (
        bump(ints, 2).copy(),
        attempt(bump, ints, 0.5),
        ints,
        bump(narrow, np.linspace(0, 1e-3, 20000)),
    )


def case_integer_array_division_edges(jit):
    """Integer arrays floor their quotients, and warn instead of raising on zero or overflow."""

    @jit
    def divide(a, b):
        return a // b, a % b, a / b

    a, b = np.arange(-10000, 10000), np.full(20000, -7)
    first = divide(a, b)
    b[15000] = 0
    a[16000], b[16000] = -(2**63), -1
    return first, divide(a, b)


case_integer_array_division_edges.native = True
