"""Array expressions become few loops, on threads, and warn as NumPy does."""

import tracemalloc
import warnings

import numpy as np
import pytest
from scipy import special

import seamjit
from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native
from tests.support.sources import jit_body


def values(*shape, seed=0, dtype=float):
    return np.random.default_rng(seed).uniform(1, 2, shape).astype(dtype)


def loops(f):
    return f.graph("specialise").count("rt.fused")


@pytest.fixture
def threads():
    before = seamjit.get_num_threads()
    yield seamjit.set_num_threads
    seamjit.set_num_threads(before)


def square(x):
    return x * x


def test_statements_and_helpers_fuse_into_one_loop_with_two_outputs():
    @jit
    def f(a, b):
        shared = square(a) + b
        scaled = shared / 3
        return np.where(scaled > 1, scaled, a), shared - 1

    assert_native(f, values(1000), values(1000, seed=1))
    assert loops(f) == 1


def test_an_expression_fuses_into_its_reduction():
    f = jit_body("a, b", "return ((a[:, None, :] - b[None]) ** 2).sum(axis=2)")
    assert_native(f, values(50, 8), values(12, 8), rtol=1e-14)
    assert loops(f) == 1


def test_a_long_expression_needs_only_its_output():
    f = jit_body("a, b", "return (a * b + a / b - 2 * a) * (b - a) + np.sqrt(a) - b * 3")
    a, b = values(10**6), values(10**6, seed=1)
    assert_native(f, a, b)
    tracemalloc.start()
    try:
        result = f(a, b)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.flags.owndata
    assert a.nbytes <= peak < 1.1 * a.nbytes


def test_windows_in_a_scalar_loop():
    body = """
    out = np.empty(len(x) - len(k))
    for i in range(len(out)):
        out[i] = np.sum(x[i : i + len(k)] * k)
    return out
    """
    assert_native(jit_body("x, k", body), values(300), values(21), rtol=1e-14)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_no_result_depends_on_the_threads(threads, dtype):
    f = jit_body("a", "e = np.exp(a)\nreturn e, e.sum(), e.sum(axis=0), a.var(axis=1), e.max()")
    a = values(700, 1500, dtype=dtype)
    assert_native(f, a, rtol=1e-5)
    seen = []
    for count in (1, 2, 5):
        threads(count)
        assert seamjit.get_num_threads() == count
        seen.append([np.asarray(part).tobytes() for part in f(a)])
    assert seen[0] == seen[1] == seen[2]


