"""The methods that dataclasses and named tuples generate have graphs, but no source."""

import collections
from dataclasses import InitVar, dataclass, field

import pytest

import seamjit
from tests.support.checks import assert_agrees


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("slots", [False, True])
def test_dataclass(frozen, slots):
    @dataclass(order=True, unsafe_hash=True, frozen=frozen, slots=slots)
    class Sample:
        x: int
        scale: InitVar[int]
        tags: tuple = field(default_factory=tuple)
        z: int = field(default=3, kw_only=True)
        count: int = field(default=2, init=False)

        def __post_init__(self, scale):
            assert 1 / scale

    for name in ("__init__", "__eq__", "__lt__", "__hash__"):
        assert "return" in seamjit.jit(getattr(Sample, name)).graph("frontend")
    initialise = seamjit.jit(Sample.__init__)

    def build(init, scale):
        sample = object.__new__(Sample)
        init(sample, 1, scale, z=4)
        return sample

    assert build(initialise, 2) == Sample(1, 2, z=4)
    with pytest.raises(ZeroDivisionError):
        build(initialise, 0)


@pytest.mark.parametrize("fields", ["a", "a b c"])
def test_named_tuple(fields):
    point = collections.namedtuple("Point", fields)
    new = seamjit.jit(point.__new__)
    assert "py.tuple" in new.graph("frontend")
    assert new(point, *point._fields) == point(*point._fields)


def test_a_lookalike_runs_as_itself():
    namespace = {}
    exec("def make():\n def __eq__(self, other):\n  return self + other\n return __eq__", namespace)
    assert assert_agrees(seamjit.jit(namespace["make"]()), 1, 2).native_entries == 0
