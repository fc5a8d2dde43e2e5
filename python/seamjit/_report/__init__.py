"""Reports of what ran where: `f.explain`, and the command line's."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from seamjit import _core
from seamjit._decorator import jit
from seamjit._report.analysis import analyse, describe_call
from seamjit._report.report import Report

__all__ = ["Report", "explain", "profiling", "report_of"]

_EAGER = (
    "Compiled eagerly for this one call, to show what a hot run would do."
    ' Shares of the time are rough: they leave out compiling, and "native" includes making the'
    " objects that are passed to Python."
)


@contextlib.contextmanager
def profiling() -> Iterator[None]:
    """Count and time the fallbacks, kernels and exits of every jitted function meanwhile."""
    _core.add_profilers(1)
    try:
        yield
    finally:
        _core.add_profilers(-1)


def report_of(jitted_functions: Iterable[_core.Callable]) -> Report:
    """Report on functions that have run. Times are those taken under `profiling()`."""
    facts = [_core.facts(function) for function in jitted_functions]
    return analyse(facts, "seamjit report", "Shares of the time leave out compiling.")


def explain(function: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Report:
    # A fresh twin keeps this call's counts apart, and leaves the function's own tiering alone.
    options = {**getattr(function, "__seamjit_options__", {}), "strict": False}
    twin = jit(function.__wrapped__, **options)
    title = describe_call(function.__wrapped__, args, kwargs)
    _core.make_eager(twin)
    _core.count_call(function)
    with profiling():
        result = twin(*args, **kwargs)
    _core.compile_ahead(twin, (*args, *kwargs.values()), tuple(kwargs))
    facts = _core.facts(twin)
    facts["fault"] = facts["fault"] or _core.last_fault(function)
    report = analyse([facts], title, _EAGER)
    report.result = result
    return report
