import functools
import statistics
import subprocess
import sys

import numpy as np
import pytest

import seamjit
from seamjit._report import profiling, report_of

HOSTILE = "</script><b>[bold]x[/bold][/]"


def smooth(a, i):
    return statistics.fmean((a[i - 1], a[i]))


def rough(a):
    total = 0.0
    for i in range(1, len(a)):
        total += smooth(a, i)
        total += hash(a[i]) % 2
    return total


def hostile(text, n):
    for _ in range(n):
        text.encode().count("</script><b>[bold]x[/bold][/]".encode("ascii"))
    return text


def line_with(report, text):
    (line,) = [x for f in report.functions for x in f.lines if text in x.source]
    return line


def findings(report, kind):
    return [
        x for f in report.functions for line in f.lines for x in line.findings if x.kind == kind
    ]


def test_calls_once_and_keeps_the_result():
    calls = []

    @seamjit.jit
    def f(n, *, self):
        calls.append(n)
        return n * self

    assert f.explain(2, self=3).result == 6
    assert calls == [2]
    assert f.stats().calls == 1


def test_an_exception_passes_through():
    with pytest.raises(ZeroDivisionError):
        seamjit.jit(lambda x: 1 / x).explain(0)


@pytest.mark.parametrize("size", [3, 3000])
def test_finds_the_fallback_in_a_helper(size):
    a = np.arange(float(size))
    report = seamjit.jit(rough, strict=True).explain(a)
    assert report.result == rough(a)
    line = line_with(report, "fmean")
    assert line.where == "Python"
    (fallback,) = [x for x in line.findings if x.kind == "fallback"]
    assert fallback.count == size - 1
    assert "may write" in fallback.effects
    assert any("fmean" in each.finding.text for each in report.advice)
    assert line_with(report, "total += smooth").where == "native"
    assert line_with(report, "total += smooth").types == {"total": "float"}
    shares = [each.finding.share for each in report.advice]
    assert shares == sorted(shares, reverse=True)
    assert "eagerly" in str(report)


def test_following_the_advice_removes_the_fallback():
    @seamjit.jit
    def f(a):
        total = 0.0
        for i in range(1, len(a)):
            total += (a[i - 1] + a[i]) / 2
        return total

    report = f.explain(np.arange(3000.0))
    assert not report.advice and not findings(report, "fallback")
    assert report.functions[0].status == "compiled"


def test_fusion_threads_and_eigen():
    @seamjit.jit
    def f(a, m):
        b = a * 2.0
        c = np.sqrt(b + 1.0)
        return c, m @ m

    before = seamjit.get_num_threads()
    seamjit.set_num_threads(2)
    try:
        report = f.explain(np.ones(2_000_000), np.ones((20, 20)))
    finally:
        seamjit.set_num_threads(before)
    assert any("threaded: multiply, add, sqrt" in x.text for x in findings(report, "fused"))
    assert line_with(report, "m @ m").where == "Eigen"
    assert line_with(report, "b = a").types == {"b": "float64[:]"}


@pytest.mark.parametrize("dtype", ["float32", "uint8", "float64"])
def test_narrow_accumulators(dtype):
    @seamjit.jit
    def f(a):
        s = 0
        for x in a:
            s += x
        return s

    narrow = findings(f.explain(np.ones(100, dtype)), "narrow")
    assert [dtype in x.text for x in narrow] == [True] * (dtype != "float64")


def test_exits_are_counted():
    @seamjit.jit
    def f(a, n):
        s = 0.0
        for i in range(n):
            try:
                s += a[i % 11]
            except IndexError:
                s -= 1
        return s

    finding = f.explain(np.ones(10), 1100).advice[0].finding
    assert finding.kind == "exit" and "bounds" in finding.text
    assert 50 < finding.count <= 100 and finding.share > 0


def test_remarks_show_on_their_line():
    @seamjit.jit
    def f(n):
        while n > 1:
            n = n // 2
        return n

    assert "GIL" in str(line_with(f.explain(1000), "while").findings)


def test_says_why_the_original_runs():
    def generator():
        yield 1

    def chatty(x):
        return statistics.median(repr(x))

    assert "it is a generator" in str(seamjit.jit(generator).explain())
    assert "not a Python function" in str(seamjit.jit(functools.partial(abs, 1)).explain())
    assert "source is not available" in str(seamjit.jit(eval("lambda: 1")).explain())
    assert "goes back to the original" in str(seamjit.jit(chatty).explain(123))


def test_source_and_values_stay_text():
    report = seamjit.jit(hostile).explain(HOSTILE, 3)
    assert str(report).count(HOSTILE) >= 2
    assert "<b>" not in report._repr_html_() and "</script>" not in report._repr_html_()


def test_reports_on_functions_that_have_run():
    f = seamjit.jit(rough)
    with profiling():
        f(np.arange(20_000.0))
    f(np.arange(20.0))
    report = report_of([f, seamjit.jit(hostile)])
    assert any("fmean" in each.finding.text for each in report.advice)
    assert sum(report.shares.values()) == pytest.approx(1)


def test_importing_seamjit_does_not_import_rich():
    code = "import sys, seamjit; seamjit.jit; assert 'rich' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
