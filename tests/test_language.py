"""Each construct of the language keeps its meaning, and a numeric loop near it stays compiled."""

import sys
import textwrap
import traceback

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import WARM_CALLS, assert_agrees, assert_compiled, assert_warms_to
from tests.support.sources import compile_source, jit_body, run_module

PRELUDE = """
G = 0
class Noting:
    def __init__(self, log):
        self.log = log
    def __enter__(self):
        self.log.append("enter")
        return 3
    def __exit__(self, kind, error, traceback):
        self.log.append(kind)
        return kind is KeyError
def gather(*args, **kwargs):
    return args, kwargs
def count(n):
    yield from range(n)
class Base:
    def weight(self, k):
        return k + 1
"""

# Each runs BODY once, and may read the int `k` and write to `log`.
CONSTRUCTS = {
    "try": """
        try:
            BODY
            {}[k]
        except (ValueError, KeyError) as error:
            log.append(repr(error))
    """,
    "except": "try:\n    k // 0\nexcept ZeroDivisionError:\n    BODY",
    "else": "try:\n    log.append(k)\nexcept OSError:\n    pass\nelse:\n    BODY",
    "finally": "try:\n    log.append(k)\nfinally:\n    BODY",
    "except_star": """
        BODY
        try:
            raise ExceptionGroup("two", [KeyError(k), OSError()])
        except* KeyError as group:
            log.append(repr(group))
        except* OSError:
            k += 1
    """,
    "raise_from": """
        try:
            BODY
            raise ValueError(k) from KeyError(total)
        except ValueError as error:
            log.append((repr(error.__cause__), error.__suppress_context__))
    """,
    "with": "with Noting(log) as k, Noting(log):\n    BODY\n    raise KeyError",
    "assert": "assert k >= 0, log.append('message')\nBODY",
    "match": """
        match (k, {"size": [1, 2, 3]}):
            case (-1 | -2, _):
                log.append("negative")
            case (int(first), {"size": [k, *rest]}) if first >= 0:
                log.append(rest)
                BODY
    """,
    "comprehensions": """
        log.append(([x * k for x in range(3) if x], {x: k for x in "ab"}, {k for _ in "a"}))
        BODY
        log.append(sum(x * total for x in range(3)))
    """,
    "f_string": "BODY\nlog.append(f'{total:{k + 1}.2f} {k=} {log[:0]!r}')",
    "walrus": "if (k := k + 1) > 0:\n    BODY\nlog.append([last := x for x in (1, k)] + [last])",
    "starred_call": "log.append(gather(*(k, 2), 3, x=total, **{'y': k}))\nBODY",
    "unpacking": "k, (first, *rest), last = k + 1, 'abc', total\nBODY\nlog.append((rest, last))",
    "del": """
        spare = [k, 1]
        del spare[0], spare
        BODY
        try:
            spare
        except NameError as error:
            log.append(str(error))
    """,
    "global": "global G\nG = k\nBODY\nlog.append(G)",
    "nonlocal": "def step():\n    nonlocal k\n    k += 1\nstep()\nBODY",
    "closure": "def late():\n    return k\nk += 1\nBODY\nlog.append(late())",
    "lambda": "scale = lambda x, by=k: x * by\nBODY\nlog.append(scale(total))",
    "class": "class Local(Base):\n    size = k\nBODY\nlog.append((Local.size, Local.__qualname__))",
    "imports": "import os.path as p\nfrom math import floor\nBODY\nlog.append((p.sep, floor(k)))",
    "super": "k = super().weight(k)\nBODY",
    "generator": "for k in count(1):\n    BODY",
}

LOOP = "for i in range(len(a)):\n    total += a[i] * k"
LENGTH = 500


def fill(template, body):
    """Put `body` in place of the line BODY, at that line's depth."""
    lines = textwrap.dedent(template).strip().splitlines()
    return "\n".join(
        textwrap.indent(body, line.removesuffix("BODY")) if line.endswith("BODY") else line
        for line in lines
    )


