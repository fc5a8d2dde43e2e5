"""What an application's CMake learns from the installed package."""

import runpy
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

VERSION = sysconfig.get_python_version()


@pytest.fixture(scope="module")
def cmake_dir():
    command = [sys.executable, "-m", "seamjit", "--cmake-dir"]
    return Path(subprocess.check_output(command, text=True).strip())


@pytest.fixture
def find_libpython(cmake_dir):
    return runpy.run_path(str(cmake_dir / "find_libpython.py"))["find_libpython"]


def test_the_package_carries_headers_and_eigens_licence(cmake_dir):
    assert (cmake_dir / "seamjitConfig.cmake").is_file()
    assert (cmake_dir.parent / "include/seamjit/host.h").is_file()
    assert (cmake_dir.parent / "eigen/COPYING.MPL2").is_file()


def test_a_python_without_a_shared_library_is_refused(find_libpython, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    monkeypatch.setattr(sysconfig, "get_config_var", {"LIBDIR": tmp_path, "LDVERSION": VERSION}.get)
    with pytest.raises(SystemExit, match="no shared library.*--enable-shared"):
        find_libpython(VERSION)


def test_a_python_of_another_version_is_refused(find_libpython):
    with pytest.raises(SystemExit, match="built for Python 3.6"):
        find_libpython("3.6")


def test_cmake_names_a_missing_numpy(cmake_dir, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(app NONE)\nfind_package(seamjit REQUIRED)\n"
    )
    options = [f"-Dseamjit_DIR={cmake_dir}", f"-Dseamjit_PYTHON={tmp_path}/bare/bin/python"]
    result = subprocess.run(["cmake", ".", *options], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0
    assert "lacks numpy" in " ".join(result.stderr.split())
