"""When the package loads its public names, and what it says about a name that it lacks.

The command line starts without them, and so without NumPy. A script that needs neither then pays
for neither, and one that sets OMP_NUM_THREADS still does so before NumPy reads it.
"""

import importlib
import os
import sys


def _starts_command() -> bool:
    program = getattr(sys, "argv", [""])[:1]
    if program == ["-m"]:
        return sys.orig_argv[-len(sys.argv)] in ("seamjit", "-mseamjit")
    return [os.path.basename(each) for each in program] == ["seamjit"]


_is_deferred = _starts_command()


def is_deferred() -> bool:
    return _is_deferred


def missing_attribute(name: str) -> object:
    global _is_deferred
    package = sys.modules["seamjit"]
    if name in package.__all__ and _is_deferred:
        _is_deferred = False
        return getattr(importlib.reload(package), name)
    if not name.startswith("_"):
        from seamjit._numba import NAMES

        if name in NAMES:
            message = f"seamjit has no {name}, which is Numba's: {NAMES[name]}"
            # `from seamjit import njit` would replace an AttributeError's message with its own.
            raise (ImportError if _is_importing_from() else AttributeError)(message)
    raise AttributeError(f"module 'seamjit' has no attribute {name!r}")


def _is_importing_from() -> bool:
    import opcode

    caller = sys._getframe(1).f_back
    step = caller and caller.f_code.co_code[caller.f_lasti]
    return step == opcode.opmap["IMPORT_FROM"]
