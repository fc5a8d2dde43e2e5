"""`vectorize`: broadcasting, output dtypes and the surface of a ufunc."""

import functools
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from seamjit import _core, _ufunc_loops
from seamjit._core_signature import Axes, CoreSignature, match_axes, shape_of
from seamjit._decorator import jit
from seamjit._environment import ENABLED
from seamjit._function import JitFunction, Stats
from seamjit._ufunc_dispatch import hand_over, overriders

Array = np.ndarray[Any, np.dtype[Any]]
# A range of calls, and the operands with one leading axis that has an entry for each.
Block = tuple[int, int, list[Any]]
_BLOCK_SIZE = 32768


@overload
def vectorize(
    function: Callable[..., Any], /, *, signature: str | None = ..., dtype: Any = ...
) -> "Ufunc": ...
@overload
def vectorize(
    *, signature: str | None = ..., dtype: Any = ...
) -> Callable[[Callable[..., Any]], "Ufunc"]: ...
def vectorize(
    function: Any = None, /, *, signature: str | None = None, dtype: Any = None, **unknown: object
) -> Any:
    """Make a function of scalars, or of the core axes in `signature`, broadcast over arrays."""
    for name in unknown:
        raise TypeError(f"vectorize() has no option {name!r}: its options are signature, dtype")
    if function is None:
        return functools.partial(vectorize, signature=signature, dtype=dtype)
    if not callable(function):
        raise TypeError(
            f"vectorize() needs a function, not {function!r}. It takes no type signatures: "
            "pass dtype= for the output, or signature='(n)->()' for core axes"
        )
    return Ufunc(function, signature, dtype)


