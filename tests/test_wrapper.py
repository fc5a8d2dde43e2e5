"""The object that `jit` returns behaves as the function does, and reports on itself."""

import asyncio
import functools
import inspect
import os
import pickle
import subprocess
import sys

import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_native


def scale(x: float, /, factor: float = 2.0, *, offset: int = 0) -> float:
    """Stretch and shift."""
    return x * factor + offset


@jit
def decorated(x):
    return x + 1


def test_metadata():
    f = jit(scale)
    assert f.__wrapped__ is scale
    for name in ("__name__", "__qualname__", "__module__", "__doc__", "__annotations__"):
        assert getattr(f, name) == getattr(scale, name)
    assert inspect.signature(f) == inspect.signature(scale)


@pytest.mark.parametrize("options", [{}, {"strict": False, "fastmath": False, "cache": True}])
def test_called_with_options(options):
    assert_native(jit(**options)(scale), 1.5)


@pytest.mark.parametrize(
    "args, kwargs", [((1.5,), {}), ((1.5, 3.0), {}), ((1.5,), {"offset": 1, "factor": 3.0})]
)
def test_keywords_and_defaults(args, kwargs):
    assert_native(jit(scale), *args, **kwargs)


@pytest.mark.parametrize(
    "args, kwargs",
    [((), {}), ((1, 2, 3), {}), ((), {"x": 1}), ((1, 2), {"factor": 3}), ((1,), {"other": 3})],
)
def test_binding_errors_are_pythons_own(args, kwargs):
    f = jit(scale)
    assert_native(f, 1.5)
    assert_agrees(f, *args, **kwargs)


def test_variadic_parameters():
    @jit
    def f(first, *rest, **extra):
        return first + len(rest), rest, extra

    for _ in range(3):
        assert_agrees(f, 1)
        assert_agrees(f, 1, 2, 3, rest=4, key=5)


def test_defaults_are_live(monkeypatch):
    f = jit(scale)
    assert_native(f, 1.5)
    monkeypatch.setattr(scale, "__defaults__", (5.0,))
    monkeypatch.setitem(scale.__kwdefaults__, "offset", 9)
    assert_native(f, 1.5)


def test_methods():
    class Base:
        def area(self, k):
            return k

    class Square(Base):
        __side = 3

        @jit
        def area(self, k):
            return super().area(k) * self.__side**2

        @classmethod
        @jit
        def make(cls):
            return cls()

        @staticmethod
        @jit
        def double(x):
            return 2 * x

        @property
        @jit
        def side(self):
            return self.__side

    for _ in range(3):
        square = Square.make()
        assert (square.area(2), Square.area(square, k=2)) == (18, 18)
        assert (square.double(4), square.side) == (8, 3)
    assert square.area.__self__ is square
    assert str(inspect.signature(square.area)) == "(k)"


@pytest.mark.parametrize("target", [abs, float, functools.partial(scale, factor=3), (2.0).__mul__])
def test_any_callable(target):
    f = jit(target)
    assert [f(-1.5) for _ in range(3)] == [target(-1.5)] * 3


def test_pickles_by_name():
    assert pickle.loads(pickle.dumps(decorated)) is decorated


def test_generators_and_coroutines():
    @jit
    def squares(n):
        for i in range(n):
            yield i * i

    @jit
    async def double(x):
        return 2 * x

    for _ in range(3):
        assert list(squares(4)) == [0, 1, 4, 9]
        assert asyncio.run(double(4)) == 8


def test_stats():
    f = jit(scale)
    stats = f.stats()
    assert (stats.calls, stats.compilations, stats.native_entries) == (0, 0, 0)
    assert (stats.exits, stats.fallback_calls) == (0, 0)
    for _ in range(10):
        f(1.5)
    assert (f.stats().calls, f.stats().compilations, f.stats().exits) == (10, 1, 0)
    assert 8 <= f.stats().native_entries <= 10


def test_an_overflow_counts_as_an_exit():
    f = jit(lambda x: x * x * x)
    assert_native(f, 3)
    assert assert_agrees(f, 2**62).exits == 1


@pytest.mark.parametrize(
    "stage, expected", [("frontend", "py.binary"), ("llvm", "fmul"), ("asm", "mul")]
)
def test_graph(stage, expected):
    f = jit(scale)
    assert_native(f, 1.5)
    assert expected in f.graph(stage=stage)


def test_graph_of_an_unknown_stage():
    with pytest.raises(ValueError, match="no-such-stage"):
        jit(scale).graph(stage="no-such-stage")


SCRIPT = """
import seamjit

@seamjit.jit
def f(n):
    total = 0
    for i in range(n):
        total += i
    return total

print(f(10), f(10), f(10), f.stats().native_entries > 0)
"""


@pytest.mark.parametrize(
    "settings, native",
    [
        ({}, False),
        ({"SEAMJIT_WARMUP": "0"}, True),
        ({"SEAMJIT_WARMUP": "0", "SEAMJIT_DISABLE": "1"}, False),
    ],
)
def test_environment(tmp_path, settings, native):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("SEAMJIT_")}
    output = subprocess.check_output(
        [sys.executable, script], env=inherited | settings, text=True, timeout=60
    )
    assert output == f"45 45 45 {native}\n"
