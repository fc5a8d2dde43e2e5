"""Runs programs in a Python of their own."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

_LIBPYTHON = f"libpython{sysconfig.get_config_var('LDVERSION')}.so*"
needs_libpython = pytest.mark.skipif(
    not any(any(Path(sys.base_prefix).glob(f"{at}/{_LIBPYTHON}")) for at in ("lib*", "lib/*")),
    reason="this Python has no shared library to embed",
)


def run_python(*arguments, stdin="", status=0, cwd=None, **variables):
    """Return what the program printed. A variable that is None is unset."""
    environment = {
        name: value for name, value in {**os.environ, **variables}.items() if value is not None
    }
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env=environment,
        timeout=240,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout
