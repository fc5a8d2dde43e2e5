"""Tells someone who writes Numba's names, options or signatures what replaces them."""

_PARALLEL = "loops and array operations use threads by themselves (see seamjit.set_num_threads)"
_TYPES = "types are found from each call's arguments"

OPTIONS = {
    "nopython": "use strict=True to forbid Python inside loops, or leave it out",
    "forceobj": "leave it out: what cannot be compiled always runs in Python",
    "looplift": "leave it out: loops are always compiled, whatever surrounds them",
    "parallel": f"leave it out: {_PARALLEL}",
    "nogil": "leave it out: long native loops release the GIL by themselves",
    "boundscheck": "leave it out: indices are always checked",
    "error_model": "leave it out: Python's numbers raise and NumPy's warn, as in plain Python",
    "inline": "leave it out: helpers are inlined, and need no decorator",
    "forceinline": "leave it out: helpers are inlined, and need no decorator",
    "locals": f"leave it out: {_TYPES}, and a cast such as np.float32(x) sets one",
    "signature": f"leave it out: {_TYPES}",
    "signature_or_function": f"leave it out: {_TYPES}",
    "debug": "use f.explain(...) or f.graph(stage), or SEAMJIT_DISABLE=1 with a debugger",
    "target": "leave it out: seamjit compiles for this machine's CPU",
}

NAMES = {
    "njit": "use seamjit.jit, with strict=True to forbid Python inside loops",
    "prange": f"use range: {_PARALLEL}",
    "objmode": "remove the with statement: any Python runs inside a jitted function",
    "jitclass": "use a plain class or dataclass, and put seamjit.jit on the hot function or method",
    "experimental": "in place of jitclass, use a plain class or dataclass",
    "guvectorize": 'use seamjit.vectorize with a core signature such as "(n),()->(n)"',
    "cfunc": "use seamjit.low_level_callable",
    "stencil": "write slices or loops under seamjit.jit",
    "typed": "use Python's own list, dict and set",
    "literal_unroll": "loop over the tuple itself",
    **dict.fromkeys(
        ("types", "typeof", "void", "boolean", "int32", "int64", "float32", "float64"),
        f"leave it out: {_TYPES}, and NumPy has the dtypes",
    ),
}

SIGNATURE = f"jit() needs a callable and takes no signature: write a bare @seamjit.jit, as {_TYPES}"


def is_signature(value: object) -> bool:
    """Such as "f8(f8)", float64(float64), (float64, int64) or a list of those."""
    if isinstance(value, (list, tuple)):
        return bool(value) and all(map(is_signature, value))
    return isinstance(value, str) or type(value).__module__.startswith(
        ("numba.core.types", "numba.core.typing")
    )
