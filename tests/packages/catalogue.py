"""The packages, their tests, and which of those may give another result when jitted."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Package:
    modules: str  # The top-level modules whose functions are jitted.
    tests: str  # Arguments for `pytest --pyargs`.
    uses_numba: bool = False  # Then only what Numba would compile is jitted.


PACKAGES = {
    "statistics": Package(
        "statistics fractions",
        # The two options leave out mixins, and the one test that CPython marks as slow.
        "test.test_statistics test.test_fractions statistics fractions --doctest-modules "
        "-o python_classes= -k 'not test_float_sqrt_of_frac'",
    ),
    "networkx": Package("networkx", "networkx.algorithms --doctest-modules"),
    "mpmath": Package("mpmath", "mpmath.tests"),
    "quantecon": Package("quantecon", "quantecon", uses_numba=True),
}

# By test, as the command names it. Each reason must be a difference in docs/semantics.md.
ALLOWED_DIFFERENCES = {}
