"""Prints the shared library of the Python that runs it, or exits saying why it cannot be embedded.

Its argument is the version that seamjit was built for, such as 3.12.
"""

import importlib.util
import sys
import sysconfig
from pathlib import Path


def find_libpython(version: str) -> Path:
    if (actual := sysconfig.get_python_version()) != version:
        sys.exit(f"it is Python {actual}, and this seamjit was built for Python {version}")
    for package in ("numpy", "llvmlite"):
        if importlib.util.find_spec(package) is None:
            sys.exit(f"it lacks {package}: install it with `pip install {package}`")
    # A Python that has been moved still reports the folder that it was built for.
    folders = [Path(sys.base_prefix, "lib"), Path(sysconfig.get_config_var("LIBDIR"))]
    folders.append(folders[-1] / (sysconfig.get_config_var("MULTIARCH") or ""))
    name = f"libpython{sysconfig.get_config_var('LDVERSION')}.so"
    for library in (folder / (name + suffix) for folder in folders for suffix in (".1.0", "")):
        if library.is_file():
            return library
    sys.exit(
        f"it has no shared library ({name}): install your system's libpython{version} package, "
        "or use a Python that was built with --enable-shared"
    )


if __name__ == "__main__":
    print(find_libpython(sys.argv[1]))
