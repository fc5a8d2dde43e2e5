"""Imports a package as if each of its functions and methods had `@seamjit.jit` just above it."""

import ast
import sys
from importlib import machinery

import seamjit
from seamjit._run import JittingLoader, compile_with_jit

jitted = []


def jit(function, **options):
    jitted.append(seamjit.jit(function, **options))
    return jitted[-1]


def _outermost_functions(node):
    """Nested ones are left as helpers: a decorator there would change the outer one's code."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return [node]
    return [found for child in ast.iter_child_nodes(node) for found in _outermost_functions(child)]


class _Finder:
    def __init__(self, packages):
        self.packages = packages

    def find_spec(self, name, path, target=None):
        parts = name.split(".")
        if parts[0] not in self.packages or {"tests", "conftest"} & set(parts):
            return None
        spec = machinery.PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, machinery.SourceFileLoader):
            decorator = f"__import__({__name__!r}, None, None, ['jit']).jit"
            source = spec.loader.get_data(spec.origin)
            if code := compile_with_jit(source, spec.origin, _outermost_functions, decorator):
                spec.loader = JittingLoader(name, spec.origin)
                spec.loader.code = code
        return spec


def jit_on_import(packages):
    assert not sys.modules.keys() & packages, "a package is already imported"
    sys.meta_path.insert(0, _Finder(packages))
