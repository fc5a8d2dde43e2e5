"""Writes the Python loops behind a ufunc. They are jitted, with the user's function inlined."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from seamjit._core_signature import CoreSignature

# An output's dtype, and whether it has core axes.
Output = tuple[np.dtype[Any], bool]

_NUMBER_TYPES = [np.dtype(code).type for code in "dfl?DFbhiBHIL"]
# What the quick path of a call can return.
_QUICK_TYPES = {
    "float64": "float",
    "float32": "np.float32",
    "bool_": "(bool, np.bool_)",
    "complex128": "complex",
}
QUICK_DTYPES = {name: np.dtype(getattr(np, name)) for name in (*_QUICK_TYPES, "int64")}
_IS_INT64 = f"isinstance(r, np.int64) or isinstance(r, int) and {-(2**63)} <= r < {2**63}"


def define(source: str, **names: object) -> Any:
    """Run the source of a function called `run`, so that the compiler can find that source."""
    namespace: dict[str, Any] = {
        "__name__": __name__,
        "__seamjit_lines__": source.splitlines(keepends=True),
        "np": np,
        "ndarray": np.ndarray,
        "FLOAT64": QUICK_DTYPES["float64"],
        **names,
    }
    exec(compile(source, "<seamjit.vectorize>", "exec", dont_inherit=True), namespace)
    return namespace["run"]


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{i}" for i in range(count)]


def _elements(inputs: Sequence[str], index: str) -> str:
    return ", ".join(f"{x}[{index}] if isinstance({x}, ndarray) else {x}" for x in inputs)


def _fits(result: str, out: str, output: Output) -> str:
    """A test that storing the result in `out` needs no wider dtype."""
    dtype, has_core = output
    if has_core:
        return (
            f"isinstance({result}, ndarray) and {result}.dtype is {out}.dtype"
            f" and {result}.shape == {out}.shape[1:]"
        )
    if dtype.kind == "O":
        return "True"
    python_types = {"bool": np.bool_, "float": np.float64, "complex": np.complex128}
    types = [name for name, scalar in python_types.items() if np.can_cast(scalar, dtype)]
    types += [f"np.{each.__name__}" for each in _NUMBER_TYPES if np.can_cast(each, dtype)]
    test = f"isinstance({result}, ({''.join(f'{name}, ' for name in types)}))"
    if np.can_cast(np.int64, dtype):
        test += f" or isinstance({result}, int) and {-(2**63)} <= {result} <= {2**63 - 1}"
    return test


def storing_loop(nin: int, outputs: Sequence[Output]) -> str:
    """Stores results from `start` on. Gives the index and value of one that does not fit."""
    inputs, outs = _names("x", nin), _names("out", len(outputs))
    results = ["r"] if len(outputs) == 1 else [f"r[{i}]" for i in range(len(outputs))]
    tests = [f"({_fits(*each)})" for each in zip(results, outs, outputs, strict=True)]
    if len(outputs) > 1:
        tests.insert(0, f"isinstance(r, tuple) and len(r) == {len(outputs)}")
    stores = "; ".join(f"{out}[i] = {result}" for out, result in zip(outs, results, strict=True))
    return f"""\
def run(start, {", ".join(outs + inputs)}):
    for i in range(start, len(out0)):
        r = function({_elements(inputs, "i")})
        if {" and ".join(tests)}:
            {stores}
        else:
            return i, r
    return len(out0), None
"""


def lending_loop(nin: int, have_cores: Sequence[bool]) -> str:
    """For a function that is given its outputs to fill."""
    inputs, outs = _names("x", nin), _names("out", len(have_cores))
    rows = [
        f"{out}[i]" if has_core else f"{out}[i : i + 1]"
        for out, has_core in zip(outs, have_cores, strict=True)
    ]
    return f"""\
def run({", ".join(outs + inputs)}):
    for i in range(len(out0)):
        function({_elements(inputs, "i")}, {", ".join(rows)})
