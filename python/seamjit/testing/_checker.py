"""Compares the calls that a test suite makes of its jitted functions with the originals."""

import dataclasses
import io
import logging
import socket
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from seamjit import _core
from seamjit._function import JitFunction
from seamjit._reach import Reach, names_in
from seamjit.testing._agreement import compare_call, describe_call, undiverted
from seamjit.testing._compare import difference
from seamjit.testing._observation import CannotCopy, observe_apart

# After this many calls of a function in one test, only the 16th, 32nd and so on are compared.
_FIRST_CALLS = 8
_FILE_NAMES = {"open", "write_text", "write_bytes", "unlink", "mkdir", "subprocess", "input"}
_FILE_NAMES |= {"save", "savez", "savetxt", "tofile", "to_csv", "to_parquet"}


@dataclasses.dataclass
class Tally:
    compared: int = 0
    native: int = 0
    differing: int = 0
    not_compared: Counter[str] = dataclasses.field(default_factory=Counter)


class Checker:
    """Stands in for every jitted function, from `start` to `stop`."""

    def __init__(self, rtol: float | None) -> None:
        self.tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self.differences: list[str] = []
        self._rtol = rtol
        self._calls: Counter[str] = Counter()
        self._is_comparing = False
        self._previous_warmup = 0

    def start(self) -> None:
        self._calls.clear()
        self._previous_warmup = _core.set_warmup(0)
        _core.set_interceptor(self._call)

    def stop(self) -> None:
        _core.set_interceptor(None)
        _core.set_warmup(self._previous_warmup)

    def _call(self, jitted: JitFunction[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        # Capturing output and warnings is not safe on other threads.
        is_main = threading.current_thread() is threading.main_thread()
        # A ufunc's original takes other arguments than it does.
        if is_main and isinstance(jitted, JitFunction):
            if self._is_comparing:
                return jitted.__wrapped__(*args, **kwargs)
            name = f"{jitted.__module__}.{getattr(jitted, '__qualname__', 'callable')}"
            self._calls[name] += 1
            if self._calls[name] <= _FIRST_CALLS or self._calls[name].bit_count() == 1:
                self._check(self.tallies[name], jitted, args, kwargs)
        with undiverted():
            return jitted(*args, **kwargs)

    def _check(self, tally: Tally, jitted: JitFunction[..., Any], args: Any, kwargs: Any) -> None:
        self._is_comparing = True
        logged_above = logging.root.manager.disable
        logging.disable()
        try:
            why_not = _lasting_effect(Reach(jitted, args, kwargs))
            why_not = why_not or self._compare(tally, jitted, args, kwargs)
        except CannotCopy as error:
            why_not = str(error)
        except Exception as error:
            why_not = f"comparing raised {error!r}"
        finally:
            logging.disable(logged_above)
            self._is_comparing = False
        if why_not:
            tally.not_compared[why_not] += 1

    def _compare(
        self, tally: Tally, jitted: JitFunction[..., Any], args: Any, kwargs: Any
    ) -> str | None:
        found, activity = compare_call(jitted, args, kwargs, self._rtol)
        if found:
            if "FallbackError" in found:
                return "strict=True refused it"
            first, second = (observe_apart(jitted.__wrapped__, *args, **kwargs) for _ in range(2))
            if difference(first, second):
                return "the original does not repeat itself"
            tally.differing += 1
            self.differences.append(f"{describe_call(jitted, args)} differs from Python at {found}")
        tally.compared += 1
        tally.native += activity.native_entries > 0
        return None


def _lasting_effect(reach: Reach) -> str | None:
    """Why a trial run might leave something behind that cannot be undone."""
    for value in reach.objects:
        if issubclass(type(value), (io.IOBase, socket.socket, Iterator)):
            return f"it reaches a {type(value).__name__}, which cannot be rewound"
        if any(kind.__module__ == "unittest.mock" for kind in type(value).__mro__):
            return "it reaches a mock, which counts its calls"
    for function in reach.functions():
        if names := _FILE_NAMES.intersection(names_in(function)):
            return f"it uses {min(names)}"
    return None
