"""Loads the scripts of a C++ host."""

import atexit
import functools
import importlib
import inspect
import itertools
import linecache
import os
import sys
import traceback
import weakref
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from seamjit import JitFunction, jit
from seamjit._sources import lines_of

# The frontend reads a script's source from this global, so no edit or reload can take it away.
_LINES = "__seamjit_lines__"
_numbers = itertools.count(1)


def _show_in_tracebacks(namespace: dict[str, Any]) -> None:
    if _LINES in namespace:
        filename = namespace["__file__"]
        # With no time stamp, linecache never looks at the file.
        linecache.cache[filename] = (0, None, namespace[_LINES], filename)


def _forget(module_name: str, filename: str) -> None:
    sys.modules.pop(module_name, None)
    linecache.cache.pop(filename, None)


class Loader:
    """Runs each version of one script as a module of its own."""

    def __init__(self, name: str, is_file: bool) -> None:
        self._is_file = is_file
        self._filename = os.path.abspath(name) if is_file else f"<{name}>"
        self._source = b""
        # dataclasses and pickle look in sys.modules, where the script must hide no other module.
        self._module_name = f"{Path(name).stem.replace('.', '_')}@{next(_numbers)}"
        weakref.finalize(self, _forget, self._module_name, self._filename).atexit = False

    def run(self, source: bytes | None, provided: dict[str, Any]) -> dict[str, Any]:
        """Run `source`, or else the file or the last good source, and return the new globals."""
        if source is None:
            source = Path(self._filename).read_bytes() if self._is_file else self._source
        code = compile(source, self._filename, "exec", dont_inherit=True)
        if self._is_file and (folder := os.path.dirname(self._filename)) not in sys.path:
            sys.path.append(folder)
        module = ModuleType(self._module_name)
        namespace = vars(module)
        namespace.update(provided, __file__=self._filename)
        namespace[_LINES] = lines_of(source)
        previous = sys.modules.get(self._module_name, module)
        self._publish(module)
        try:
            exec(code, namespace)
        except BaseException:
            self._publish(previous)
            raise
        self._source = source
        return namespace

    def _publish(self, module: ModuleType) -> None:
        sys.modules[self._module_name] = module
        _show_in_tracebacks(vars(module))


def jit_for_handle(function: Callable[..., Any], arity: int, name: str) -> JitFunction[..., Any]:
    """Return a jitted function of the handle's own, which takes `arity` arguments."""
    if inspect.isfunction(function):
        try:
            inspect.signature(function, follow_wrapped=False).bind(*range(arity))
        except TypeError as error:
            message = f"{name}() cannot take the handle's {arity} arguments: {error}"
            raise TypeError(message) from None
    elif not isinstance(function, JitFunction):
        function = functools.partial(function)
    return jit(function)


def prepare_traceback(error: BaseException) -> None:
    """Drop the loader's frame, and have each script's lines read from the version that ran."""
    if error.__traceback__ and error.__traceback__.tb_frame.f_globals is globals():
        error.__traceback__ = error.__traceback__.tb_next
    for frame, _ in traceback.walk_tb(error.__traceback__):
        _show_in_tracebacks(frame.f_globals)


def host_module() -> ModuleType:
    """Return the module for registered names: the application's own `host`, if it embeds one."""
    if "host" in sys.builtin_module_names:
        return importlib.import_module("host")
    return sys.modules.setdefault("host", ModuleType("host", "What the application registers."))


def finish() -> None:
    """Run the exit handlers and flush the standard streams, as finalising Python would."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        if stream is not None and not stream.closed:
            stream.flush()
