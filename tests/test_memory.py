"""Reference counts balance, and what is dropped is freed."""

import ctypes
import dataclasses
import gc
import sys
import weakref

import pytest

import seamjit
from seamjit import _pickling, _sources
from tests import dropping
from tests.fuzz.programs import Program, generate
from tests.fuzz.trial import run
from tests.support.references import drift
from tests.support.sources import jit_body


@pytest.mark.parametrize("kind", dropping.MODULES)
def test_a_dropped_function_is_freed_with_its_machine_code(kind):
    gc.freeze()  # What earlier tests left is then not counted.
    try:
        function = dropping.compile_and_drop(kind, 7)
        assert dropping.pieces_of_machine_code() == 0
        assert function() is None
    finally:
        gc.unfreeze()


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="names in code are immortal, so uncounted")
def test_calls_with_ever_new_keywords_do_not_pile_up():
    def call_with(keywords):
        calls = "".join(f"dict(**x, {keyword}=1), " for keyword in keywords)
        jit_body("x", f"return {calls}")({})
        gc.collect()
        sys._clear_type_cache()
        return sys.getrefcount(first)

    first = sys.intern("_".join(["first", "keyword"]))
    unused = call_with(["other"])
    assert call_with([first]) > unused
    # Recent source files hold the name too.
    for batch in range(40):
        left = call_with(f"keyword_{batch}_{i}" for i in range(8))
    assert left == unused


def test_received_source_goes_with_its_function():
    def original():
        pass

    excerpt = ("original", original.__code__.co_firstlineno, "text\n")
    code, alive = original.__code__, weakref.ref(original)
    _pickling.rebuild(original, {}, [excerpt], None)
    assert list(_sources.candidates(code)) == [["text\n"]]
    del original
    assert alive() is None
    assert not list(_sources.candidates(code))


@pytest.mark.parametrize("seed", range(24))
def test_reference_counts_balance_in_random_programs(seed):
    program = generate(seed, max_compilations=1, optimises=False, counts_references=True)
    assert not run(dataclasses.replace(program, forces_exits=seed < 4)).failure


def test_drift_sees_a_gain_a_loss_and_a_leaked_object():
    held = [object()]
    spare = held * 100
    name = f"references to {held[0]!r}"
    assert drift(spare.pop, [held]) == {name: -1}
    assert drift(lambda: spare.append(held[0]), [held]) == {name: 1}
    assert drift(lambda: [held[0]], [held]) == {}
    if sys.getallocatedblocks():  # With Python's own allocator.
        leak = lambda: ctypes.pythonapi.Py_IncRef(ctypes.py_object(object()))
        assert drift(leak, []) == {"allocated blocks": 1}


def test_the_fuzzer_reports_a_leak_that_plain_python_lacks(monkeypatch):
    kept = []

    class Leaky:
        def __init__(self, function):
            self.function, self.stats = function, lambda: seamjit.Stats(0, 0, 0, 0, 0)

        def __call__(self, *arguments):
            kept.append(self.function.__globals__["log"])
            return self.function(*arguments)

    program = Program(0, 0, "def f(*args):\n    return 1", counts_references=True)
    assert not run(program).failure
    monkeypatch.setattr("seamjit.jit", Leaky)
    assert "references to []" in run(program).failure
