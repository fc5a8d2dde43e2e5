"""Makes each check in machine code fail in turn, although its condition holds."""

import itertools

from seamjit import _core
from tests.support.checks import max_compilations, setting


def forcible_checks():
    """Code that is compiled meanwhile can be made to exit."""
    return setting(_core.force_exit, 0)


def force_each_exit(call, step=1):
    """Yield (n, `call()` with its n-th check failing), until it makes fewer than n checks."""
    for check in itertools.count(1, step):
        with max_compilations(0):
            previous = _core.force_exit(check)
            try:
                result = call()
            finally:
                left = _core.force_exit(previous)
        yield check, result
        if left:
            return