"""


def _entry_parts(nin: int) -> tuple[list[str], str, str]:
    """The names of the inputs, the first line, and the statement that leaves the quick path."""
    inputs = _names("x", nin)
    listed = ", ".join(inputs)
    head = f"def run({listed}, /, out=None, *, where=True, dtype=None):\n"
    return inputs, head, f"return general(({listed},), out, where, dtype)"


def general_entry(nin: int) -> str:
    """The call itself, with no quick path."""
    _, head, general = _entry_parts(nin)
    return f"{head}    {general}\n"


def lending_entry(core: CoreSignature) -> str:
    """The same, with a quick path for one stack of float64 cores, and real numbers."""
    inputs, head, general = _entry_parts(len(core.inputs))
    tests = ["out is None and where is True and dtype is None"]
    extents: dict[str, str] = {}
    for x, axes in zip(inputs, core.inputs, strict=True):
        if not axes:
            tests.append(f"isinstance({x}, (float, int))")
            continue
        tests.append(f"type({x}) is ndarray and {x}.ndim == {len(axes) + 1}")
        tests.append(f"{x}.dtype is FLOAT64")
        for i, axis in enumerate(("", *axes)):
            extent = f"{x}.shape[{i}]"
            tests.append(
                f"{extent} == {axis if axis.isdigit() else extents.setdefault(axis, extent)}"
            )
    shapes = [[extents.get(axis) for axis in ("", *axes)] for axes in core.outputs]
    if any(None in shape for shape in shapes):
        return general_entry(len(inputs))
    outs = ", ".join(_names("out", len(shapes)))
    zeros = ", ".join(f"np.zeros(({', '.join(map(str, shape))},))" for shape in shapes)
    return f"""\
{head}    if {" and ".join(tests)}:
        {outs} = {zeros}
        lending_loop({outs}, {", ".join(inputs)})
        return {outs}
    {general}
"""


def elementwise_entry(nin: int) -> str:
    """The same, with a quick path for numbers and arrays of one shape."""
    inputs, head, general = _entry_parts(nin)
    listed = ", ".join(inputs)
    classify = "".join(
        f"""\
    if not isinstance({x}, (float, int, complex, np.number, np.bool_)):
        if type({x}) is not ndarray or {x}.ndim == 0 or {x}.size == 0:
            {general}
        if first is None:
            first = {x}
        elif {x}.shape != first.shape:
            {general}
"""
        for x in inputs
    )
    overlaps = " or ".join(
        f"isinstance({x}, ndarray) and {x} is not out and np.may_share_memory({x}, out)"
        for x in inputs
    )
    flatten = "".join(
        f"    if isinstance({x}, ndarray) and {x}.ndim > 1:\n        {x} = {x}.ravel()\n"
        for x in inputs
    )
    as_scalar = "".join(
        f"        if isinstance(r, {types}):\n            return np.{name}(r)\n"
        for name, types in _QUICK_TYPES.items()
    )

    def fill(name: str) -> str:
        return f"""\
        stored[i] = r
        i, r = loop_{name}(i + 1, stored, {listed})
        if i == n:
            return stored if first.ndim == 1 else stored.reshape(first.shape)
"""

    fills = "".join(
        f"    if i == 0 and isinstance(r, {types}):\n"
        f"        stored = np.empty(n, np.{name})\n{fill(name)}"
        f"        return resume(stored, i, r, ({listed},), first.shape)\n"
        for name, types in _QUICK_TYPES.items()
    )
    return f"""\
{head}    if where is not True or dtype is not None:
        {general}
    first = None
{classify}    if out is not None:
        if first is None or type(out) is not ndarray or out.ndim != 1 or out.shape != first.shape:
            {general}
        if out.dtype is not FLOAT64 or {overlaps}:
            {general}
        i, r = loop_float64(0, out, {listed})
        if i < len(out):
            out[:] = cast(resume(out, i, r, ({listed},), out.shape), out.dtype)
        return out
    if first is None:
        r = function({listed})
{as_scalar}        if {_IS_INT64}:
            return np.int64(r)
        return resume(None, 0, r, ({listed},), ())
{flatten}    n = first.size
    i = 0
    r = function({_elements(inputs, "0")})
{fills}    if {_IS_INT64}:
        stored = np.empty(n, np.int64)
{fill("int64")}        if not isinstance(r, float):
            return resume(stored, i, r, ({listed},), first.shape)
        integers = stored
        stored = np.empty(n, np.float64)
        stored[:i] = integers[:i]
{fill("float64")}        return resume(stored, i, r, ({listed},), first.shape)
    return resume(None, 0, r, ({listed},), first.shape)
"""