PLACES = {
    "inside": lambda construct: fill(construct, LOOP),
    "beside": lambda construct: f"{fill(construct, 'pass')}\n{LOOP}",
    "around": lambda construct: fill(
        f"{LOOP}\n    if i % 250 == 0:\n        BODY", fill(construct, "total += 1")
    ),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_a_loop_stays_compiled(construct, place):
    method = """
        class Derived(Base):
            def f(self, a, k, log):
                total = 0.0
                BODY
                return total, k
    """
    module = run_module(
        compile_source(PRELUDE + fill(method, PLACES[place](CONSTRUCTS[construct])))
    )
    jitted, instance = jit(module["Derived"].f), module["Derived"]()

    def is_native(activity):
        return activity.native_entries and activity.exits + activity.fallback_calls < LENGTH / 5

    assert_warms_to(is_native, jitted, instance, np.linspace(0, 1, LENGTH), 2, [])
    assert "py.interpret" not in jitted.graph("interpret-to-execute")


def divide(a, i):
    return 10 // int(a[i])


def look_up(a, i):
    return {1: 2.0}[int(a[i])]


def insist(a, i):
    if a[i] == 0:
        raise ValueError(f"item {i} is zero")
    return 1


def descend(a, i, depth=3):
    return descend(a, i, depth - 1) + 1 if depth else divide(a, i)


def frames_of(function, *args):
    with pytest.raises((ArithmeticError, KeyError, ValueError)) as caught:
        function(*args)
    return [(f.filename, f.name, f.lineno, f.colno) for f in traceback.extract_tb(caught.tb)]


@pytest.mark.parametrize("helper", [divide, look_up, insist, descend])
def test_a_traceback_holds_the_frames_that_cpython_shows(helper):
    def middle(a, i):
        return helper(a, i) * 2

    @jit
    def f(a):
        total = 0
        for i in range(len(a)):
            try:
                total += middle(a, i)
            finally:
                total += 1
        return total

    bad = np.array([1, 1, 0, 1])
    wanted = frames_of(f.__wrapped__, bad)
    assert frames_of(f, bad) == wanted
    for _ in range(WARM_CALLS):
        f(np.ones(9, np.int64))
    entries = f.stats().native_entries
    assert frames_of(f, bad) == wanted
    assert f.stats().native_entries > entries


def fails_then_cleans_up():
    try:
        raise KeyError
    finally:
        print("cleaning up")


def last_line_of_callee():
    try:
        fails_then_cleans_up()
    except KeyError as error:
        return error.__traceback__.tb_next.tb_frame.f_lineno


def lines_of_callee():
    lines, previous = [], sys.gettrace()

    def trace(frame, event, _):
        lines.append((event, frame.f_lineno))
        return trace

    sys.settrace(trace)
    descend([1], 0)
    sys.settrace(previous)
    return lines


@pytest.mark.parametrize("function", [last_line_of_callee, lines_of_callee])
def test_a_function_that_inspects_frames_finds_real_ones(function):
    assert jit(function)() == function()


shadowed = "global"


def test_in_a_script_a_local_wins_over_a_global():
    @jit
    def f(binds):
        if binds:
            shadowed = "local"
        return [*[shadowed]][0]

    assert "py.interpret" in f.graph("frontend")
    assert "py.interpret" not in f.graph("interpret-to-execute")
    assert f(True) == "local"
    assert_agrees(f, False)
    with pytest.raises(UnboundLocalError):
        f(False)


def test_a_helper_arrives_in_a_script_as_its_python_object():
    @jit
    def f(a, seen):
        helper, total = divide, 0
        for i in range(len(a)):
            total += helper(a, i)
            seen.append({"local": helper, "global": divide, **{}})
        return total

    for _ in range(WARM_CALLS):
        seen = []
        assert f(np.ones(3, np.int64), seen) == 30
        assert all(entry["local"] is entry["global"] is divide for entry in seen)
    assert "py.execute" in f.graph()
    assert f.stats().native_entries


@pytest.mark.parametrize("iterable", ["()", "rest", "enumerate(rest)", "zip(range(n), rest)"])
def test_a_loop_over_an_empty_tuple_runs_its_else(iterable):
    body = f"for _ in {iterable}:\n    n += 1\nelse:\n    n *= 2\nreturn n"
    assert_compiled(jit_body("n, *rest", body), 3)
