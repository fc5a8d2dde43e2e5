"""ctypes functions with declared numeric types are called directly."""

import ctypes
import ctypes.util
import math
import threading
from ctypes import CFUNCTYPE, c_bool, c_double, c_float, c_int, c_int8, c_uint16, c_uint64

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native


def declared(library, name, restype, *argtypes):
    function = ctypes.CDLL(ctypes.util.find_library(library))[name]
    function.restype, function.argtypes = restype, list(argtypes)
    return function


def through_c(body, restype, *argtypes):
    """A C function that calls `body`."""
    prototype = CFUNCTYPE(restype, *argtypes)
    callback = prototype(body)
    function = prototype(ctypes.cast(callback, ctypes.c_void_p).value)
    function.callback = callback
    return function


def scan(function, n, x, midway=None):
    total = 0.0
    for i in range(n):
        total += function(x, i)
        if i == 5 and midway is not None:
            midway(function)
    return total


def test_floats_and_integers():
    jitted = seamjit.jit(scan)
    ldexp = declared("m", "ldexp", c_double, c_double, c_int)
    assert_native(jitted, ldexp, 20, 1.5)
    for x in (3, np.float32(0.1), np.int8(3), True, math.nan, 2**80, "1", None, 1j):
        assert_agrees(jitted, ldexp, 20, x)
    single = declared("m", "ldexpf", c_float, c_float, c_int)
    assert_native(seamjit.jit(scan), single, 20, 0.1)


@pytest.mark.parametrize("kind", [c_int8, c_uint16, c_uint64, c_bool])
def test_integers_wrap(kind):
    @seamjit.jit
    def f(function, x):
        return function(x * 3)

    same = through_c(lambda x: x, kind, kind)
    assert_native(f, same, 100_001)
    for x in (-1, 0, 2**61, 2**100, 1.5):
        assert_agrees(f, same, x)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("restype", None),
        ("argtypes", [c_double, c_bool]),
        ("argtypes", [c_double, ctypes.c_char_p]),
        ("errcheck", lambda result, *_: -result),
    ],
)
def test_declaration_changes_midway(name, value):
    def run(function, midway):
        try:
            return function(declared("m", "ldexp", c_double, c_double, c_int), 20, 1.5, midway)
        except (TypeError, ctypes.ArgumentError) as error:
            return str(error)

    def change(function):
        setattr(function, name, value)

    jitted = seamjit.jit(scan)
    for _ in range(4):
        run(jitted, id)
    assert run(jitted, change) == run(scan, change)


SCALE = 1.0


def test_a_callback_changes_what_was_assumed():
    @seamjit.jit
    def f(function, a):
        total = 0.0
        for i in range(9):
            total += function(i) + SCALE * a.shape[0]
        return total

    def run(function, at):
        global SCALE
        SCALE, a, calls = 1.0, np.ones((2, 3)), []

        def body(i):
            global SCALE
            calls.append(i)
            if i == at:
                a.resize((3, 2), refcheck=False)
            if i == at + 2:
                SCALE = 5.0
            return i

        return function(through_c(body, c_int, c_int), a), calls

    for at in (99, 99, 99, 99, 3):
        assert run(f, at) == run(f.__wrapped__, at)


def test_other_threads_run_while_it_blocks():
    @seamjit.jit
    def f(sleep, flag, n):
        for _ in range(n):
            sleep(100_000 if flag[0] == 0 else 0)
            if flag[0] == 2:
                return 1
        return 0

    sleep = declared("c", "usleep", c_int, ctypes.c_uint)
    assert_native(f, sleep, np.ones(1), 3)
    flag = np.zeros(1)
    threading.Timer(0.01, flag.fill, [2]).start()
    assert f(sleep, flag, 50) == 1
