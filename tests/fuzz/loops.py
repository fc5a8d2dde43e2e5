"""Random loops over arrays, of the kinds that can be vectorised or shared among threads."""

import math
import random

import numpy as np

_ODD = (0.0, -0.0, -2.5, 1e200, 1e308, math.inf, math.nan)


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.indices = ["i", "i", "i", "i + 1", "i - 1", "n - i", "2 * i", "3"]

    def real(self, depth=2):
        if depth == 0:
            element = f"{self.pick('xxyyz')}[{self.pick(self.indices)}]"
            return self.pick([element] * 8 + ["t", "t", "u", "s", "0.5", "(i * 0.125)", "y[k[i]]"])
        a, b = self.real(depth - 1), self.real(self.random.randrange(depth))
        forms = [f"({a} {sign} {b})" for sign in "++-**/"]
        forms += [f"max({a}, {b})", f"abs({a})", f"math.sqrt({a})", f"math.sin({a})", f"{a} ** 2"]
        return self.pick([*forms, f"({a} if {self.test()} else {b})", a])

    def integer(self):
        return self.pick(["1", "i", "k[i]", "k[i] * i", "k[i] % 3", "int(x[i] * 9)", "k[i] >> 1"])

    def test(self):
        return self.pick(
            [f"{self.real(0)} > {limit}" for limit in (0.1, 0.5, 0.9, self.real(0))]
            + ["k[i] & 1", "i > 7", "n > 20"]
        )

    def inner_loop(self):
        head = self.pick(["5", "n // 4", "k[i]", "i, n"])
        self.indices += ["j", "j", "j", "i + j"]
        body = [self.pick([f"u += {self.real(1)}", f"u = u * 0.5 + {self.real(1)}"])]
        if self.random.random() < 0.5:
            step = self.pick(["break", "continue", "t = u", "t = u; break"])
            body.insert(self.random.randrange(2), f"if {self.test()}: {step}")
        del self.indices[-4:]
        return ["u = y[i]", f"for j in range({head}):", *(f"    {line}" for line in body)]

    def block(self, depth):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            roll = self.random.random()
            if depth and roll < 0.25:
                lines += [f"if {self.test()}:", *(f"    {x}" for x in self.block(depth - 1))]
                if self.random.random() < 0.5:
                    lines += ["else:", *(f"    {x}" for x in self.block(depth - 1))]
            elif depth and roll < 0.4:
                lines += self.inner_loop()
            else:
                value = self.real()
                store = f"{self.pick('zzzy')}[{self.pick(self.indices)}]"
                choices = [f"z[i] = {value}"] * 3 + [f"{store} = {value}", f"{store} += {value}"]
                choices += [f"s += {value}", f"t = {value}", f"m = max(m, {value})", "u *= 0.75"]
                choices += [f"c += {self.integer()}", f"k[i] = {self.integer()}"]
                choices += [f"if {self.test()}: continue", f"if {self.real(0)} > 0.99: break"]
                lines.append(self.pick(choices))
        return lines


def _with_memory(writer):
    """Passes with arrays and columns of their own, and extremes: all that threads may share."""
    pick = writer.pick
    writer.indices = ["i", "j", "j", "i + j"]
    dtype = pick(["", "", ", 'f'", ", np.int16"])
    make = pick([f"np.zeros(6{dtype})", f"np.ones(6{dtype})", "y[:6].copy()", "np.full(6, x[0])"])
    start = pick([[f"w = {make}"]] * 2 + [["w[:] = 1"], ["w[:] = z[i : i + 6]"], ["w[0] = i"], []])
    steps = [f"w[j] = {writer.real(1)}"] * 3 + [f"w[j] += {writer.real(1)}", "w[k[i] % 6] = j"]
    steps += ["g[j, i] = w[j]", "g[j + 1, i] = g[j, i] + x[j]", "g[j, i + 1] = y[j]"]
    steps += ["g[i % 8, j] = u", "u += w[j]", "u += w[5 - j]", "p = w; w = np.zeros(6) + p[j]"]
    steps += ["p = w; w = np.ones(6); w[j] += p[1]", f"if {writer.test()}: w[j] = u"]
    extremes = ["m = max(m, u)", "m = min(m, u)", "m = max(u, m)", "if u < m: m = u; c = i"]
    extremes += ["if u > m: m, c, s = u, i, y[i]", "if u >= m: m = u; c = i", "if u < m: c = i"]
    extremes += ["c = max(c, k[i])", "if k[i] > c: c = k[i]; s = u", "if u > 0.9: found = True"]
    extremes += ["if u < m: m = u; c += 1", "if k[i] & 1 and u < m: m = u; s = x[i]", "s = m"]
    extremes += ["if u > m: s = m; m = u", "if u > 0.9: c = 3", "if u < 0.2: found = False"]
    extremes += ["found |= u > 0.9", "found &= u < 3", "if u < m: m = u; at = (i, n)"]
    inner = [pick(steps) for _ in range(writer.random.randint(1, 3))]
    body = ["t = u = x[i]", *start, f"for j in range({pick(['6', '6', 'k[i] % 7'])}):"]
    body += [f"    {line}" for line in inner + pick([[], [], [pick(extremes)]])]
    body += [pick(["z[i] = w[2]", "z[i] = u", "g[:6, i] = w", "u = w[3] * u"])]
    body += [pick(extremes) for _ in range(writer.random.randrange(3))]
    lines = [f"w = {make}", "g = np.zeros((8, 44))", "c = k[0] * 0", "at = (0, 0)"]
    lines += [f"found = {pick([False, True])}"]
    lines += [f"s = m = {pick(['x[0]', '0.5', 'math.inf'])}"]
    lines += [f"for i in range({pick(['n', '1, n', 'n, 0, -1'])}):", *(f"    {x}" for x in body)]
    return [*lines, f"return s, m, c, found, at, g{'' if start == [f'w = {make}'] else ', w'}"]


def _with_elements(writer):
    head = writer.pick(["1, n", "1, n", "n", "n, 0, -1", "0, n, 2"])
    lines = ["s = t = u = m = x[0] * 0.5", "c = k[0] * 0", f"for i in range({head}):"]
    lines += [f"    {line}" for line in writer.block(2)]
    return [*lines, "return s, t, u, m, c"]


def source(seed):
    lines = (_with_memory if seed % 4 == 3 else _with_elements)(_Writer(seed))
    return "def f(x, y, z, k, n):\n" + "".join(f"    {line}\n" for line in lines)


def arguments(seed, call):
    """The first two calls are tame. Later ones may hold odd values, or arrays that are short."""
    rng = np.random.default_rng([seed, call])
    reals = [row.astype("f" if seed % 5 == 0 else "d") for row in rng.random((3, 90))]
    if call > 1:
        which = rng.integers(3)
        with np.errstate(over="ignore"):
            reals[which][rng.integers(40)] = rng.choice(_ODD)
        if call % 4 == 0:
            reals[which] = reals[which][: rng.integers(5, 60)]
    return *reals, rng.integers(0, 12, 90).astype("i" if seed % 3 == 0 else "l"), 37 + call % 5
