"""A whole random program, and the arguments to call it with. Both follow from one seed."""

import dataclasses
import random

import numpy as np

from tests.fuzz import objects
from tests.fuzz.expressions import Scope
from tests.fuzz.statements import Statements, indent
from tests.support.numbers import edges, ordinary

# What generated code may call, besides its own helpers. `make` is the generated part.
PRELUDE = """\
log = []
G = 1.5
def note(value):
    log.append(value)
    return value
def rebind(value):
    global G
    G = value
    return 1
def poke(array):
    array.put(0, 9)
def descend(depth, value):
    return value if depth <= 0 else descend(depth - 1, value * 3) + depth
class Shield:
    def __init__(self, swallows):
        self.swallows = swallows
    def __enter__(self):
        log.append("enter")
    def __exit__(self, kind, error, traceback):
        log.append(str(error))
        return self.swallows
def make(k):
    def recell(value):
        nonlocal k
        k = value
        return 2
"""

INTEGER_TYPES = [int] * 12 + [bool, np.int64, np.int64, np.int32, np.uint8, np.uint64]
NUMBER_TYPES = [float] * 8 + [int] * 4 + [np.float64] * 3 + [np.float32, np.int16, bool]
FLOAT_DTYPES = [np.float64] * 9 + [np.float32] * 3 + [np.int64, np.int32, np.complex128]
INTEGER_DTYPES = [np.int64] * 8 + [np.int32] * 3 + [np.uint8, np.int8, np.uint64, np.bool_]


@dataclasses.dataclass(frozen=True)
class Program:
    seed: int
    warmup: int
    functions: str
    max_compilations: int | None = None
    forces_exits: bool = False
    counts_references: bool = False
    optimises: bool = True
    always_vectorises: bool = False
    forces_threads: bool = False
    has_objects: bool = False

    def source(self):
        if self.has_objects:
            return f"{objects.PRELUDE}{self.functions}\n"
        body = "\n".join(indent([*self.functions.splitlines(), "return f"]))
        return f"{PRELUDE}{body}\nf = make(2)\n"


def generate(seed, family="both", **options):
    rng = random.Random(seed)
    has_objects = family == "objects" or (family == "both" and seed % 2 == 1)
    functions = objects.write_functions(rng) if has_objects else _numeric_functions(rng)
    warmup = rng.choice([0, 0, 0, 0, 0, 0, 10, 50])
    return Program(seed, warmup, functions, has_objects=has_objects, **options)


def _numeric_functions(rng):
    lines, helpers = [], []
    if rng.random() < 0.35:
        writer = Statements(rng, Scope(["p", "q"], ["x", "y"]), lines=rng.randint(1, 3))
        body = [*writer.body(), f"return {writer.number(1)}"]
        lines += ["def helper(x, p=3, *, y=0.5, q=-2):", *indent(body)]
        helpers.append("helper")
    scope = Scope(["p", "q", "n"], ["x", "y"], helpers=helpers, has_arrays=True)
    body = Statements(rng, scope, lines=rng.randint(3, 13)).body()
    results = rng.choice(["x, y, p, q, t, v", "x, y, p, q, t, v", "x, p", "y + q", "v is a, x, q"])
    start = rng.choice(["0, 0", "0.0, 1", "t[0], n", "a[0], -3"])
    body = [f"v, y, q = a[1:], {start}", *body, f"return {results}"]
    lines += ["def f(a, b, m, t, n, x, p):", *indent(body)]
    return "\n".join(lines)


def calls(seed):
    """Argument tuples: the usual ones, then edge values of the same types, then other types."""
    rng = random.Random(f"calls {seed}")
    types = _choose_types(rng)
    usual = [_arguments(rng, types, edge_chance=0) for _ in range(3)]
    unusual = [_arguments(rng, types, edge_chance=0.3) for _ in range(2)]
    if rng.random() < 0.4:
        changed = rng.choice(list(types))
        unusual += [_arguments(rng, types | {changed: _choose_types(rng)[changed]}, 0.05)] * 2
    return [*usual, *unusual, usual[0]]


def _choose_types(rng):
    return {
        "a": (rng.choice(FLOAT_DTYPES), rng.choice([1, 1, 1, 2, -1])),
        "b": (rng.choice(INTEGER_DTYPES), rng.choice([1, 1, 1, 3])),
        "m": (rng.choice(FLOAT_DTYPES), rng.choice("CCF")),
        "t": (rng.choice(NUMBER_TYPES), rng.choice(NUMBER_TYPES)),
        "x": rng.choice(NUMBER_TYPES),
        "p": rng.choice(INTEGER_TYPES),
        "alias": rng.choice([None] * 6 + ["same", "reversed", "column"]),
    }


def _arguments(rng, types, edge_chance):
    def value(kind, chance=edge_chance):
        if rng.random() < chance:
            return rng.choice(edges(kind))
        return ordinary(kind, rng.randint(0 if np.dtype(kind).kind == "u" else -3, 9))

    def array(dtype, count):
        return np.array([value(dtype, edge_chance / 3) for _ in range(count)], dtype)

    def vector(dtype, step):
        return array(dtype, length * abs(step))[::step]

    length = rng.randint(6, 9)
    a, b = vector(*types["a"]), vector(*types["b"])
    dtype, order = types["m"]
    m = array(dtype, length * 3).reshape((length, 3), order=order)
    if types["alias"] == "column":
        a = m[:, 1]
    elif types["alias"]:
        a = b if types["alias"] == "same" else b[::-1]
    if rng.random() < edge_chance / 5:
        a.flags.writeable = False
    n = rng.choice([0, 1, length + 2]) if rng.random() < edge_chance else length - 1
    return a, b, m, tuple(map(value, types["t"])), n, value(types["x"]), value(types["p"])
