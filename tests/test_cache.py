"""The disk cache."""

import gc
import os
import stat
import subprocess
import sys

import numpy as np
import pytest

from seamjit import _cache, jit
from tests.support.checks import assert_native

PROGRAM = """
import numpy as np, seamjit
from seamjit import _cache
stored = []
store = _cache.store
_cache.store = lambda key, code: (stored.append(key), store(key, code))
SCALE = {scale}
@seamjit.jit
def f(a):
    total = 0.0
    for x in a * a + 1.0:
        total += x * SCALE
    return total
a = np.arange(1000.0)
print(f(a) == f.__wrapped__(a), f.stats().native_entries > 0, len(stored))
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("SEAMJIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def start(root, scale=2.0):
    script = root.parent / f"program_{scale}.py"
    if not script.exists():
        script.write_text(PROGRAM.format(scale=scale))
    environment = {**os.environ, "SEAMJIT_WARMUP": "0"}
    return subprocess.Popen(
        [sys.executable, script], env=environment, stdout=subprocess.PIPE, text=True
    )


def compilations_of(process):
    is_right, ran_natively, stored = process.communicate()[0].split()
    assert (is_right, ran_natively, process.returncode) == ("True", "True", 0)
    return int(stored)


def run_a_loop(**options):
    gc.collect()  # Or an earlier function would lend its kernel.

    @jit(**options)
    def f(a):
        total = 0.0
        for x in a * 0.125 - 3.5:
            total += x
        return total

    assert_native(f, np.arange(9.0))


def test_a_new_process_compiles_nothing_until_the_code_differs(root):
    racing = [start(root) for _ in range(2)]
    assert sum(map(compilations_of, racing)) >= 2
    assert compilations_of(start(root)) == 0
    assert compilations_of(start(root, scale=3.0)) > 0


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: b"", lambda data: data[:99] + b"?" + data[100:]]
)
def test_a_damaged_entry_is_compiled_again(root, damage):
    run_a_loop()
    entries = {path: path.read_bytes() for path in root.rglob("*.code")}
    assert entries
    for path, data in entries.items():
        path.write_bytes(damage(data))
        assert _cache.load(path.stem) is None
    run_a_loop()
    assert {path: path.read_bytes() for path in entries} == entries


def test_entries_are_private_and_others_are_not_trusted(root):
    key = _cache.key_of("one")
    _cache.store(key, b"code")
    (path,) = root.rglob("*.code")
    assert [
        stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent, path.parent.parent)
    ] == [0o600, 0o700, 0o700]
    assert _cache.load(key) == b"code"
    path.chmod(0o666)
    assert _cache.load(key) is None


def test_a_failing_disk_costs_only_a_compilation(root, monkeypatch):
    root.write_text("a file is in the way")
    run_a_loop()
    root.unlink()

    def full(*paths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    run_a_loop()
    assert _cache.usage() == (0, 0)


def test_the_size_is_bounded_and_clearing_spares_other_files(root, monkeypatch):
    monkeypatch.setattr(_cache, "MAX_BYTES", 64 * 3000)
    for number in range(500):
        _cache.store(_cache.key_of(number), bytes(1000))
    assert 64 * 1000 < _cache.usage()[1] <= _cache.MAX_BYTES
    (root / "notes.code").write_text("mine")
    _cache.clear()
    assert [path.name for path in root.rglob("*") if path.is_file()] == ["notes.code"]


def test_it_can_be_turned_off(root, monkeypatch):
    run_a_loop(cache=False)
    assert not root.exists()
    monkeypatch.setenv("SEAMJIT_CACHE_DIR", "")
    assert _cache.folder() is None
    monkeypatch.delenv("SEAMJIT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(root))
    assert _cache.folder().startswith(str(root / "seamjit"))
