"""What NumPy, the C library and other packages expect of code that works beside them."""

import ctypes
import mmap
import platform
from contextlib import contextmanager

import numpy as np
import pytest
from numpy._core.multiarray import get_handler_name

import seamjit
from seamjit import _core
from tests.support.checks import assert_agrees, assert_compiled, assert_native, setting
from tests.support.sources import jit_body


@pytest.fixture
def two_threads():
    before = seamjit.get_num_threads()
    seamjit.set_num_threads(2)
    yield
    seamjit.set_num_threads(before)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shapes",
    [
        ((4,), (4,)),
        ((96,), (96,)),
        ((4, 4), (4,)),
        ((9, 4), (4,)),
        ((9, 96), (96,)),
        ((96,), (96, 3)),
        ((96,), (96, 9)),
        ((9, 40), (40, 9)),
        ((9, 2100), (2100, 9)),
    ],
    ids=str,
)
def test_numpy_takes_a_product_whose_overflow_depends_on_its_order(shapes, dtype):
    f = jit_body("a, b", "return a @ b")
    a, b = np.zeros(shapes[0], dtype), np.ones(shapes[1], dtype)
    assert_native(f, a, b)
    huge = np.finfo(dtype).max * dtype(0.75)
    random = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        for _ in range(20):
            a[...] = 0
            a[..., random.choice(a.shape[-1], 4, replace=False)] = [huge, huge, -huge, -huge]
            assert_agrees(f, a, b)


@contextmanager
def rounding_upward():
    library = ctypes.CDLL("libm.so.6")
    assert library.fesetround({"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()]) == 0
    try:
        yield
    finally:
        library.fesetround(0)


def test_the_pool_rounds_as_its_caller_does(two_threads):
    f = jit_body("a", "return a / 3 + 0.1")
    a = np.arange(2e6)
    f(a), f(a)
    jobs = _core.shared_jobs()
    with rounding_upward():
        want = f.__wrapped__(a)
        assert all(np.array_equal(f(a), want) for _ in range(10))
    assert _core.shared_jobs() > jobs


def test_round_takes_the_nearest_in_any_rounding_mode():
    f = jit_body("x", "return round(x)")
    assert_native(f, 2.25)
    with rounding_upward():
        assert_agrees(f, 2.25)
        assert_agrees(f, np.float64(2.25))


def test_stores_to_memory_that_a_process_may_share_are_never_rolled_back(two_threads):
    f = jit_body("a, out", "for i in range(len(a)):\n    if a[i] > 0:\n        out[i] = 1 / a[i]")
    a = np.arange(4096.0)

    def uses_pool(out):
        f(a, out), f(a, out)
        jobs = _core.shared_jobs()
        f(a, out)
        return _core.shared_jobs() > jobs

    with setting(_core.set_forces_threads, True):
        assert uses_pool(np.zeros(4096))
        assert not uses_pool(np.frombuffer(mmap.mmap(-1, a.nbytes)))


class Handler(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char * 127),
        ("version", ctypes.c_uint8),
        ("allocator", ctypes.c_void_p * 5),
    ]


# Arrays may outlive a test.
RENAMED_HANDLER = Handler()
HANDLER_CAPSULE_NAME = b"mem_handler"


@contextmanager
def renamed_memory_handler():
    def function(address, result, *parameters):
        return ctypes.PYFUNCTYPE(result, *parameters)(address)

    anything, text, pointer = ctypes.py_object, ctypes.c_char_p, ctypes.c_void_p
    contents = function(("PyCapsule_GetPointer", ctypes.pythonapi), pointer, anything, text)
    capsule = function(("PyCapsule_New", ctypes.pythonapi), anything, pointer, text, pointer)
    api = (pointer * 306).from_address(contents(np._core._multiarray_umath._ARRAY_API, None))
    set_handler, get_handler = function(api[304], anything, anything), function(api[305], anything)
    usual = contents(get_handler(), HANDLER_CAPSULE_NAME)
    ctypes.memmove(ctypes.addressof(RENAMED_HANDLER), usual, ctypes.sizeof(Handler))
    RENAMED_HANDLER.name = b"renamed"
    before = set_handler(capsule(ctypes.addressof(RENAMED_HANDLER), HANDLER_CAPSULE_NAME, None))
    try:
        yield
    finally:
        set_handler(before)


def test_new_arrays_come_from_the_memory_handler_in_force():
    f = jit_body("a, n", "for _ in range(n):\n    a = a + 1\nreturn a")
    a = np.arange(50.0)
    assert_compiled(f, a, 5)
    with renamed_memory_handler():
        assert [get_handler_name(f(a, n)) for n in (1, 2, 5)] == ["renamed"] * 3


def test_a_copy_has_the_same_dask_token():
    tokenize = pytest.importorskip("dask.base").tokenize
    cloudpickle = pytest.importorskip("cloudpickle")

    def scaler(factor, **options):
        return seamjit.jit(lambda x: x * factor, **options)

    f = scaler(2)
    assert tokenize(f) == tokenize(cloudpickle.loads(cloudpickle.dumps(f))) == tokenize(scaler(2))
    assert len({tokenize(g) for g in (f, scaler(3), scaler(2, fastmath=True))}) == 3
