"""What inspects, copies or decorates a jitted function finds what it would in the original."""

import abc
import doctest
import functools
import inspect
import pickle
import sys
from unittest import mock

import pytest

import seamjit
from tests.support.checks import assert_native


def passes_through(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


@seamjit.jit
def doubled(x: float) -> float:
    """
    >>> doubled(2)
    4
    """
    return 2 * x


def test_inspect_takes_it_for_a_function():
    assert inspect.isfunction(doubled) and isinstance(doubled, seamjit.JitFunction)
    assert inspect.getfile(doubled) == __file__
    assert inspect.getclosurevars(doubled) == inspect.getclosurevars(doubled.__wrapped__)
    assert not inspect.isfunction(seamjit.jit(len))
    assert {"explain", "__code__"} <= set(dir(doubled))


def test_doctest_finds_its_line():
    [ours] = doctest.DocTestFinder().find(sys.modules[__name__])[-1:]
    [plain] = doctest.DocTestFinder().find(doubled.__wrapped__)
    assert (ours.docstring, ours.lineno) == (plain.docstring, plain.lineno)


def test_a_mock_of_a_method_binds():
    class Shape:
        @seamjit.jit
        def area(self, scale): ...

    with mock.patch.object(Shape, "area", autospec=True) as area:
        shape = Shape()
        shape.area(2)
    area.assert_called_once_with(shape, 2)


def test_a_decorator_above_it_copies_what_one_below_it_set():
    class Shape(abc.ABC):
        @passes_through
        @seamjit.jit
        @abc.abstractmethod
        def area(self): ...

    assert Shape.__abstractmethods__ == {"area"}
    assert set(vars(Shape.area)) == {"__isabstractmethod__", "__wrapped__"}


def test_its_attributes_are_the_originals():
    def count():
        count.calls += 1

    jitted = seamjit.jit(count)
    jitted.calls, jitted.graph, jitted.__doc__ = 0, "a user's own", "Counts."
    jitted()
    assert vars(jitted) == vars(count) == {"calls": 1, "graph": "a user's own"}
    assert (jitted.graph, jitted.__doc__, count.__doc__) == ("a user's own", "Counts.", "Counts.")
    jitted.__qualname__ = "renamed"
    with pytest.raises(TypeError, match=r"^renamed\(\) takes"):
        jitted(1)


def test_it_can_be_made_to_look_like_another_function():
    @functools.wraps(doubled.__wrapped__)
    @seamjit.jit
    def tripled(*args):
        return 3 * args[0]

    assert inspect.signature(tripled) == inspect.signature(doubled)
    assert seamjit.jit(tripled)(1) == tripled.explain(1).result == 3


def test_methods_that_are_static_or_of_the_class_by_name():
    class Base:
        @seamjit.jit
        def __new__(cls, size=0):
            return super().__new__(cls)

        @seamjit.jit
        def __init_subclass__(cls, tag):
            cls.tag = tag

        @seamjit.jit
        def __class_getitem__(cls, item):
            return cls, item

    class Derived(Base, tag="d"): ...

    assert Derived.tag == "d" and Derived[int] == (Derived, int)
    assert type(Base().__new__(Derived)) is Derived


def test_it_is_still_inlined():
    assert_native(seamjit.jit(lambda x: doubled(x) + 1), 2.0)


def test_a_callable_with_state_of_its_own_pickles():
    jitted = seamjit.jit(functools.partial(pow, 2))
    jitted.unit = "bytes"
    loaded = pickle.loads(pickle.dumps(jitted))
    assert (loaded(10), loaded.unit) == (1024, "bytes")