class Ufunc(_core.Callable):
    """A broadcasting function. A call runs the entry that `_ufunc_loops` writes for it."""

    __wrapped__: Callable[..., Any]
    _function: Callable[..., Any]
    _dtype: Any
    _lends_outputs: bool
    _loops: dict[object, JitFunction[..., Any]]
    core: CoreSignature
    signature: str | None
    nin: int
    nout: int

    def __new__(cls, function: Callable[..., Any], signature: str | None, dtype: Any) -> "Ufunc":
        parameters = [
            each
            for each in inspect.signature(function).parameters.values()
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        ]
        if signature is not None:
            core = CoreSignature.parse(signature)
        elif parameters:
            core = CoreSignature(((),) * len(parameters), ((),))
        else:
            raise TypeError("vectorize() needs named parameters, or a signature such as '()->()'")
        nin, nout = len(core.inputs), len(core.outputs)
        required = sum(each.default is each.empty for each in parameters)
        if required > nin and required != nin + nout:
            raise TypeError(f"{signature} needs {nin} or {nin + nout} parameters, not {required}")

        is_quick = signature is None and dtype is None
        if is_quick:
            source = _ufunc_loops.elementwise_entry(nin)
        elif required > nin and dtype is None:
            source = _ufunc_loops.lending_entry(core)
        else:
            source = _ufunc_loops.general_entry(nin)
        entry = _ufunc_loops.define(source)
        entry.__defaults__ = (*(each.default for each in parameters[required:nin]), None)
        name = getattr(function, "__name__", type(function).__name__)
        entry.__qualname__ = name
        self = super().__new__(cls, entry, ENABLED, False, False, True)
        functools.update_wrapper(self, function, updated=())
        # pandas would take a ufunc called "add" or "power" for the operator.
        self.__name__ = f"{name} (vectorized)"
        self._function = function if isinstance(function, JitFunction) else jit(function)
        self._dtype, self._lends_outputs, self._loops = dtype, required > nin, {}
        self.core, self.nin, self.nout = core, nin, nout
        has_axes = any(core.inputs + core.outputs)
        self.signature = "".join(signature.split()) if signature and has_axes else None
        # The compiler would inline a bound method, but leaves its `__call__` to CPython.
        general, resume = self._call.__call__, self._resume.__call__  # type: ignore[operator]
        entry.__globals__.update(
            function=self._function, general=general, resume=resume, cast=_cast
        )
        for label, quick in _ufunc_loops.QUICK_DTYPES.items() if is_quick else ():
            entry.__globals__[f"loop_{label}"] = self._storing_loop(((quick, False),))
        if self._lends_outputs:
            entry.__globals__["lending_loop"] = self._lending_loop()
        return self

    if TYPE_CHECKING:
        __name__: str

        def __call__(
            self, *inputs: Any, out: Any = ..., where: Any = ..., dtype: Any = ...
        ) -> Any: ...

    def outer(self, a: Any, b: Any, /, **options: Any) -> Any:
        """Apply a function of two scalars to every pair from `a` and `b`."""
        if self.nin != 2 or self.signature:
            raise ValueError("outer needs a function of two scalars")
        a, b = np.asanyarray(a), np.asanyarray(b)
        return self(a.reshape(a.shape + (1,) * b.ndim), b, **options)

    def stats(self) -> Stats:
        """Count the calls, and what the function and the loops around it did."""
        parts = [self, self._function, *self._loops.values()]
        counts = [_core.counters(part) for part in parts if isinstance(part, _core.Callable)]
        return Stats(*map(sum, zip(*counts, strict=True)))._replace(calls=counts[0][0])

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        from seamjit._pickling import goes_by_name

        if goes_by_name(self, sys._getframe(1).f_globals):
            return str(self.__qualname__)
        text = "->".join(",".join(f"({','.join(axes)})" for axes in side) for side in self.core)
        is_plain = self.signature is None and self.nout == 1 and not self._lends_outputs
        return _unpickle, (self._function, None if is_plain else text, self._dtype)

    def _loop(self, key: object, write: Callable[[], str]) -> JitFunction[..., Any]:
        if key not in self._loops:
            self._loops[key] = jit(_ufunc_loops.define(write(), function=self._function))
        return self._loops[key]

    def _storing_loop(self, outputs: tuple[_ufunc_loops.Output, ...]) -> JitFunction[..., Any]:
        return self._loop(outputs, lambda: _ufunc_loops.storing_loop(self.nin, outputs))

    def _lending_loop(self) -> JitFunction[..., Any]:
        have_cores = [bool(axes) for axes in self.core.outputs]
        return self._loop(None, lambda: _ufunc_loops.lending_loop(self.nin, have_cores))

    def _call(self, inputs: tuple[Any, ...], out: Any, where: Any, dtype: Any) -> Any:
        outs = out if isinstance(out, tuple) else (out,) * (self.nout if out is None else 1)
        if len(outs) != self.nout:
            raise ValueError(f"out= needs {self.nout} arrays, not {len(outs)}")
        if takers := overriders((*inputs, *outs, where)):
            given = {"out": (outs, out is not None), "where": (where, where is not True)}
            given["dtype"] = (dtype, dtype is not None)
            options = {name: value for name, (value, is_given) in given.items() if is_given}
            if self._dtype is not None:
                options.setdefault("dtype", self._dtype)
            return hand_over(self, "__call__", takers, inputs, options)
        if not all(each is None or isinstance(each, np.ndarray) for each in outs):
            raise TypeError("out= must be an array, or a tuple of arrays")
        dtype = self._dtype if dtype is None else dtype
        dtypes = dtype if isinstance(dtype, tuple) else (dtype,) * self.nout
        results = self._broadcast(inputs, outs, where, dtypes)
        subclassed = [x for x in inputs if isinstance(x, np.ndarray) and type(x) is not np.ndarray]
        for i, result in enumerate(results):
            if outs[i] is None and subclassed and not self.signature:
                wrapper = max(subclassed, key=lambda x: x.__array_priority__)
                results[i] = wrapper.__array_wrap__(result, (self, inputs, i), result.ndim == 0)  # type: ignore[arg-type]
            elif outs[i] is None and result.ndim == 0:
                results[i] = result[()]
        return results[0] if self.nout == 1 else tuple(results)

    def _broadcast(
        self, inputs: Sequence[Any], outs: Sequence[Any], where: Any, dtypes: Sequence[Any]
    ) -> list[Array]:
        arrays = [_as_operand(value) for value in inputs]
        extents: dict[str, int] = {}
        shapes = set() if where is True else {np.shape(where)}
        operands = zip([*arrays, *outs], self.core.inputs + self.core.outputs, strict=True)
        for number, (array, axes) in enumerate(operands):
            if number < self.nin or array is not None:
                whole = array.shape if isinstance(array, np.ndarray) else ()
                split = max(len(whole) - len(axes), 0)
                if axes:
                    match_axes(axes, whole[split:], extents, f"operand {number}")
                shapes.add(whole[:split])
        shapes.discard(())
        shape = next(iter(shapes)) if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        for out, axes in zip(outs, self.core.outputs, strict=True):
            if out is not None and out.shape[: out.ndim - len(axes)] != shape:
                raise ValueError(f"out= has shape {out.shape}, but the inputs broadcast to {shape}")
        mask = None
        if where is not True:
            mask = np.broadcast_to(np.asarray(where).astype(bool, casting="safe"), shape)
        count = math.prod(shape) if mask is None else int(np.count_nonzero(mask))
        wanted = [
            out.dtype if dtype is None and out is not None else dtype
            for out, dtype in zip(outs, dtypes, strict=True)
        ]
        blocks = _blocks(arrays, self.core.inputs, shape, mask)
        if self._lends_outputs or count == 0:
            stored = self._zeros(arrays, count, extents, wanted)
            for start, stop, rows in blocks if count else ():
                self._lending_loop()(*(each[start:stop] for each in stored), *rows)
        else:
            is_direct = mask is None and self._can_store_in(outs[0], wanted[0], arrays)
            stored = [outs[0].reshape(-1)] if is_direct else []
            for start, stop, rows in blocks:
                stored = self._store(stored, start, (start, stop, rows), count, extents)
            if is_direct and stored[0].dtype == wanted[0]:
                return list(outs)
        return [_deliver(*each, shape, mask) for each in zip(stored, outs, wanted, strict=True)]

    def _can_store_in(self, out: Any, dtype: Any, rows: list[Any]) -> bool:
        return (
            type(out) is np.ndarray
            and self.core.outputs == ((),)
            and out.dtype == dtype
            and out.dtype.char in "dDl"
            and out.flags.carray
            and not any(isinstance(x, np.ndarray) and np.may_share_memory(x, out) for x in rows)
        )

    def _zeros(
        self, rows: list[Any], count: int, extents: dict[str, int], dtypes: Sequence[Any]
    ) -> list[Array]:
        """Outputs for which no result gives a dtype."""
        usual = complex if any(map(np.iscomplexobj, rows)) else float
        return [
            np.zeros((count, *shape_of(axes, extents)), usual if dtype is None else dtype)
            for axes, dtype in zip(self.core.outputs, dtypes, strict=True)
        ]

    def _resume(
        self, stored: Array | None, at: int, result: Any, rows: Any, shape: tuple[int, ...]
    ) -> Any:
        """Finish a call whose quick path met a result that it could not store."""
        count = math.prod(shape)
        widened = self._admit([] if stored is None else [stored], at, result, count, {})
        whole = self._store(widened, at + 1, (0, count, rows), count, {})[0]
        return whole.reshape(shape) if shape else whole[0]

    def _store(
        self, stored: list[Array], at: int, block: Block, count: int, extents: dict[str, int]
    ) -> list[Array]:
        """Store the block's results from `at` on."""
        start, stop, rows = block
        if not stored:
            first = self._function(*(x[0] if isinstance(x, np.ndarray) else x for x in rows))
            stored, at = self._admit([], 0, first, count, extents), 1
        while at < stop:
            loop = self._storing_loop(tuple((each.dtype, each.ndim > 1) for each in stored))
            done, result = loop(at - start, *(each[start:stop] for each in stored), *rows)
            at = start + done
            if at < stop:
                stored = self._admit(stored, at, result, count, extents)
                at += 1
        return stored

    def _admit(
        self, stored: list[Array], at: int, result: Any, count: int, extents: dict[str, int]
    ) -> list[Array]:
        """Store one result, in outputs that are made or widened to hold it."""
        results = result if self.nout > 1 else (result,)
        if not isinstance(results, tuple) or len(results) != self.nout:
            raise ValueError(f"{self.__name__} must return a tuple of {self.nout} results")
        admitted = []
        for i, (value, axes) in enumerate(zip(results, self.core.outputs, strict=True)):
            if axes:
                value = np.asarray(value)
                match_axes(axes, value.shape, extents, "a result")
            dtype = _dtype_to_hold(value, bool(axes), stored[i].dtype if stored else None)
            if stored and stored[i].dtype == dtype:
                array = stored[i]
            else:
                array = np.empty((count, *shape_of(axes, extents)), dtype)
                if stored:
                    array[:at] = stored[i][:at]
            array[at] = value
            admitted.append(array)
        return admitted