@pytest.mark.parametrize("count", [0, -1, 10**6])
def test_a_bad_number_of_threads(count):
    with pytest.raises(ValueError, match="from 1 to"):
        seamjit.set_num_threads(count)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "name",
    "exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh "
    "arcsinh arccosh arctanh".split(),
)
def test_transcendentals_are_within_4_ulp(name, dtype):
    x = np.random.default_rng(2).normal(0, 1, 200_000) * 10.0 ** (np.arange(200_000) % 4 - 2)
    x = x.astype(dtype)
    f = jit_body("x", f"return np.{name}(x)")
    with np.errstate(all="ignore"):
        assert_native(f, x, rtol=1e-5)
        got, want = f(x), f.__wrapped__(x)
    finite = np.isfinite(want)
    np.testing.assert_array_max_ulp(got[finite], want[finite], 4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("power", [-3, -2.5, -2, -1.5, -1, -0.5, 1.5, 1.8, 2.5, 3, 4])
def test_powers_are_within_4_ulp(power, dtype):
    f = jit_body("x", f"return x ** {power}")
    x = np.random.default_rng(3).lognormal(0, 3, 200_000).astype(dtype)
    assert_native(f, x, rtol=1e-6)
    np.testing.assert_array_max_ulp(f(x), f.__wrapped__(x), 4)
    with np.errstate(all="ignore"):
        for edge in (0.0, -0.0, -2.0, np.inf, -np.inf, np.finfo(dtype).max, np.finfo(dtype).tiny):
            assert_agrees(f, np.full(9, edge, dtype), rtol=1e-6)


@pytest.mark.parametrize("statement", ["a += np.sqrt(b) / b", "a[:] = b * b - b", "a *= b"])
@pytest.mark.parametrize("odd", [0.0, -1.0, 1e308, np.inf, np.nan])
@pytest.mark.parametrize("size", [7, 300_000])
def test_a_store_warns_once_for_each_op(statement, odd, size):
    f = jit_body("a, b", statement)
    assert_native(f, values(size), values(size, seed=1))
    b = values(size, seed=1)
    b[[2, size - 2]] = odd
    for _ in range(2):
        assert_agrees(f, values(size) * 2, b)


@pytest.mark.parametrize("escalate", ["errstate", "filter"])
def test_an_error_in_the_expression_leaves_the_target_alone(escalate):
    f = jit_body("a, b", "a[:] = 1 / b + a")
    assert_native(f, values(5000), values(5000))
    a, b = values(5000), values(5000)
    b[4000] = 0
    with np.errstate(divide="raise" if escalate == "errstate" else "warn"):
        with warnings.catch_warnings(action="error"):
            with pytest.raises((FloatingPointError, RuntimeWarning), match="divide by zero"):
                f(a, b)
    assert np.array_equal(a, values(5000))


def test_data_full_of_nans_stays_native():
    f = jit_body("a, b", "b += a * 2\nreturn np.exp(a - b), np.nanmean(a, axis=0)")
    a = values(300, 200)
    a[::3, ::2] = np.nan
    assert_native(f, a, values(300, 200), rtol=1e-13)


def test_a_length_that_is_1_only_at_run_time():
    f = jit_body("a, i, k", "return (a[:, i : i + k] * a[:, i:]).sum(axis=0), a[:k] < a")
    assert_native(f, values(30, 20), 3, 1, rtol=1e-14)
    for i, k in ((19, 1), (0, 30), (3, 2), (20, 1)):
        assert_agrees(f, values(30, 20), i, k, rtol=1e-14)


def test_clipping_integers_at_a_negative_zero():
    f = jit_body("a, k", "return np.clip(a, 0, k), a + 1")
    assert_compiled(f, np.arange(9, dtype=np.uint16), -0.0)


def gelu_and_more(x):
    return 0.5 * x * (1 + special.erf(x / 2**0.5)) + np.hypot(x, 2) - special.gammaln(x)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_other_ufuncs_join_through_their_own_loops(dtype):
    f = jit(gelu_and_more)
    assert_native(f, values(100_003, dtype=dtype))
    assert loops(f) == 1
    poles = np.arange(-20.0, 20, dtype=dtype)
    for mode in ("warn", "raise", "ignore"):
        with special.errstate(all=mode):
            assert_agrees(f, poles)


def test_independent_loops_are_launched_side_by_side(threads):
    f = jit_body("a, b, c", "return np.sqrt(a) + 1, 2 / b, c * c - c")
    threads(2)
    args = values(9000), values(110, 100), values(15000)
    assert_native(f, *args)
    assert loops(f) == 1
    assert '"sqrt add | divide | multiply subtract"' in f.graph("specialise")
    args[1][50, 50] = 0
    assert_agrees(f, *args)


def test_an_unused_result_still_warns():
    f = jit_body("a", "1 / a\nreturn a + 1")
    assert_native(f, values(100))
    assert_agrees(f, np.zeros(100))


def test_fallbacks_leave_their_neighbours_fused():
    f = jit_body("a", "return np.fft.irfft(np.fft.rfft(a * 2 + 1)) * a - 1")
    assert assert_compiled(f, values(64)).native_entries
    for _ in range(8):
        activity = assert_agrees(f, values(64))
    assert (activity.exits, activity.fallback_calls) == (0, 2)


def test_a_failed_allocation_is_a_memory_error():
    f = jit_body("a, n", "return a[:, None] * np.ones(n)[None, :]")
    assert_native(f, values(10), 10)
    with pytest.raises(MemoryError):
        f(np.broadcast_to(1.0, 10**11), 10**6)


@pytest.mark.parametrize("mode", ["warn", "ignore"])
def test_a_product_overflows_where_numpys_does(mode):
    f = jit_body("a", "return a.prod(), a.reshape(2, -1).prod(axis=1), a.reshape(-1, 2).prod(0)")
    assert_native(f, values(64))
    tiny_first = np.array([1e-200] * 2 + [1.0] * 30 + [1e200] * 2 + [1.0] * 30)
    with np.errstate(over=mode, invalid=mode):
        for a in (np.arange(2000.0), np.array([1e-20, 1e20] * 256), tiny_first, 1 / tiny_first):
            assert_agrees(f, a)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "expression",
    ["a.sum()", "a.mean()", "(a * 1).sum()", "np.nansum(a)", "a.reshape(2, -1).sum(axis=1)"],
)
def test_a_sum_overflows_where_numpys_does(expression, dtype):
    huge = np.finfo(dtype).max * dtype(0.75)
    # Each pair cancels in a vector's lanes, but NumPy meets both positive terms first.
    for length, mode in [(256, "warn"), (256, "ignore"), (4096, "warn")]:
        f = jit_body("a", f"return {expression}")
        a = np.zeros(length, dtype)
        assert_native(f, a)
        a[[0, 8]] = huge
        a[[64, 72]] = -huge
        with np.errstate(all="ignore"):
            assert not np.isfinite(f.__wrapped__(a)).all()
        with np.errstate(over=mode, invalid=mode):
            assert_compiled(f, a)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_sum_of_tiny_or_large_terms_stays_native_and_exact(dtype):
    f = jit_body("a", "return a.sum(), a.reshape(2, -1).sum(axis=0)")
    info = np.finfo(dtype)
    for term in (info.smallest_subnormal, -0.0, 2.0 ** (info.maxexp - 45)):
        assert_native(f, np.full(256, term, dtype))


