"""A running loop or a large function is first compiled as a draft, and in full once that pays."""

import llvmlite.binding
import numpy as np
import pytest

import seamjit
from seamjit import _cache, _core
from tests.support.checks import assert_agrees, assert_native, setting
from tests.support.sources import jit_body


def patience(factor):
    return setting(_core.set_patience_with_drafts, factor)


@pytest.fixture
def full_compilations(monkeypatch):
    """Gains an item each time LLVM runs all its passes."""
    seen = []
    original = llvmlite.binding.PassBuilder.getModulePassManager
    monkeypatch.setattr(_cache, "enabled", False)
    monkeypatch.setattr(
        llvmlite.binding.PassBuilder,
        "getModulePassManager",
        lambda builder: seen.append(1) or original(builder),
    )
    return seen


def scramble(n, last):
    state = 1
    for i in range(n):
        state = (state * 31 + i) % 1_000_003
        if i == last:
            raise ValueError(state)
    return state


def smooth(a, sweeps):
    for _ in range(sweeps):
        for i in range(1, len(a)):
            a[i] = 0.5 * (a[i] + a[i - 1]) + 1.0
    return a


@pytest.mark.default_warmup
def test_a_short_run_needs_only_a_draft(full_compilations):
    with patience(1000):
        activity = assert_agrees(seamjit.jit(scramble), 100_000, -1)
    assert activity.native_entries == 1
    assert not activity.exits
    assert not full_compilations


@pytest.mark.default_warmup
@pytest.mark.parametrize("last", [-1, 50_000])
def test_a_draft_is_finished_after_the_run_that_pays_for_it(full_compilations, last):
    with patience(0):
        assert assert_agrees(seamjit.jit(scramble), 60_000, last).native_entries
    assert full_compilations


@pytest.mark.default_warmup
def test_a_long_run_leaves_its_draft_once(full_compilations):
    with patience(0):
        activity = assert_agrees(seamjit.jit(scramble), 2_000_000, -1)
    assert (activity.native_entries, activity.exits) == (2, 1)
    assert len(full_compilations) == 1


@pytest.mark.default_warmup
def test_a_nest_leaves_its_draft_without_repeating_a_store(full_compilations):
    with patience(0):
        activity = assert_agrees(seamjit.jit(smooth), np.arange(1000.0), 1000)
    assert 1 <= activity.exits <= 3
    assert full_compilations


@pytest.mark.default_warmup
def test_a_warm_cache_leaves_a_draft_at_the_same_point(tmp_path, monkeypatch):
    monkeypatch.setenv("SEAMJIT_CACHE_DIR", str(tmp_path))
    with patience(0):
        exits = [assert_agrees(seamjit.jit(scramble), 1_000_000, -1).exits for _ in range(2)]
    assert exits == [1, 1]


@pytest.mark.parametrize("factor", [0, 1000])
def test_a_large_function_starts_as_a_rough_draft(monkeypatch, factor):
    optimised = []
    original = llvmlite.binding.create_pass_builder
    monkeypatch.setattr(_cache, "enabled", False)
    monkeypatch.setattr(
        llvmlite.binding,
        "create_pass_builder",
        lambda *args: optimised.append(1) or original(*args),
    )
    lines = [f"x = x * 0.5 + a[{i % 50}] / (y + {i}.0)" for i in range(1300)]
    function = jit_body("a, x, y", "\n".join([*lines, "return x"]))
    with patience(factor):
        for _ in range(2):
            assert_native(function, np.arange(50.0), 1.0, 2.0)
    assert len(optimised) == (factor == 0)
