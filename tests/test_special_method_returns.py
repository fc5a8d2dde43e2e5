"""What a special method returns is checked, whichever of its returns it came from."""

import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_compiled


class Tally:
    """Each method has two returns, after different effects."""

    def __init__(self, answers):
        self.answers = answers
        self.odd = self.even = 0

    def __add__(self, i):
        if i % 2:
            self.odd += 1
            return self.answers[0]
        self.even += 1
        return self.answers[1]

    def __len__(self):
        if self.odd < self.even:
            self.odd += 1
            return self.answers[0]
        self.even += 1
        return self.answers[1]


def add(answers):
    tally, last = Tally(answers), None
    try:
        for i in range(20):
            last = tally + i
    except TypeError as error:
        last = str(error)
    return last, tally.odd, tally.even


def measure(answers):
    tally, total = Tally(answers), 0
    try:
        for i in range(20):
            total += len(tally)
    except ValueError as error:
        total = str(error)
    return total, tally.odd, tally.even


@pytest.mark.parametrize(
    "function, usual, refused",
    [(add, [{}, "b"], [NotImplemented, "b"]), (measure, [1, 2], [-1, 2])],
)
def test_the_check_follows_merged_returns(function, usual, refused):
    jitted = seamjit.jit(function)
    assert_compiled(jitted, usual)
    assert_agrees(jitted, refused)
