"""Random statements. Every loop has a small bound, so every program ends."""

import contextlib

from tests.fuzz.expressions import Expressions

MAX_DEPTH = 3
MAX_LOOPS = 2
CAUGHT = ["Exception", "Exception", "ArithmeticError", "(IndexError, ValueError)", "NameError"]
ERROR_STATES = ["all='ignore'", "all='raise'", "under='warn'", "over='raise'"]
# Each header, with the integers and the other numbers that it binds. {i} and {e} are fresh names.
SCALAR_LOOPS = [
    ("{i} in range(4)", "i", ""),
    ("{i} in range(5, -1, -2)", "i", ""),
    ("{e} in (x, 2, y)", "", "e"),
    ("{i}, {e} in ((0, y), (1, 0.5))", "i", "e"),
]
ARRAY_LOOPS = [
    *[("{i} in range(n)", "i", "")] * 4,
    ("{i} in range(1, n - 1)", "i", ""),
    ("{i} in range(n - 1, -1, -1)", "i", ""),
    ("{i} in range(-n, n, 3)", "i", ""),
    *[("{i} in range(len(a))", "i", "")] * 2,
    ("{e} in a", "", "e"),
    ("{e} in v", "", "e"),
    ("{e} in t", "", "e"),
    ("v in m", "", ""),
    ("x, {e}, y in m", "", "e"),
    ("{i}, {e} in enumerate(a)", "i", "e"),
    ("{i}, v in enumerate(m, -1)", "i", ""),
    ("{e}, y in zip(a, b[::-1])", "", "e"),
    ("{i}, ({e}, x) in enumerate(zip(v, a))", "i", "e"),
]


def indent(lines):
    return [f"    {line}" for line in lines]


