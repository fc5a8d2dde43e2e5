"""What Python 3.15 added."""

import array
import math
import sys

import pytest

from seamjit import jit
from tests.support.checks import assert_agrees, assert_compiled, assert_native
from tests.support.processes import run_python
from tests.support.sources import compile_source, jit_body, run_module

pytestmark = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs Python 3.15")


@pytest.mark.parametrize(
    "expression",
    [
        "[*row for row in rows]",
        "{*row for row in rows if row}",
        "{**dict.fromkeys(row, n) for row in rows}",
        "sum(*row for row in rows)",
        "max(*row for row in rows)",
        "[x * n for x in (*row for row in rows)]",
        "[[*row for row in rows] for _ in range(n)]",
    ],
)
def test_unpacking_in_comprehensions(expression):
    f = jit_body("rows, n", f"for i in range(50): n ^= i & 1\nreturn {expression}")
    assert_compiled(f, [[1, 2], [], [3.5]], 2)
    assert_agrees(f, [[1], 2], 2)


@pytest.fixture
def lazily(tmp_path, monkeypatch):
    """Runs a module's text, which may import `heavy`. That prints, and sets `scale` to 3."""
    (tmp_path / "heavy.py").write_text("print('importing')\nscale = 3\n")
    (tmp_path / "light.py").write_text("lazy from heavy import scale\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda text: run_module(compile_source(text))
    for name in ("heavy", "light"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("statement", "read"),
    [
        ("lazy from heavy import scale", "scale"),
        ("lazy import heavy", "heavy.scale"),
        ("import light", "light.scale"),
    ],
)
def test_a_lazy_import_runs_at_its_first_use(lazily, capsys, statement, read):
    text = f"""{statement}
def f(n, start):
    total = 0
    for i in range(n):
        if i == start:
            print('before')
        if i >= start:
            total += {read}
    return total
"""
    f = jit(lazily(text)["f"])
    assert_native(f, 100, 100)
    assert "heavy" not in sys.modules
    assert f(100, 90) == 30
    assert capsys.readouterr().out == "before\nimporting\n"
    assert_native(f, 100, -1)


@pytest.mark.parametrize("rebinds", ["", "global scale; scale = scale if n < 0 else 0"])
def test_a_global_that_becomes_lazy_after_compiling(lazily, rebinds):
    text = f"""scale = object()
def f(n):
    {rebinds.partition(";")[0]}
    seen = []
    for i in range(n):
        seen.append(scale)
        {rebinds.partition(";")[2].strip()}
    return seen
"""
    namespace = lazily(text)
    f = jit(namespace["f"])
    for _ in range(8):
        namespace["scale"] = object()
        f(20)
    assert f.stats().native_entries
    exec("lazy from heavy import scale", namespace)
    assert f(20)[0] == 3


def test_a_lazy_import_that_fails(lazily):
    f = jit(lazily("lazy import absent_one\ndef f(n):\n    return n * absent_one.scale")["f"])
    for _ in range(4):
        assert_agrees(f, 2)


def test_every_import_may_be_lazy(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import math, numpy as np, seamjit\n"
        "@seamjit.jit\n"
        "def f(n):\n"
        "    a = np.ones(n)\n"
        "    for i in range(n): a[i] += math.sqrt(i * i)\n"
        "    return a.sum()\n"
        "print([f(9) for _ in range(5)][-1], f.stats().native_entries > 0)\n"
    )
    assert run_python("-X", "lazy_imports=all", script, SEAMJIT_WARMUP="0") == "45.0 True\n"


@pytest.mark.parametrize("code", ["e", "Zf", "Zd"])
def test_arrays_of_halves_and_complex_numbers(code):
    @jit
    def double(code):
        items = array.array(code, [1, 2, 3])
        for i in range(len(items)):
            items[i] += items[i]
        items.append(1)
        return [item for item in items]

    assert_compiled(double, "h")
    for _ in range(4):
        assert_agrees(double, code)


def test_the_integer_functions_of_math():
    @jit
    def f(a, b):
        return math.gcd(a, b) + math.integer.isqrt(a)

    assert_native(f, 84, 18)


def test_a_frozendict_is_never_changed():
    @jit
    def bump(table, n):
        for i in range(n):
            table[i % 2] += table.get(2, 1)
        return len(table)

    assert_compiled(bump, {0: 0, 1: 1}, 20)
    for _ in range(4):
        assert_agrees(bump, frozendict({0: 0, 1: 1}), 20)  # noqa: F821


def test_bytes_taken_from_a_bytearray_stay_as_they_were():
    @jit
    def chunks(n):
        buffer, taken = bytearray(), []
        for i in range(n):
            buffer.append(i)
            buffer[0] += 1
            if i % 3 != 1:
                taken.append(buffer.take_bytes())
        return taken

    assert_compiled(chunks, 30)
