"""Checks the SEAMJIT_ environment variables. It loads neither NumPy nor the compiler."""

import os

MAX_THREADS = 1024

_RANGES = {
    "SEAMJIT_DISABLE": (0, 1),
    "SEAMJIT_NUM_THREADS": (1, MAX_THREADS),
    "SEAMJIT_PERF_MAP": (0, 1),
    "SEAMJIT_TESTING": (0, 1),
    "SEAMJIT_WARMUP": (0, 10**12),
}
NAMES = ("SEAMJIT_CACHE_DIR", "SEAMJIT_SKIP_PASSES", *_RANGES)


def whole_number(name: str) -> int | None:
    """The variable's value, or None if it is unset or empty."""
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    least, most = _RANGES[name]
    if not text.isdecimal() or len(text) > len(str(most)) or not least <= int(text) <= most:
        choices = "0 or 1" if most == 1 else f"a whole number from {least} to {most}"
        raise ValueError(f"{name} must be {choices}, not {text!r}")
    return int(text)


def check_variables() -> None:
    """Raise ValueError for a bad value, or for a name that looks like a slip for one of ours."""
    for name in _RANGES:
        whole_number(name)
    for name in os.environ:
        if name.startswith("SEAMJIT_") and name not in NAMES:
            _reject_misspelling(name)


def _reject_misspelling(name: str) -> None:
    import difflib

    # Build scripts and applications use the prefix too, as in SEAMJIT_TESTS.
    settings = [each.removeprefix("SEAMJIT_") for each in NAMES if each != "SEAMJIT_TESTING"]
    given = name.removeprefix("SEAMJIT_")
    for meant in difflib.get_close_matches(given.upper(), settings, n=1, cutoff=0.7):
        raise ValueError(
            f"unknown variable {name}: did you mean SEAMJIT_{meant}? Choose from {', '.join(NAMES)}"
        )
