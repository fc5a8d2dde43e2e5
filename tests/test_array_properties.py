"""Expressions, reductions and stores agree with NumPy on any dtype, shape, stride or overlap."""

import functools

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seamjit.testing._compare import difference
from seamjit.testing._observation import observe
from tests.support.sources import jit_body

DTYPES = ["f8", "f4", "i8", "?", "i1", "u1", "f8", "i2", "u2", "i4", "u4", "f8", "u8", "c8", "c16"]
EDGES = [0.0, -0.0, np.nan, np.inf, -np.inf, 1e308, -1e38, 5e-324]
SCALARS = [0, 1, -3, 2, 300, 0.5, -0.0, 2.0, 1e300, True, np.float32(1.5), np.int64(7), 1j]

EXACT = [
    *(f"a {op} b" for op in "+ - * / // % & | ^ << >> < <= == !=".split()),
    "a * b + a - b * k",
    "(a + k) / (b - k)",
    "k - a, a * k, a < k, k // a",
    "-a, +a, abs(b), a**2",
    "np.where(a > b, a, k), np.where(a, b, a)",
    "np.maximum(a, b), np.minimum(a, k)",
    "np.clip(a, 0, k), a.clip(-1, 2.5)",
    "np.sqrt(a), np.floor(b), np.sign(a), np.rint(b)",
    "np.isnan(a) | np.logical_not(b), np.isfinite(a / b)",
    "a.astype(np.int16), b.astype(np.float32), a.astype(bool), b.astype(complex)",
    "np.fmax(a, b), np.hypot(a, k) if a.dtype.kind == 'b' else np.copysign(a, k)",
    "a.copy(), np.zeros_like(a), a.T * 2, a[..., ::-1] + b",
    "a.max(), a.min(axis=-1), np.any(a > b), np.all(a, axis=0), np.ptp(b)",
    "np.count_nonzero(a), np.count_nonzero(a < b, axis=0), np.nanmax(a)",
]
ROUNDED = [
    "a.sum(), (a * b).sum(axis=0), np.sum(b, axis=-1, keepdims=True)",
    "a.mean(), np.mean(a, axis=0), b.prod(axis=-1)",
    "a.var(), b.std(axis=0), np.std(a, axis=-1, ddof=1, keepdims=True)",
    "np.nansum(a), np.nanmean(a, axis=0), np.nanstd(b, axis=-1)",
    "np.linalg.norm(a), np.linalg.norm(b, axis=0)",
    "np.exp(a), np.log(b), np.tanh(a), np.sin(b), a**3, abs(a) ** k",
]
STORES = [
    "a += b",
    "a *= k",
    "a[...] = b * k + a",
    "a[1:] = a[:-1] + b[1:]",
    "a /= a[::-1]",
    "a[::2] -= a[0]",
    "np.multiply(a, b, out=a)",
    "t = a * k\na[...] = b\nb[...] = t",
]


@st.composite
def cases(draw):
    """A function that builds fresh arguments, since a store changes them."""
    rank = draw(st.sampled_from([2, 1, 3, 2, 1, 0]))
    shape = [draw(st.sampled_from([37, 11, 5, 3, 2, 1, 0])) for _ in range(rank)]
    other = [draw(st.sampled_from([n, n, n, 1])) for n in shape[draw(st.integers(0, 1)) :]]
    dtype = draw(st.sampled_from(DTYPES))
    dtypes = dtype, draw(st.sampled_from([dtype, dtype, *DTYPES[::3]]))
    orders = [draw(st.permutations(range(len(s)))) for s in (shape, other)]
    steps = [[draw(st.sampled_from([1, 1, 1, 2, -1])) for _ in s] for s in (shape, other)]
    edges = draw(st.lists(st.sampled_from(EDGES), max_size=2))
    seed, aliased, k = draw(st.integers(0, 99)), draw(st.booleans()), draw(st.sampled_from(SCALARS))

    def build(rng, shape, dtype, order, steps):
        size = [shape[axis] * abs(steps[axis]) for axis in order]
        values = np.array(rng.normal(0, 6, size))
        if values.size and dtype[0] in "fc":
            values.flat[rng.integers(values.size, size=len(edges))] = edges
        with np.errstate(all="ignore"):
            array = (values if dtype[0] in "fc" else values.astype(int)).astype(dtype)
        return array.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]

    def arguments():
        rng = np.random.default_rng(seed)
        a, b = (build(rng, *spec) for spec in zip((shape, other), dtypes, orders, steps))
        return a, a if aliased and seed % 3 == 0 else b, k

    arguments.__qualname__ = repr((shape, other, dtypes, orders, steps, edges, seed, aliased, k))
    return arguments


def run(function, arguments):
    args = arguments()
    return observe(lambda: function(*args)), args


def check(body, examples, exact):
    entries = []

    @settings(
        max_examples=examples,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(cases())
    def agrees(arguments):
        f = jit_body("a, b, k", body)
        want = run(f.__wrapped__, arguments)
        narrow = any(x.dtype in ("f4", "c8", "i2", "u2", "f2") for x in arguments()[:2])
        narrow |= isinstance(arguments()[2], np.float32)
        for _ in range(2):
            found = difference(want, run(f, arguments), 0 if exact else 2e-5 if narrow else 1e-12)
            assert not found, f"{arguments.__qualname__}: {found}"
        entries.append(f.stats().native_entries)

    agrees()
    assert any(entries)


@pytest.fixture
def checker(request):
    return functools.partial(check, examples=120 if request.config.option.exhaustive else 14)


@pytest.mark.parametrize("expression", EXACT)
def test_exact_expressions(checker, expression):
    checker(f"return {expression}", exact=True)


@pytest.mark.parametrize("expression", ROUNDED)
def test_rounded_expressions(checker, expression):
    checker(f"return {expression}", exact=False)


@pytest.mark.parametrize("statement", STORES)
def test_stores(checker, statement):
    checker(statement, exact=True)
