"""Runs programs in a Python of their own."""

import os
import subprocess
import sys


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