class Statements(Expressions):
    """Writes one function's body. It assigns integers to p and q, and any number to x, y and z."""

    def __init__(self, rng, scope, lines):
        super().__init__(rng, scope)
        self.lines_left = lines
        self.depth = 0
        self.loops = 0

    def body(self):
        lines = []
        while self.lines_left > 0:
            lines += self.statement()
        return lines

    def block(self, header, most=2):
        self.lines_left -= 1
        self.depth += 1
        lines = self.statement()
        for _ in range(self.rng.randrange(most)):
            if self.lines_left > 0:
                lines += self.statement()
        self.depth -= 1
        return [f"{header}:", *indent(lines)]

    def maybe_block(self, chance, header):
        return self.block(header, 1) if self.rng.random() < chance else []

    def statement(self):
        nests = self.depth < MAX_DEPTH and self.lines_left > 1
        loop_weight = nests * (self.loops < MAX_LOOPS) * (1.5 if self.loops else 8)
        return self.pick(
            (12, self.simple),
            (loop_weight, self.for_loop),
            (loop_weight / 5, self.while_loop),
            (3 * nests, self.ladder),
            (0.3 * nests, self.match),
            (0.8 * nests, self.try_statement),
            (0.4 * nests, self.with_statement),
            (2 if self.loops else 0.4, self.jump),
        )

    def simple(self):
        self.lines_left -= 1
        arrays = self.scope.has_arrays
        return [
            self.pick(
                (10, self.assignment),
                (6 * arrays, self.array_statement),
                (1, self.effect),
                (0.2, lambda: f"assert {self.condition()} or p != 3, {self.number(0)}"),
            )
        ]

    def assignment(self):
        one_of, arrays = self.one_of, self.scope.has_arrays
        return self.pick(
            (4, lambda: f"{one_of('xy')} = {self.number()}"),
            (4, lambda: f"{one_of('xy')} {one_of('++-')}= {self.number()}"),
            (1, lambda: f"{one_of('xy')} {one_of('*/')}= {one_of(['0.5', '3', '1e200'])}"),
            (3, lambda: f"{one_of('pq')} = {self.integer()}"),
            (3, lambda: f"{one_of('pq')} {one_of('++-^|&')}= {self.integer()}"),
            (1, lambda: f"x, y = {one_of(['y', self.number(1)])}, x"),
            (0.5, lambda: f"p, q = divmod({self.integer(1)}, {one_of(['3', '-8', 'q | 1'])})"),
            (arrays, lambda: f"t = ({self.number(1)}, {self.number(0)})"),
            (0.5 * arrays, lambda: "x, y = t"),
            (1, self.bind_or_use_z),
        )

    def bind_or_use_z(self):
        """z has no value at first, so it is unbound wherever the path missed its assignment."""
        if "z" not in self.scope.numbers:
            line = f"z = {self.number(1)}"
            self.scope.numbers.append("z")
            return line
        return self.pick((4, lambda: "x += z"), (1, lambda: "del z"))

    def array_statement(self):
        one_of = self.one_of
        return self.pick(
            (5, lambda: f"{self.element()} = {self.number()}"),
            (3, lambda: f"{self.element()} {one_of('+-*')}= {self.number(1)}"),
            (1, lambda: f"b[{self.index('len(b)')}] = {self.integer()}"),
            (0.5, lambda: "{0}, {1} = {1}, {0}".format(self.element(), self.element())),
            (2, lambda: f"v = {self.vector()}"),
            (1.5, lambda: f"{self.triple()} = {self.triple_expression()}"),
            (0.5, lambda: f"{self.triple()} = {self.number(1)}"),
            (1, lambda: f"{one_of(['v', self.triple()])} {one_of('+-*')}= {self.integer(0)}"),
            (0.5, lambda: f"m[{self.index('len(m)')}] += {self.triple()}"),
            (0.7, lambda: f"x, y, _ = {self.triple_expression()}"),
            (0.4, lambda: one_of(["a, v = v, a", "a[1:] = a[:-1]", "a = a[::-1]"])),
        )

    def effect(self):
        return self.pick(
            (2, lambda: f"log.append({self.number(1)})"),
            (self.scope.has_arrays, lambda: self.one_of(["log.append(v)", "poke(a)", "poke(v)"])),
            (1, lambda: f"print({self.integer(0)}, {self.number(0)})"),
            (2, lambda: f"{self.one_of(['rebind', 'recell'])}({self.number(1)})"),
        )

    def jump(self):
        self.lines_left -= 2
        action = self.pick(
            (4 * bool(self.loops), lambda: self.one_of(["break", "continue"])),
            (1, lambda: f"return {self.number(1)}"),
            (0.3, lambda: f"raise ValueError({self.integer(0)})"),
        )
        return [f"if {self.condition()}:", *indent([action])]

    def ladder(self):
        lines = self.block(f"if {self.condition()}")
        while self.lines_left > 1 and self.rng.random() < 0.3:
            lines += self.block(f"elif {self.condition()}", 1)
        return lines + self.maybe_block(0.5, "else")

    def match(self):
        cases = self.block("case 0", 1)
        cases += self.block(self.one_of(["case 1 | 2", f"case 1 if {self.condition(0)}"]), 1)
        cases += self.maybe_block(0.5, self.one_of(["case _", "case q"]))
        return [f"match {self.integer(1)} % 4:", *indent(cases)]

    def try_statement(self):
        lines = self.block("try", 3)
        if self.rng.random() < 0.2:
            return lines + self.block("finally", 1)
        caught = self.one_of(CAUGHT)
        if self.rng.random() < 0.4:
            lines += [f"except {caught} as error:", *indent(["log.append(str(error))"])]
        else:
            lines += self.block(f"except {caught}", 1)
        return lines + self.maybe_block(0.2, "else") + self.maybe_block(0.2, "finally")

    def with_statement(self):
        managers = ["Shield(True)", "Shield(False)", f"np.errstate({self.one_of(ERROR_STATES)})"]
        return self.block(f"with {self.one_of(managers)}")

    @contextlib.contextmanager
    def inside_loop(self, counters, numbers):
        self.loops += 1
        self.scope.counters += counters
        self.scope.numbers += numbers
        yield
        self.loops -= 1
        for name in counters:
            self.scope.counters.remove(name)
        for name in numbers:
            self.scope.numbers.remove(name)

    def for_loop(self):
        header, counters, numbers = self.one_of(SCALAR_LOOPS + ARRAY_LOOPS * self.scope.has_arrays)
        i, e = f"i{self.loops}", f"e{self.loops}"
        with self.inside_loop([i] * len(counters), [e] * len(numbers)):
            lines = self.block("for " + header.format(i=i, e=e), 4)
        return lines + self.maybe_block(0.15, "else")

    def while_loop(self):
        counter = f"w{self.loops}"
        test = f"{counter} < {'n - 1' if self.scope.has_arrays else 3}"
        if self.rng.random() < 0.4:
            test += f" and {self.condition()}"
        self.lines_left -= 2
        with self.inside_loop([counter], []):
            header, *body = self.block(f"while {test}", 3)
        step = indent([f"{counter} += 1"])
        return [f"{counter} = -1", header, *step, *body, *self.maybe_block(0.2, "else")]
