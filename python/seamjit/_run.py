"""Runs a script as `python script.py` does, with its numeric functions jitted."""

import ast
import builtins
import os
import sys
from collections.abc import Callable, Sequence
from importlib import machinery
from types import CodeType, ModuleType, TracebackType

from seamjit._numeric import Definition, numeric_functions

# It needs no name in the script's globals, and loads NumPy no sooner than the first definition.
_DECORATOR = "__import__('seamjit._script_function', None, None, ['wrap']).wrap"


def compile_with_jit(
    source: bytes,
    path: str,
    choose: Callable[[ast.Module], Sequence[Definition]] = numeric_functions,
    decorator_text: str = _DECORATOR,
) -> CodeType | None:
    """None if there is nothing to jit, or if Python has an error to report."""
    try:
        tree = ast.parse(source, path)
        chosen = choose(tree)
        for definition in chosen:
            decorator = ast.parse(decorator_text, mode="eval").body
            for node in ast.walk(decorator):
                ast.copy_location(node, definition)
            definition.decorator_list.append(decorator)
        return compile(tree, path, "exec", dont_inherit=True) if chosen else None
    except (SyntaxError, ValueError, RecursionError):
        return None


class JittingLoader(machinery.SourceFileLoader):
    """Neither reads nor writes `__pycache__`, which plain Python shares."""

    code: CodeType

    def get_code(self, fullname: str) -> CodeType:
        return self.code


def _loader_for(name: str, path: str) -> machinery.SourceFileLoader:
    loader = JittingLoader(name, path)
    try:
        code = compile_with_jit(loader.get_data(path), path)
    except OSError:
        code = None
    if code is None:
        return machinery.SourceFileLoader(name, path)
    loader.code = code
    return loader


def _jit_modules_in(folder: str) -> None:
    find = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_loader_for, machinery.SOURCE_SUFFIXES),  # type: ignore[arg-type]
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )

    def find_if_own(path: str):  # type: ignore[no-untyped-def]
        # This leaves out a virtual environment in the folder: "site-packages" is no identifier.
        parts = os.path.relpath(path or ".", folder).split(os.sep)
        if parts != ["."] and (parts[0] == "seamjit" or not all(map(str.isidentifier, parts))):
            raise ImportError("not one of the script's packages")
        return find(path)

    sys.path_hooks.insert(0, find_if_own)
    sys.path_importer_cache.pop(folder, None)


def _hide_own_frames() -> None:
    """Python itself reports the error that ends the script, and so gives its exit status."""
    hook = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, tb: TracebackType | None) -> None:
        sys.excepthook = hook
        while tb and tb.tb_frame.f_code is not run_script.__code__:
            tb = tb.tb_next
        tb = sys.last_traceback = tb and tb.tb_next
        hook(kind, error.with_traceback(tb), tb)

    sys.excepthook = report


def run_script(source: bytes, arguments: list[str]) -> None:
    """`arguments` becomes `sys.argv`, so it starts with the script's path."""
    path = os.path.join(os.getcwd(), arguments[0])
    folder = os.path.dirname(os.path.realpath(path))
    sys.argv = arguments
    if not sys.flags.safe_path:
        sys.path[0] = folder
    _jit_modules_in(folder)
    module = ModuleType("__main__")
    vars(module).update(
        __loader__=machinery.SourceFileLoader("__main__", path),
        __builtins__=builtins,
        __file__=path,
    )
    if sys.version_info < (3, 15):
        vars(module)["__cached__"] = None
    if sys.version_info < (3, 14):
        module.__annotations__ = {}
    sys.modules["__main__"] = module
    try:
        code = compile_with_jit(source, path) or compile(source, path, "exec", dont_inherit=True)
        exec(code, vars(module))
    except SystemExit:
        raise
    except BaseException:
        _hide_own_frames()
        raise
