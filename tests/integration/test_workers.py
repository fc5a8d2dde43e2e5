"""Functions that cloudpickle sends to workers that lack their source."""

from pathlib import Path

import cloudpickle
import pytest
from dask.distributed import LocalCluster

from seamjit import jit
from seamjit.testing import assert_native
from tests.support.processes import run_python

EXAMPLE = Path(__file__).parents[2] / "examples" / "dask_chunks.py"
MAIN = """\
import dataclasses, math, os, seamjit
from seamjit.testing import assert_native
SECRET = "not for workers"

@dataclasses.dataclass
class Point:
    x: float
    def norm(self):
        return math.sqrt(self.x * self.x)

def helper(i):
    return Point(i * 0.5).norm()

@seamjit.jit
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)

@seamjit.jit(strict=True)
def total(n):
    result = 0.0
    for i in range(n):
        result += helper(i)
    return result

def check():
    assert_native(total, 100)
    assert_native(fib, 10)
    return fib.__name__, total.__seamjit_options__, seamjit.get_num_threads()

"""


def test_joblib(tmp_path):
    (tmp_path / "main.py").write_text(f"""{MAIN}
import cloudpickle, joblib
assert SECRET.encode() not in cloudpickle.dumps(check)
with joblib.parallel_config("loky", inner_max_num_threads=1):
    print(*joblib.Parallel(2)([joblib.delayed(check)()]))
""")
    printed = run_python(tmp_path / "main.py", SEAMJIT_NUM_THREADS=None)
    assert printed == "('fib', {'strict': True}, 1)\n"


def assert_example_ran(printed, workers):
    assert "area: 1.5" in printed
    assert printed.count("machine code: True, threads: 1") == workers


def test_the_example_on_its_own_cluster():
    assert_example_ran(run_python(EXAMPLE, SEAMJIT_NUM_THREADS=None), workers=2)


def test_the_example_on_a_given_scheduler():
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert_example_ran(run_python(EXAMPLE, cluster.scheduler_address), workers=1)


def sent(function):
    return cloudpickle.loads(cloudpickle.dumps(function))


def scaler(factor):
    return jit(lambda x: x * factor + 1)


@jit
def importable(x):
    return x


def test_an_importable_function_goes_by_name():
    assert sent(importable) is importable


def test_a_function_without_state_stays_warm_between_tasks():
    f = scaler(2.0)
    assert_native(sent(f), 1.5)
    assert sent(f).stats().native_entries > 0


@pytest.mark.parametrize("factor", [2, 2.0, -0.0, 0.0, True, 1])
def test_other_constants_make_another_function(factor):
    assert repr(sent(scaler(factor)).__closure__[0].cell_contents) == repr(factor)


def test_a_function_with_state_is_never_shared():
    count, seen = 0, []

    def counter():
        nonlocal count
        count += 1
        return count

    for f in jit(counter), jit(lambda: seen.append(0) or len(seen)):
        assert [sent(f)(), sent(f)()] == [1, 1]