# A worker is sent the same ufunc with each task, and should compile it once.
_unpickle_once = functools.lru_cache(maxsize=32)(Ufunc)


def _unpickle(function: Callable[..., Any], signature: str | None, dtype: Any) -> Ufunc:
    return _unpickle_once(function, signature, dtype)


def _as_operand(value: Any) -> Any:
    """An array, or else a value that every call is given as it is."""
    if isinstance(value, (int, float, complex, np.generic)):
        return value
    array = np.asarray(value)
    return array if array.ndim or isinstance(value, np.ndarray) else value


def _blocks(
    operands: list[Any], cores: Sequence[Axes], shape: tuple[int, ...], mask: Array | None
) -> Iterator[Block]:
    """Broadcasting copies, so it is done in blocks that stay in the cache."""
    if not shape:
        shape, mask = (1,), None if mask is None else mask.reshape(1)
    spread = list(operands)
    for i, (x, axes) in enumerate(zip(operands, cores, strict=True)):
        if isinstance(x, np.ndarray) and x.shape != (
            whole := shape + x.shape[x.ndim - len(axes) :]
        ):
            # Only rows that repeat need be read-only.
            is_repeated = x.size != math.prod(whole)
            spread[i] = np.broadcast_to(x, whole) if is_repeated else x.reshape(whole)
    inner = math.prod(shape[1:])
    step = shape[0] if len(shape) == 1 else max(1, _BLOCK_SIZE // inner)
    start = 0
    for first in range(0, shape[0], step):
        part = slice(first, first + step)
        calls = min(step, shape[0] - first) * inner if mask is None else int(mask[part].sum())
        rows = list(spread)
        for i, x in enumerate(spread):
            if isinstance(x, np.ndarray):
                core = x.shape[len(shape) :]
                rows[i] = x[part].reshape(calls, *core) if mask is None else x[part][mask[part]]
        if calls:
            yield start, start + calls, rows
        start += calls


def _dtype_to_hold(value: Any, has_core: bool, so_far: np.dtype[Any] | None) -> np.dtype[Any]:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    is_number = has_core or isinstance(value, (int, float, complex, np.generic))
    dtype = np.asarray(value).dtype if is_number else np.dtype(object)
    kinds = {dtype.kind, (dtype if so_far is None else so_far).kind}
    if not (kinds <= set("biufc") or kinds in ({"M"}, {"m"})):
        return np.dtype(object)
    return dtype if so_far is None else np.promote_types(so_far, dtype)


def _deliver(stored: Array, out: Any, dtype: Any, shape: tuple[int, ...], mask: Any) -> Any:
    """Cast the stored results, and put them in their places."""
    if dtype is not None:
        stored = _cast(stored, np.dtype(dtype))
    shape += stored.shape[1:]
    if out is None and mask is None:
        return stored.reshape(shape)
    if out is None:
        out = np.zeros(shape, stored.dtype)
    stored = _cast(stored, out.dtype)
    if mask is None:
        out[...] = stored.reshape(shape)
    else:
        out[mask] = stored
    return out


def _cast(results: Array, dtype: np.dtype[Any]) -> Array:
    if results.dtype == dtype:
        return results
    if results.dtype.kind in "iu" and dtype.kind in "iu":
        limits = np.iinfo(dtype)
        for extreme in (int(results.min()), int(results.max())) if results.size else ():
            if not limits.min <= extreme <= limits.max:
                raise OverflowError(f"the result {extreme} does not fit {dtype}")
    elif not np.can_cast(results.dtype, dtype, "same_kind"):
        raise TypeError(f"results of {results.dtype} do not fit {dtype}: pass a wider dtype=")
    return results.astype(dtype)
