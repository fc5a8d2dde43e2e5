"""Code with no native form runs in CPython and hands its values back faithfully."""

import dataclasses
import json
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np

from tests.support.observe import after_warmup, attempt


def case_result_becomes_str(jit):
    """A fallback call that returned 5000 floats then returns a str, and is not called twice."""

    @jit
    def run(lines, out):
        for i in range(out.size):
            out[i] = json.loads(next(lines)) + 0.5

    lines = iter(["1.5"] * 5000 + ['"n/a"', "2.5", "3.5"])
    out = np.zeros(5003)
    return attempt(run, lines, out), list(lines), out


def case_result_becomes_another_number(jit):
    """A fallback result that turns from int into another numeric type is not coerced."""

    @jit
    def run(source, n):
        total = 0
        for i in range(n):
            total += source(i, 1)
        return type(total).__name__, str(total)

    late = [2**70, 0.5, True, Fraction(1, 3), Decimal("0.1"), np.int16(2), np.float32(0.1), 1j]
    return [run({5000: value}.get, 5005) for value in late]


def case_result_array_changes_shape_and_dtype(jit):
    """An array returned by a fallback call may change dtype, rank or length at any time."""
    odd = {
        200: np.ones(4, np.int8),
        401: np.ones((2, 4)),
        602: np.ones(1, np.float32),
        803: np.ones(5),
    }
    usual = np.arange(4.0)

    @jit
    def step(k):
        return odd.get(k, usual) * 2 + np.ones(4, np.float32)

    return [attempt(step, k) for k in range(805)]


def case_number_subclasses_keep_overrides(jit):
    """Subclasses of int and float keep their operators, and the reflected one goes first."""

    class Saturating(int):
        def __add__(self, other):
            return min(int(self) + other, 255)

    class Tagged(float):
        def __radd__(self, other):
            return "tagged", other

    @jit
    def add(a, b):
        return a + b

    return after_warmup(add, (250, 10), (Saturating(250), 10)), after_warmup(
        add, (1.0, 2.0), (1.0, Tagged(2.0))
    )


def case_strings_around_a_numeric_loop(jit):
    """Parsing before and formatting after a numeric loop do not keep it from running natively."""

    @jit
    def report(spec):
        fields = dict(re.findall(r"(\w+)=([\d.]+)", spec))
        rate, steps = float(fields["rate"]), int(fields["steps"])
        x = 0.25
        for _ in range(steps):
            x = rate * x * (1.0 - x)
        return json.dumps({"x": x, "text": f"{x:>10.4e}|{steps:,}"})

    return report("rate=3.7 steps=20000"), attempt(report, "rate=3.7")


case_strings_around_a_numeric_loop.native = True


def case_object_attributes_in_a_loop(jit):
    """Attribute updates on ordinary objects are visible through every reference to them."""

    @dataclasses.dataclass
    class Body:
        x: float
        v: float

    @jit
    def attract(a, b, n):
        for _ in range(n):
            a.v += (b.x - a.x) * 0.001
            a.x += a.v * 0.01
            b.x += b.v * 0.01

    a, b, alone = Body(0.0, 1.0), Body(5.0, 0), Body(1, 2)
    attract(a, b, 5000)
    attract(alone, alone, 5000)
    return [dataclasses.astuple(body) for body in (a, b, alone)]


def case_attribute_becomes_property(jit):
    """A plain attribute replaced by a property on the class is computed on every read."""

    class Sensor:
        pass

    sensor = Sensor()
    sensor.level = 2.0
    reads = []

    @jit
    def run(s, n):
        total = 0.0
        for _ in range(n):
            total += s.level
        return total

    first = run(sensor, 5000)
    Sensor.level = property(lambda self: reads.append(1) or len(reads))
    return first, run(sensor, 5000), len(reads)


def case_objects_keep_identity_and_lifetime(jit):
    """Arguments come back as the same objects, and a dropped local is finalised on the spot."""
    log = []

    class Resource:
        def __del__(self):
            log.append("released")

    @jit
    def run(items, array, n):
        held = Resource()
        total = 0
        for i in range(n):
            total += i
            if i == 5200:
                log.append("dropping")
                held = None
                log.append("dropped")
        return items, array, held, total

    items, array = [1.0], np.zeros(3)
    got = run(items, array, 6000)
    return got[0] is items, got[1] is array, got[2:], log
