"""Random expressions over the variables that a generated function has in scope."""

import dataclasses
import random

SMALL_INTEGERS = ["0", "1", "2", "3", "5", "7", "-1", "-4", "100"]
LARGE_INTEGERS = ["255", "2**31", "2**53 + 1", "2**62", "2**63 - 1", "-(2**63)", "2**64 - 1"]
MASKS = ["0xFF", "0xFFFFFFFF", "0x7FFFFFFFFFFFFFFF", "0xFFFFFFFFFFFFFFFF"]
FACTORS = ["31", "1103515245", "6364136223846793005", "0x9E3779B97F4A7C15"]
MODULI = ["7", "-5", "1000000007", "(2**61 - 1)", "2**64"]
FLOATS = ["0.5", "1.5", "-2.25", "0.1", "3.0", "0.0"]
ODD_NUMBERS = ["-0.0", "1e308", "1e-308", "math.inf", "math.nan", "np.float32(0.1)", "True", "1j"]
INTEGER_CASTS = ["int", "int", "int", "bool", "np.int64", "np.int64", "np.int32"]
FLOAT_CASTS = ["float", "float", "np.float64", "np.float32"]
TOTAL_FUNCTIONS = [
    "abs",
    "-",
    "math.atan",
    "math.tanh",
    "math.fabs",
    "np.sin",
    "np.floor",
    "np.abs",
]
PARTIAL_FUNCTIONS = ["math.sqrt", "math.log", "math.exp", "math.cos", "np.sqrt", "np.exp", "np.log"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
SLICES = ["1:", ":-1", "::2", "::-1", "1:4", ":3", "-3:"]
# Each has three elements when the array has the usual shape, so that any two can be combined.
TRIPLES = ["a[:3]", "a[1:4]", "a[-3:]", "b[:3]", "b[2::-1]", "m[0]", "m[-1]", "m[:3, 1]"]


@dataclasses.dataclass
class Scope:
    """What a piece of code may read and call. Arrays are a, b (rank 1) and m (rank 2)."""

    integers: list[str]
    numbers: list[str]
    counters: list[str] = dataclasses.field(default_factory=list)
    helpers: list[str] = dataclasses.field(default_factory=list)
    has_arrays: bool = False


class Expressions:
    """Integers stay small: a product, power or shift of variables is masked or a float.

    So a value gains at most a fixed number of bits in each statement that runs.
    """

    def __init__(self, rng: random.Random, scope: Scope):
        self.rng = rng
        self.scope = scope

    def pick(self, *options):
        """Choose among (weight, maker) pairs, and call the maker."""
        weights, makers = zip(*options)
        return self.rng.choices(makers, weights)[0]()

    def one_of(self, items):
        return self.rng.choice(items)

    def integer(self, depth=2):
        scope, one_of = self.scope, self.one_of
        if depth == 0 or self.rng.random() < 0.2:
            return self.pick(
                (12, lambda: one_of(scope.integers + scope.counters)),
                (4, lambda: one_of(SMALL_INTEGERS)),
                (0.5, lambda: f"({one_of(LARGE_INTEGERS)})"),
                (2 * scope.has_arrays, lambda: f"int(b[{self.index('len(b)')}])"),
                (scope.has_arrays, lambda: one_of(["len(a)", "m.shape[1]", "m.size", "b[0]"])),
            )

        def sub():
            return self.integer(depth - 1)

        def wide():
            return self.pick(
                (2, lambda: f"(int({sub()}) * {one_of(FACTORS)} + int({sub()}))"),
                (1, lambda: f"(int({sub()}) * int({sub()}))"),
                (1, lambda: f"(int({sub()}) << (int({sub()}) & 63))"),
            )

        return self.pick(
            (6, lambda: f"({sub()} {one_of('++--&|^')} {sub()})"),
            (2, lambda: f"({sub()} {one_of(['*', '//', '%'])} {one_of(['2', '3', '-7', '64'])})"),
            (1, lambda: f"({sub()} {one_of(['//', '%'])} ({sub()} | 1))"),
            (0.2, lambda: f"({sub()} {one_of(['//', '%'])} {sub()})"),
            (1.5, lambda: f"({sub()} {one_of(['<<', '>>'])} {one_of([1, 5, 31, 33, 63, 64])})"),
            (2, lambda: f"({wide()} & {one_of(MASKS)})"),
            (1, lambda: f"({wide()} % {one_of(MODULI)})"),
            (1, lambda: f"{one_of(['-', '~', 'abs'])}({sub()})"),
            (1, lambda: f"{one_of(['min', 'max'])}({sub()}, {sub()})"),
            (1, lambda: f"{one_of(INTEGER_CASTS)}({sub()})"),
            (0.5, lambda: f"{one_of(['int', 'round', 'math.floor'])}({self.number(depth - 1)})"),
            (1, lambda: f"({sub()} if {self.condition(depth - 1)} else {sub()})"),
            (0.5, lambda: f"({sub()} {one_of(['and', 'or'])} {sub()})"),
            (0.5 * bool(scope.helpers), lambda: f"descend({one_of('0135')}, {sub()})"),
        )

    def number(self, depth=2):
        scope, one_of = self.scope, self.one_of
        if depth == 0 or self.rng.random() < 0.2:
            return self.pick(
                (8, lambda: one_of(scope.numbers)),
                (2, lambda: self.integer(0)),
                (3, lambda: one_of(FLOATS)),
                (0.4, lambda: one_of(ODD_NUMBERS)),
                (1, lambda: one_of(["G", "k"])),
                (6 * scope.has_arrays, self.element),
                (scope.has_arrays, lambda: f"t[{self.index('2')}]"),
            )

        def sub():
            return self.number(depth - 1)

        def real():
            return f"{one_of(FLOAT_CASTS)}({sub()})"

        return self.pick(
            (7, lambda: f"({sub()} {one_of('+-')} {sub()})"),
            (2, lambda: f"({sub()} * {one_of(FLOATS + SMALL_INTEGERS)})"),
            (2, lambda: f"({real()} * {sub()})"),
            (1.5, lambda: f"({sub()} {one_of(['/', '//', '%'])} (abs({sub()}) + 1))"),
            (0.5, lambda: f"({sub()} {one_of(['/', '//', '%'])} {sub()})"),
            (1, lambda: f"({real()} ** {one_of(['2', '2', '2', '3', '0.5', '-1'])})"),
            (2, lambda: f"{one_of(['min', 'max'])}({sub()}, {sub()})"),
            (0.5, lambda: f"np.{one_of(['minimum', 'maximum', 'hypot'])}({sub()}, {sub()})"),
            (2, lambda: f"{one_of(TOTAL_FUNCTIONS)}({sub()})"),
            (0.7, lambda: f"{one_of(PARTIAL_FUNCTIONS)}({one_of(['abs', 'abs', ''])}({sub()}))"),
            (1, lambda: self.integer(depth)),
            (1.5, lambda: f"({sub()} if {self.condition(depth - 1)} else {sub()})"),
            (0.5, lambda: f"({sub()}, {sub()})[{self.index('2')}]"),
            (3 * bool(scope.helpers), lambda: self.helper_call(depth - 1)),
            (0.7, lambda: f"{one_of(['note', 'note', 'rebind', 'recell'])}({sub()})"),
        )

    def helper_call(self, depth):
        number, integer = self.number(depth), self.integer(depth)
        arguments = [number, f"{number}, {integer}", f"p={integer}, x={number}", f"{number}, y=1"]
        return f"{self.one_of(self.scope.helpers)}({self.one_of(arguments)})"

    def condition(self, depth=1):
        one_of = self.one_of

        def comparison():
            return f"{one_of(COMPARISONS)} {self.number(0)}"

        return self.pick(
            (5, lambda: f"{self.number(depth)} {comparison()}"),
            (3, lambda: f"{self.integer(depth)} % {one_of('235')} == {one_of('01')}"),
            (1, lambda: f"{self.number(0)} {comparison()} {comparison()}"),
            (1, lambda: f"{one_of(['', 'not '])}{self.number(depth)}"),
            (depth, lambda: f"({self.condition(0)} {one_of(['and', 'or'])} {self.condition(0)})"),
        )

    def index(self, length):
        """Usually within `length`."""
        scope, one_of = self.scope, self.one_of
        variable = one_of(scope.counters or scope.integers)
        unchecked = 4 if scope.counters and length != "2" else 0.1
        return self.pick(
            (3, lambda: one_of(["0", "1", "-1", "-2"])),
            (4, lambda: f"{one_of(scope.integers + scope.counters)} % {length}"),
            (unchecked, lambda: one_of(["{}", "{}", "{} - 1", "-{}", "{} + 1"]).format(variable)),
        )

    def element(self):
        def column():
            return self.index("3") if self.rng.random() < 0.2 else self.one_of(["0", "2", "-1"])

        return self.pick(
            (4, lambda: f"a[{self.index('len(a)')}]"),
            (2, lambda: f"b[{self.index('len(b)')}]"),
            (2, lambda: f"m[{self.index('len(m)')}, {column()}]"),
            (0.5, lambda: f"m[{self.index('len(m)')}][{column()}]"),
            (1.5, lambda: f"v[{self.index('len(v)')}]"),
        )

    def triple(self):
        return self.pick(
            (2, lambda: self.one_of(TRIPLES)), (1, lambda: f"m[{self.index('len(m)')}]")
        )

    def triple_expression(self):
        one_of = self.one_of
        return self.pick(
            (2, self.triple),
            (3, lambda: f"{self.triple()} {one_of('+-*/')} {self.number(0)}"),
            (1, lambda: f"{self.number(0)} {one_of('+-*')} {self.triple()}"),
            (1, lambda: f"{self.triple()} {one_of('+-*')} {self.triple()}"),
            (1, lambda: f"{self.triple()}.copy()"),
        )

    def vector(self):
        one_of = self.one_of
        return self.pick(
            (3, lambda: f"{one_of('abv')}[{one_of(SLICES)}]"),
            (1, lambda: f"a[{self.index('3')}:{one_of(['', '-1', 'n + 3'])}]"),
            (1, lambda: one_of(["a", "b", "m[:, 0]"])),
            (3, self.triple_expression),
            (1, lambda: one_of(["np.zeros(n + 3)", "np.ones(6, np.int32)", "np.zeros_like(a)"])),
            (0.5, lambda: f"np.full(6, float({self.number(0)}))"),
        )
