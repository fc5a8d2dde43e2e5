"""Type checkers see the signature of a jitted function or method."""

import os
import subprocess
import sys
from pathlib import Path

# Under --strict, an ignore that silences no error is itself an error.
PROGRAM = """
from typing import assert_type
import seamjit

@seamjit.jit
def scale(x: float, *, by: int = 2) -> float:
    return x * by

class Body:
    @seamjit.jit(strict=True)
    def step(self, dt: float) -> int:
        return 1

    @staticmethod
    @seamjit.jit
    def unit(dt: float) -> float:
        return dt

assert_type(scale(1.0, by=3), float)
assert_type(scale.stats().calls, int)
assert_type(Body().step(0.1), int)
assert_type(Body.step(Body(), dt=0.1), int)
assert_type(Body.unit(0.1), float)
scale("one")  # type: ignore[arg-type]
Body().step()  # type: ignore[call-arg]
seamjit.njit  # type: ignore[attr-defined]
"""


def test_the_decorator_keeps_signatures(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "-c", PROGRAM],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(Path(__file__).parent.parent / "python")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
