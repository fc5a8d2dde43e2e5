"""datetime64 and timedelta64: scalars, elements and fields."""

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native, warmup
from tests.support.sources import jit_body

TIMEOUT = np.timedelta64(90, "s")
NAT = -(2**63)


@pytest.fixture(autouse=True)
def compile_early():
    with warmup(50):
        yield


def stamps(unit="s"):
    return (np.arange(200) ** 2).astype(f"M8[{unit}]")


def sessions(times, gaps):
    count, longest, minutes = 0, times[0] - times[0], 0.0
    previous = times[0]
    for i, now in enumerate(times):
        gap = gaps[i] = now - previous
        if gap > np.timedelta64(5, "m") or np.isnat(now):
            count += int(gap // TIMEOUT)
        longest = max(longest, abs(-gap) * 3 // 2)
        minutes += gap / np.timedelta64(1, "m")
        previous = now
    return count, longest, minutes, previous + TIMEOUT


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_a_loop_over_times_is_native(unit):
    assert_native(seamjit.jit(sessions), stamps(unit), np.zeros(200, f"m8[{unit}]"))


def test_binning_is_native():
    @seamjit.jit
    def histogram(times, counts):
        for now in times:
            slot = (now - times[0]) // TIMEOUT
            if slot < len(counts):
                counts[slot] += 1
        return slot

    assert_native(histogram, stamps(), np.zeros(99))


def test_fields_are_native():
    @seamjit.jit
    def postpone(events):
        for i in range(events.shape[0]):
            events[i]["at"] += events["delay"][i]

    events = np.zeros(100, [("flag", "u1"), ("at", "M8[ms]"), ("delay", "m8[s]")])
    events["delay"] = np.arange(100)
    assert_native(postpone, events)


def test_other_dtypes_and_nat_agree():
    jitted = seamjit.jit(sessions)
    gaps = np.zeros(200, "m8[s]")
    assert_native(jitted, stamps(), gaps)
    holed = stamps()
    holed[50::7] = "NaT"
    for times in [holed, holed, stamps("1000ms"), stamps("M"), stamps().astype(">M8[s]")]:
        assert_agrees(jitted, times, gaps)


@pytest.mark.parametrize(
    "result",
    ["a + b, b - a, a < b, a != b", "a / b, a // b, a % b", "a * k, a // k, abs(a), min(a, a * 2)"],
)
def test_edge_values_agree(result):
    jitted = jit_body("a, b, k", f"return {result}")
    for _ in range(60):
        jitted(np.timedelta64(7, "s"), np.timedelta64(2, "ms"), 3)
    assert jitted.stats().native_entries
    edges = [0, 7, -7, 2**62, 2**63 - 1, NAT + 1, NAT]
    for a in edges:
        for b in edges:
            assert_agrees(jitted, np.timedelta64(a, "s"), np.timedelta64(b, "ms"), b)
