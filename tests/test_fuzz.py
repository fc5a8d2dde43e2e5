"""A minute of random programs, and checks of the fuzzer itself."""

import dataclasses
from contextlib import closing

from tests.fuzz.campaign import run_campaign
from tests.fuzz.programs import Program, generate
from tests.fuzz.shrink import shrink
from tests.fuzz.trial import Worker


def program_of(statement):
    return Program(seed=0, warmup=0, functions=f"def f(*args):\n    {statement}")


def test_random_programs_agree_with_cpython():
    tally = run_campaign(range(1500), seconds=60, max_failures=3)
    assert not tally.failed_seeds, "rerun one with: python -m tests.fuzz --shrink --seed SEED"
    assert tally.entered_machine_code > 0.6 * tally.programs, tally
    assert tally.calls_that_raised < 0.4 * tally.calls, tally


def test_a_worker_reports_differences_and_outlives_a_crash():
    with closing(Worker()) as worker:
        assert "result" in worker.run(program_of("return id(log)")).failure
        assert "status 3" in worker.run(program_of("__import__('os')._exit(3)")).failure
        assert worker.run(program_of("return 1")).failure is None


def test_shrinking_keeps_only_what_fails():
    program = generate(0, "numbers")
    culprit = "\n    for i in range(3):\n        x = 1\n        print('culprit')"
    program = dataclasses.replace(program, functions=program.functions + culprit)
    smallest = shrink(program, lambda candidate: "culprit" in candidate.functions)
    assert smallest.functions.splitlines()[1:] == ["    print('culprit')"]
