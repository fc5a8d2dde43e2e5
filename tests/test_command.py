"""`python -m seamjit`, against `python script.py`."""

import ast
import os
import subprocess
import sys

import pytest

from seamjit._numeric import numeric_functions

KERNEL = """
def total(n):
    s = 0.0
    for i in range(n):
        s += 1 / (5000 - i)
    return s
"""


def python(*arguments, folder=None, **settings):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"SEAMJIT_WARMUP": "0"} | settings,
        capture_output=True,
        text=True,
        timeout=120,
    )
    return done.returncode, done.stdout, done.stderr


SCRIPTS = {
    "surroundings": KERNEL
    + """
import copy, inspect, multiprocessing, pickle, sys, types
print(sys.argv, sys.path[0], __file__, __spec__, sorted(globals()), total(10))
print(isinstance(total, types.FunctionType), inspect.signature(total), inspect.getsource(total))
print(pickle.loads(pickle.dumps(total)) is total is copy.deepcopy(total), total.__module__)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(total, [3, 4]))
sys.exit(7)
""",
    "error": KERNEL + "total(10)\ntotal(6000)",
    "interrupt": "raise KeyboardInterrupt",
    "syntax_error": "x = (1 +* 2)\n",
    "numpy_is_not_loaded": "import sys; print('numpy' in sys.modules)",
    "own_import": "import seamjit\nfrom seamjit import jit\nprint(jit(abs)(-1))",
}


@pytest.mark.parametrize("source", SCRIPTS.values(), ids=SCRIPTS)
def test_a_script_behaves_as_under_python(tmp_path, source):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "script.py").write_text(source)
    command = ["work/script.py", "--help", "--report", "x"]
    expected = python(*command, folder=tmp_path)
    assert python("-m", "seamjit", "run", *command, folder=tmp_path) == expected


def test_functions_methods_closures_and_siblings_run_natively(tmp_path):
    (tmp_path / "sibling.py").write_text(KERNEL)
    (tmp_path / "script.py").write_text(
        KERNEL
        + """
import sibling

class Series:
    def total(self, n):
        return max(i * i for i in range(n))

def make(k):
    def scaled(n):
        return max(i * k for i in range(n))
    return scaled

for f in total, Series().total, make(3), sibling.total:
    f(100), f(100), f(100)
    print(f.stats().native_entries > 0)
"""
    )
    assert python("-m", "seamjit", "run", "script.py", folder=tmp_path) == (0, "True\n" * 4, "")


def test_work_on_text_is_left_alone():
    source = """
def count(lines):
    seen, size = {}, 0
    for i, line in enumerate(lines):
        for word in line.lower().split():
            seen[word] = seen.get(word, 0) + 1
            size += len(word)
        seen[f"line {i % 7}"] = line + "!"
"""
    assert [each.name for each in numeric_functions(ast.parse(source + KERNEL))] == ["total"]


def test_info_and_cache(tmp_path):
    status, output, _ = python("-m", "seamjit", "info", SEAMJIT_NUM_THREADS="3")
    assert status == 0 and all(word in output for word in ("NumPy", "LLVM", "CPU features", " 3 "))
    (tmp_path / "script.py").write_text(KERNEL + "total(99), total(99), total(99)")

    def seamjit(*arguments):
        return python("-m", "seamjit", *arguments, folder=tmp_path, SEAMJIT_CACHE_DIR="kept")[1]

    seamjit("run", "script.py")
    assert "entries 0" not in " ".join(seamjit("cache").split())
    assert "entries 0" in " ".join(seamjit("cache", "--clear").split())


@pytest.mark.parametrize(
    "arguments, settings, words",
    [
        ([], {}, "run, info, cache"),
        (["fly"], {}, "'fly': choose from run, info, cache"),
        (["run"], {}, "needs a script"),
        (["run", "missing.py"], {}, "'missing.py': No such file"),
        (["run", "."], {}, "Is a directory"),
        (["run", "--fast", "x.py"], {}, "choose from --report"),
        (["run", "--report", "x.py"], {}, "needs a file to write"),
        (["cache", "--wipe"], {}, "choose from --clear"),
        (["info"], {"SEAMJIT_NUM_THREADS": "many"}, "from 1 to 1024, not 'many'"),
        (["info"], {"SEAMJIT_DISABLE": "yes"}, "0 or 1, not 'yes'"),
        (["info"], {"SEAMJIT_THREADS": "2"}, "did you mean SEAMJIT_NUM_THREADS"),
    ],
)
def test_bad_input_gives_one_line(arguments, settings, words):
    status, output, error = python("-m", "seamjit", *arguments, **settings)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert words in error


@pytest.mark.parametrize("name", ["report.html", "report.txt"])
def test_run_writes_a_report_however_the_script_ends(tmp_path, name):
    (tmp_path / "script.py").write_text(KERNEL + "import os\nos.chdir('/')\ntotal(9)\nexit(3)")
    done = python("-m", "seamjit", "run", "--report", name, "script.py", folder=tmp_path)
    assert done == (3, "", "")
    report = (tmp_path / name).read_text()
    assert "1 / (5000 - i)" in report and "native" in report
    assert ("<svg" in report) == name.endswith(".html")
