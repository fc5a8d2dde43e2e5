"""Random programs over objects, containers and callbacks, filled in from a few themes each."""

import re

from tests.fuzz.expressions import COMPARISONS, Scope
from tests.fuzz.statements import Statements, indent
from tests.fuzz.themes import THEMES

PRELUDE = """\
import array, bisect, collections, dataclasses, functools, heapq, random
from tests.fuzz.cast import *
"""
# A loop that makes its own container longer stops doing so here.
LONGEST = 12
CALLBACKS = [
    "action",
    "action",
    "lambda x: action(x) + 1",
    "Caller(action)",
    "Caller(action).method",
    "functools.partial(apply, action, bias=2)",
    "halve",
]


def write_functions(rng):
    """The text of `f`, and of `arguments(odd)`, which makes fresh arguments for it."""
    themes = rng.sample(THEMES, rng.choice([1, 1, 2, 2, 3]))
    parameters = {name: text for theme in themes for name, text in theme.parameters.items()}
    names = ", ".join(parameters)

    def writer(callbacks, lines):
        return ObjectStatements(rng, themes, callbacks, lines)

    def action(name):
        inner = writer(["halve"], 1)
        inner.may_run_in_loop = True
        body = [f"nonlocal {names}", "p, q, y, n, r = 1, 2, 0.5, 3, None", *inner.simple()]
        return [f"def {name}(x):", *indent([*body, f"return {inner.number(1)}"])]

    filler = writer([], 0)
    setup = [f"{name} = {filler.fill(text)}" for name, text in parameters.items()]
    odd = rng.choice(list(parameters))
    setup += [f"if odd: {odd} = {filler.fill(parameters[odd])}"]
    callbacks, start = ["halve"], ["y, q, r = 0.5, 0, None"]
    if rng.random() < 0.4:
        setup += [*action("action"), f"cb = {rng.choice(CALLBACKS)}"]
        callbacks = ["cb"]
    else:
        setup += ["cb = None"]
    if rng.random() < 0.08:
        start += action("local")
        callbacks = [*callbacks, "local"]
    setup += [f"return {names}, cb, 5, {rng.choice(['1.5', '1.5', '2'])}, 3 + odd"]
    main = writer(callbacks, rng.randint(3, 7))
    body = main.for_loop() + main.body()
    results = rng.choice([f"x, y, p, q, r, {names}", "x, y, p, q, r", "y + q"])
    return "\n".join(
        [
            "def arguments(odd):",
            *indent(setup),
            f"def f({names}, cb, n, x, p):",
            *indent([*start, *body, f"return {results}"]),
        ]
    )


class ObjectStatements(Statements):
    """Keeps the control flow of numeric programs. No NaN arises, since its identity may differ."""

    def __init__(self, rng, themes, callbacks, lines):
        super().__init__(rng, Scope(["p", "q"], ["x", "y"]), lines)
        self.themes = themes
        self.callbacks = callbacks
        self.may_run_in_loop = False

    def template(self, field, otherwise):
        text = getattr(self.one_of(self.themes), field)
        return self.one_of(text.strip().splitlines()).strip() if text else otherwise

    def fill(self, template, depth=1):
        makers = {
            "I": lambda: self.integer(depth),
            "N": lambda: self.number(depth),
            "C": lambda: f"({self.condition(depth)})",
            "V": lambda: self.value(depth),
            "F": lambda: self.one_of(self.callbacks),
            "i": self.small_index,
            "K": self.key,
            "j": lambda: f"i{self.loops}",
            "e": lambda: f"e{self.loops}",
        }
        chosen = re.sub("`(.*?)`", lambda found: self.one_of(found[1].split(";")), template)
        return re.sub(r"\$(\w)", lambda found: makers[found[1]](), chosen)

    def variable(self):
        return self.one_of(self.scope.integers + self.scope.counters * 2)

    def small_index(self):
        return self.one_of(["0", "1", "-1", f"{self.variable()} % 3", f"{self.variable()} % 3 - 2"])

    def key(self):
        name = self.variable()
        return self.fill(f"`{name} % 4;{name};1;1.0;'a';'ab'[{name} & 1];(0, {name} & 1)`")

    def integer(self, depth=1):
        if depth <= 0:
            return self.pick((3, self.variable), (1, lambda: self.one_of("01237")))
        plain = "`$I;($I + $I);($I * 3 % 11);($I ^ $I);($I - 300)`"
        return self.fill(self.one_of([plain, self.template("integers", plain)]), depth - 1)

    def number(self, depth=1):
        if depth <= 0:
            return self.one_of([*self.scope.numbers * 2, "0.5", "-2.25", self.integer(0)])
        return self.pick(
            (6, lambda: self.fill(self.template("numbers", "$N"), depth - 1)),
            (3, lambda: self.fill("`$N;($N + $N);($N - $N);($N * 0.5);max($N, $N)`", depth - 1)),
            (1, lambda: self.integer(depth)),
            (0.2, lambda: self.fill("np.float64($N)", 0)),
            (3 * (self.callbacks != ["halve"]), lambda: self.fill("$F($N)", depth - 1)),
        )

    def condition(self, depth=1):
        plain = f"`$I % 2;$I % 3 == 1;$N {self.one_of(COMPARISONS)} $N`"
        return self.fill(self.one_of([plain, self.template("conditions", plain)]), depth - 1)

    def value(self, depth):
        return self.fill(self.template("values", "$N"), depth - 1) if depth >= 0 else "r"

    def simple(self):
        self.lines_left -= 1
        general = "`x = $N;y += $N;y += $N;q += $I;p = $I;r = $V;log.append($V);q += bool($C)`"
        template = self.pick(
            (3, lambda: self.template("statements", general)), (2, lambda: general)
        )
        if template.startswith("+"):
            name, template = template[1:].split(" ", 1)
            if self.may_run_in_loop or self.loops:
                template = f"if len({name}) < {LONGEST}: {template}"
        return self.fill(template, 1 + (template is general)).split(" ~ ")

    def for_loop(self):
        counted = "$j in range(n)"
        template = self.one_of([counted, self.template("loops", counted)])
        header = f"for {self.fill(template, 0)}"
        counters, numbers = [f"i{self.loops}"], [f"e{self.loops}"]
        with self.inside_loop(counters * ("$j" in template), numbers * ("$e" in template)):
            return self.block(header, 4)

    def with_statement(self):
        return self.try_statement()
