"""Random nests of loops over matrices, of the kinds that can be interchanged or jammed.

`python -m tests.fuzz.nests FIRST COUNT` compares that many with CPython.
"""

import math
import random
import sys

import numpy as np

import seamjit
from seamjit import _core
from seamjit._ufunc_loops import define
from tests.support.checks import assert_agrees, setting

_ODD = (0.0, -2.5, 1e200, 1e308, math.inf, math.nan)
_SIDE = 26


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.rows = ["0", "1"]
        self.flips = {name: self.random.random() < 0.2 for name in "xyz"}

    def element(self, name):
        row = self.pick(self.rows)
        column = self.pick(["j"] * 14 + ["j + 1", "j - 1", "2", "j + d"])
        return f"{name}[{column}, {row}]" if self.flips[name] else f"{name}[{row}, {column}]"

    def real(self, depth=1):
        if depth == 0:
            return self.pick([self.element(self.pick("xxyz"))] * 6 + ["s", "0.5", "v[j]"])
        a, b = self.real(depth - 1), self.real(0)
        return self.pick([*(f"({a} {sign} {b})" for sign in "++-**/"), a, a, f"max({a}, {b})"])

    def statement(self):
        value, store = self.real(), self.element(self.pick("zzzy"))
        choices = [f"{store} = {value}"] * 3 + [f"{store} += {value}", f"s += {value}"]
        choices += [f"v[j] {sign}= {value}" for sign in ("+", "+", "-", "")]
        if len(self.rows) > 2:
            choices += [f"z[i, j] = z[i - 1, j] * 0.5 + {value}", "k[i, j] += k[0, j] * i"]
        line = self.pick(choices)
        if self.random.random() < 0.3:
            row = self.pick(self.rows)
            edges = [f"0 <= j + {row} - 3 < n", f"j - {row} < 0 or j - {row} >= m + 9"]
            test = self.pick([f"{self.real(0)} > 0.5", f"{row} > 2", "j > 4", *edges])
            return [f"if {test}:", f"    {line}", *self.pick([[], ["else:", f"    {store} = s"]])]
        return [line]

    def loop(self, name):
        head = self.pick(["1, m", "1, m", "m", "m, 0, -1", "1, 4", "d"])
        outside, self.rows = self.rows, [*self.rows, *[name] * 8, f"{name} - 1", f"{name} + 1"]
        body = self.block(self.random.randint(1, 2))
        if name == "i" and self.random.random() < 0.25:
            body = self.block(self.random.randrange(2)) + self.loop("p") + self.pick([[], body])
        self.rows = outside
        return [f"for {name} in range({head}):", *(f"    {line}" for line in body)]

    def block(self, count):
        return [line for _ in range(count) for line in self.statement()]


def source(seed):
    writer = _Writer(seed)
    body = ["s = x[0, j]", *writer.block(writer.pick([0, 0, 1]))]
    for _ in range(writer.pick([1, 1, 2])):
        loop = writer.loop("i")
        if writer.random.random() < 0.15:
            loop = ["if x[1, j] > 0.3:", *(f"    {line}" for line in loop)]
        body += loop + writer.block(writer.pick([0, 1]))
    head = writer.pick(["1, n", "1, n", "n", "n, 0, -1", "0, n, 2"])
    lines = "".join(f"        {line}\n" for line in body)
    return f"def run(x, y, z, v, k, n, m, d):\n    for j in range({head}):\n{lines}"


def arguments(seed, call):
    """The first three calls are tame. Later ones hold odd values, or arrays that are short."""
    rng = np.random.default_rng([seed, call])
    dtype = "f" if seed % 5 == 0 else "d"
    reals = [matrix.astype(dtype) for matrix in rng.random((3, _SIDE, _SIDE))]
    counts = rng.integers(0, 9, (_SIDE, _SIDE))
    if call > 2:
        which = rng.integers(3)
        with np.errstate(over="ignore"):
            reals[which][rng.integers(7, size=2), rng.integers(20, size=2)] = rng.choice(_ODD)
        counts[0, rng.integers(_SIDE)] = 2**62
        if call % 4 == 0:
            reals[which] = reals[which][: rng.integers(3, 20)].copy()
    if seed % 7 == 0:
        reals = [np.asfortranarray(matrix) for matrix in reals]
    if seed % 11 == 0:
        reals[1] = reals[2]
    return *reals, rng.random(_SIDE).astype(dtype), counts, 19 + call % 4, 6, call % 3


def check(seed):
    jitted = seamjit.jit(define(source(seed), math=math))
    with setting(_core.set_warmup, 0), setting(_core.set_max_compilations, 2):
        for call in range(14):
            assert_agrees(jitted, *arguments(seed, call))
    assert jitted.stats().native_entries


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for each in range(first, first + count):
        print(each, end=" ", flush=True)
        with setting(_core.set_always_vectorises, each % 4 != 0):
            check(each)
