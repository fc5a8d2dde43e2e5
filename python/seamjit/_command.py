"""The command line. Each command imports what it needs, so that `run` starts quickly."""

import os
import sys

from seamjit._variables import NAMES, check_variables

_HELP = """\
usage: seamjit run [--report FILE] SCRIPT [ARGUMENT ...]
       seamjit info
       seamjit cache [--clear]
       seamjit --cmake-dir | --version | --help

run          run an unmodified script with its numeric functions jitted
  --report   write what ran natively to FILE: a page if it ends in .html, else text;
             - is standard error
info         show versions, CPU features and threads
cache        show the disk cache's folder and size
  --clear    empty it
--cmake-dir  print the folder of the CMake package, to pass as -Dseamjit_DIR"""


class UsageError(Exception):
    """Shown as one line, with exit status 2."""


def _check_flags(command: str, arguments: list[str], *flags: str) -> None:
    for argument in arguments:
        if argument not in flags:
            choices = f"choose from {', '.join(flags)}" if flags else "it takes none"
            raise UsageError(f"unknown argument {argument!r} for {command}: {choices}")


def _run(arguments: list[str]) -> None:
    report = None
    while arguments and arguments[0].startswith("-"):
        flag, has_value, value = arguments.pop(0).partition("=")
        if flag == "--":
            break
        _check_flags("run", [flag], "--report")
        report = value if has_value or not arguments else arguments.pop(0)
        if not report or report.endswith(".py"):
            raise UsageError("--report needs a file to write, such as report.html, or -")
    if not arguments:
        raise UsageError("run needs a script: seamjit run [--report FILE] SCRIPT [ARGUMENT ...]")
    try:
        with open(arguments[0], "rb") as file:
            source = file.read()
    except OSError as error:
        raise UsageError(f"cannot read the script {arguments[0]!r}: {error.strerror}") from None
    if report:
        from seamjit._script_report import report_at_exit

        try:
            report_at_exit(report)
        except OSError as error:
            raise UsageError(f"cannot write the report {report!r}: {error.strerror}") from None
    from seamjit._run import run_script

    run_script(source, arguments)


def _show(rows: dict[str, object]) -> None:
    for name, value in rows.items():
        print(f"{name:<20} {value}")


def _info(arguments: list[str]) -> None:
    _check_flags("info", arguments)
    import platform
    from importlib.metadata import version

    import llvmlite.binding as llvm  # type: ignore[import-untyped, unused-ignore]

    from seamjit import get_num_threads

    features = [name for name, is_on in llvm.get_host_cpu_features().items() if is_on]
    vectors = ("sse", "avx", "fma", "neon", "sve")
    _show(
        {
            "seamjit": _own_version(),
            "Python": f"{platform.python_version()} ({sys.executable})",
            "NumPy": version("numpy"),
            "llvmlite": version("llvmlite"),
            "LLVM": ".".join(map(str, llvm.llvm_version_info)),
            "CPU": f"{llvm.get_host_cpu_name()} ({platform.machine()})",
            "CPU features": " ".join(sorted(each for each in features if each.startswith(vectors))),
            "threads": f"{get_num_threads()} (of {os.cpu_count()} cores)",
            **{name: repr(os.environ[name]) for name in NAMES if name in os.environ},
        }
    )


def _cache(arguments: list[str]) -> None:
    _check_flags("cache", arguments, "--clear")
    from seamjit import _cache as cache

    folder = cache.folder()
    if not folder:
        print("The cache is off, since SEAMJIT_CACHE_DIR is empty.")
        return
    if arguments:
        try:
            cache.clear()
        except OSError as error:
            raise UsageError(f"cannot clear {folder}: {error.strerror}") from None
    entries, size = cache.usage()
    _show({"folder": folder, "entries": entries, "size": f"{size / 1e6:.2f} MB"})


def _cmake_dir(arguments: list[str]) -> None:
    _check_flags("--cmake-dir", arguments)
    from seamjit import _core

    print(os.path.join(os.path.dirname(os.path.abspath(_core.__file__)), "cmake"))


def _own_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("seamjit")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _version(arguments: list[str]) -> None:
    _check_flags("--version", arguments)
    print("seamjit", _own_version())


_COMMANDS = {
    "run": _run,
    "info": _info,
    "cache": _cache,
    "--cmake-dir": _cmake_dir,
    "--version": _version,
}


def _dispatch(arguments: list[str]) -> None:
    if {"-h", "--help"} & set(arguments[:2]):
        print(_HELP)
        return
    if not arguments or arguments[0] not in _COMMANDS:
        cause = f"unknown command {arguments[0]!r}" if arguments else "no command"
        raise UsageError(f"{cause}: choose from {', '.join(_COMMANDS)}, --help")
    try:
        check_variables()
    except ValueError as error:
        raise UsageError(error) from None
    _COMMANDS[arguments[0]](arguments[1:])


def main() -> None:
    try:
        _dispatch(sys.argv[1:])
    except UsageError as error:
        print(f"seamjit: {error}", file=sys.stderr)
        sys.exit(2)