@pytest.mark.parametrize("expression", ["a.T * 2 + a", "a + a.T * 2", "a - a.T * 2", "t + a"])
@pytest.mark.parametrize("size", [20, 200])
def test_a_reused_temporary_gives_the_result_its_order(expression, size):
    f = jit_body("a", f"t = a.T * 3\nr = {expression}\nreturn r, r.strides")
    for _ in range(4):
        activity = assert_agrees(f, values(size, size))
    assert activity.native_entries


def test_an_array_that_a_variable_holds_is_never_reused():
    # Arrays of several types meet here, so machine code holds them as plain objects.
    f = jit_body("a, k", "pair = a * 2, k + 1\nr = pair[0] + a\nreturn r, pair[0]")
    for _ in range(6):
        activity = assert_agrees(f, values(200_000, dtype=np.float16), 1)
        assert_agrees(f, values(50_000).astype(">f8"), 1)
        assert_agrees(f, values(300, 200), 1)
    assert activity.native_entries


@pytest.mark.parametrize("statement", ["a[::2] = a[:5]", "a[:8:2] = a[:4]", "a[:] = a[::-1]"])
def test_overlapping_copies_with_unequal_steps(statement):
    f = jit_body("a", statement)
    for _ in range(3):
        assert_compiled(f, np.arange(1.0, 11))


def test_a_cast_of_a_broadcast_array_has_numpys_order():
    f = jit_body("a", "return a.astype(np.float32), a + 1")
    assert_compiled(f, np.broadcast_to(np.arange(1.0, 6), (4, 5)))


def test_small_launches_follow_changes_of_length_stride_and_data():
    @jit
    def f(a, m):
        total = 0.0
        for i in range(1, 40):
            window = a[: i * i : 1 + i // 30]
            total += window.max() + (1 / window)[-1] + (m[: 5 + i // 20] * i).max(axis=1)[-1]
        return total

    m = np.arange(70.0).reshape(7, 10)
    for a in (np.arange(1.0, 1600), np.arange(1.0, 1600), np.arange(-99.0, 1500)):
        assert_agrees(f, a, m)
