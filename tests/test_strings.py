"""Strings in machine code."""

import sys
import warnings

import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native, assert_stays_compiled

CODES = {"A": 0, "C": 1, "G": 2, "T": 3}


def test_character_loops():
    @seamjit.jit
    def scan(s, t):
        score, previous = 0, ""
        for c in s:
            if c == "G" or c in "AT" or c in ("x", "yz"):
                score += CODES.get(c, 9)
            score += c.isdigit() + (c == previous) + ("a" <= c < "n") + ord(c)
            previous = c
        for i in range(len(s)):
            for j in range(len(t)):
                score += s[i] == t[j]
        for a, b in zip(s, t):
            score += a != b
        return score, previous, s[-1], chr(score % 200)

    assert_native(scan, "GATTACA x12 é", "TAGé")
    assert_stays_compiled(scan, "GA€TA😀CA", "€A")
    assert_agrees(scan, "", "A")


def test_slices_and_operators():
    @seamjit.jit
    def cut(s, n):
        out, order = "", 0
        for i in range(-n, n):
            out += s[i:] + s[:i] + s[i : i + 3] + s[i::-2] + s[::-1] + "-" * i
            order += (s[i:] < s) + (s[i:] == s) + (s[i : i + 2] in out) + (not s[:i])
        return out, order

    assert_native(cut, "abc€efg", 9)


def test_methods():
    @seamjit.jit
    def parse(lines):
        total, last = 0.0, None
        for line in lines:
            fields = line.strip().lower().split(",")
            if fields[0].startswith(("a", "b")):
                total += int(fields[1]) + float(fields[2]) + line.find("2") + line.count(",")
            head, _, tail = line.partition(",")
            last = "+".join(fields).replace("1", head).zfill(30) + tail
        return total, last

    assert_native(parse, [" A,1,2.5\n", "c,2,3", "b,7,1e3"])
    assert_agrees(parse, ["a,1,2", "a,x,3"])


@pytest.mark.parametrize(
    "odd", [3, None, b"a", type("Odd", (str,), {"__len__": lambda _: 9})("ab")]
)
def test_other_types(odd):
    @seamjit.jit
    def measure(words):
        total = 0
        for word in words:
            total += len(word) + (word == "ab") + "abc".find(word)
        return total

    assert_native(measure, ["ab", "c", ""])
    for _ in range(2):
        assert_agrees(measure, ["ab", odd])


def test_appending_to_a_long_string():
    @seamjit.jit
    def build(n):
        out = ""
        for i in range(n):
            out += chr(97 + i % 26)
        return out

    assert_native(build, 6000)
    assert "heap.remake" in build.graph("specialise")


def test_appending_leaves_other_holders_of_a_string_alone():
    @seamjit.jit
    def build(n):
        out, copies = "ab" * n, []
        for i in range(n):
            before = out
            out += "c"
            out = out + out[-2:]
            if i % 2:
                copies.append(out)
        return out, before, copies

    assert_native(build, 9)


def test_strings_from_the_wchar_api():
    make = getattr(pytest.importorskip("_testcapi"), "unicode_legacy_string", None)
    if make is None or sys.version_info >= (3, 12):
        pytest.skip("every string is ready")

    @seamjit.jit
    def measure(lengths, equals, slices):
        total = 0
        for i in range(len(lengths)):
            total += len(lengths[i]) + 10 * (equals[i] == "abc") + 100 * len(slices[i][1:])
        return total

    assert_native(measure, *[["abc", "ab"]] * 3)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for unready in range(3):
            arguments = [["abc", make("abc") if i == unready else "abc"] for i in range(3)]
            assert measure(*arguments) == 426
