"""Jitted functions in other processes, and from source that is in no file."""

import copy
import pickle

import pytest

from seamjit import jit
from tests.support.processes import run_python

PROGRAM = """\
import math, seamjit

@seamjit.jit
def total(n):
    result = 0.0
    for i in range(n):
        result += math.sqrt(i)
    return result

def check(n):
    return total(n) == total.__wrapped__(n) and total.stats().native_entries > 0

"""


def double(x):
    return 2 * x


def test_a_function_under_another_name_pickles_with_its_options():
    f = jit(double, strict=True)
    loaded = pickle.loads(pickle.dumps(f))
    assert loaded.__wrapped__ is double and loaded.__seamjit_options__ == {"strict": True}
    assert copy.copy(f) is copy.deepcopy(f) is f


def test_multiprocessing(tmp_path):
    (tmp_path / "pool.py").write_text(f"""{PROGRAM}
if __name__ == "__main__":
    import multiprocessing
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.apply(check, [10**5]), pool.apply(total, [2]))
        check(10**5)
""")
    assert run_python(tmp_path / "pool.py") == "True 1.0\n" * 2


def test_a_command():
    assert run_python("-c", PROGRAM + "print(check(10**5))") == "True\n"


def test_a_doctest(tmp_path):
    lines = [line for line in PROGRAM.splitlines() if line]
    prompts = ["... " if line.startswith((" ", "def total")) else ">>> " for line in lines]
    text = "".join(f"{prompt}{line}\n" for prompt, line in zip(prompts, lines))
    (tmp_path / "doc.txt").write_text(text + ">>> check(10**5)\nTrue\n")
    run_python("-m", "doctest", tmp_path / "doc.txt")


@pytest.mark.parametrize(("own", "expected"), [(None, "1\n"), ("3", "3\n")])
def test_a_worker_keeps_to_its_share_of_threads(own, expected):
    program = "import seamjit; print(seamjit.get_num_threads())"
    assert run_python("-c", program, OMP_NUM_THREADS="1", SEAMJIT_NUM_THREADS=own) == expected


def test_pdb_stops_in_a_compiled_function(tmp_path):
    (tmp_path / "debugged.py").write_text(
        PROGRAM + "assert check(10**5)\nbreakpoint()\ntotal(4)\nprint('end')\n"
    )
    commands = "break 7, i == 2\ncontinue\np ('seen', i, result)\ncontinue\n"
    assert "('seen', 2, 1.0)" in run_python(tmp_path / "debugged.py", stdin=commands)
