"""Imports optional packages, with an error that names the extra to install."""

import importlib
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, which `pip install "seamjit[<extra>]"` provides."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        # A package that is there but broken has its own story to tell.
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        package = module.partition(".")[0]
        message = f'this needs {package}, which is not installed: pip install "seamjit[{extra}]"'
        raise ModuleNotFoundError(message, name=error.name) from None
