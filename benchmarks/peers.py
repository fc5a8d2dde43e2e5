"""Gives a workload to the compilers that seamjit is compared with. Each raises if it refuses."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

# Each takes ten seconds or more, so they are kept.
PYTHRAN_BUILDS = Path(__file__).resolve().parent.parent / "build" / "pythran"


def with_numba(module: ModuleType) -> None:
    """Every helper needs the decorator."""
    names = vars(module)
    for name, value in list(names.items()):
        if (
            inspect.isfunction(value)
            and value.__module__ == module.__name__
            and name != "make_args"
        ):
            names[name] = importlib.import_module("numba").njit(value)


def with_pythran(module: ModuleType) -> None:
    """The module is compiled for the types of its own arguments."""
    tree = ast.parse(inspect.getsource(module))
    tree.body = [node for node in tree.body if getattr(node, "name", "") != "make_args"]
    types = ", ".join(map(_pythran_type, module.make_args("large")))
    source = f"# pythran export kernel({types})\n{ast.unparse(tree)}"
    pythran = importlib.import_module("pythran")
    digest = hashlib.sha256((source + pythran.__version__).encode()).hexdigest()
    library = PYTHRAN_BUILDS / f"{digest}.so"
    if not library.exists():
        PYTHRAN_BUILDS.mkdir(parents=True, exist_ok=True)
        flags = ["-O2", "-march=native", "-DUSE_XSIMD", "-w"]
        pythran.compile_pythrancode(
            "compiled", source, output_file=str(library), extra_compile_args=flags
        )
    spec = importlib.util.spec_from_file_location("compiled", library)
    assert spec is not None
    vars(module)["kernel"] = importlib.util.module_from_spec(spec).kernel


def with_jax(module: ModuleType) -> None:
    """`np` becomes jax.numpy inside the kernel, and whatever is no array is a static argument."""
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    traced = {**vars(module), "np": jax.numpy}
    for name, value in vars(module).items():
        if inspect.isfunction(value) and value.__module__ == module.__name__:
            traced[name] = type(value)(value.__code__, traced, name, value.__defaults__)
    arguments = module.make_args("small")
    static = [i for i, value in enumerate(arguments) if not isinstance(value, np.ndarray)]
    kernel = jax.jit(traced["kernel"], static_argnums=static)
    vars(module)["kernel"] = lambda *args: jax.tree.map(np.asarray, kernel(*args))


def _pythran_type(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_pythran_type, value))})"
    if not isinstance(value, np.ndarray):
        return type(value).__name__
    if value.flags.c_contiguous or value.flags.f_contiguous:
        order = "" if value.flags.c_contiguous else " order(F)"
        return f"{value.dtype}[{','.join(':' * value.ndim)}]{order}"
    return f"{value.dtype}[{','.join(['::'] * value.ndim)}]"


PEERS: dict[str, Callable[[ModuleType], None]] = {
    "numba": with_numba,
    "pythran": with_pythran,
    "jax": with_jax,
}
