"""Why Python is needed and what to do about it, for reports and for `strict=True`."""

HOIST = "Work it out before the loop, into an array if it varies"
MOVE_OUT = "Move its numeric work to a plain function"
OUTSIDE_LOOPS = (
    "It is in no loop, so only a cheaper call, or fewer calls of this function, would help"
)
GAINS_NOTHING = "machine code would save less than the crossings into Python cost"

_COLLECT = "Collect the numbers in a list or an array, and do this once after the loop"
_OUTPUT = {"print", "write", "debug", "info", "warning", "log", "warn", "format", "dumps", "dump"}
_SCRIPTS = {
    "an import": "Move the import to the top of the file",
    "an f-string": _COLLECT,
    "a call with ** arguments": "Pass the arguments by position or by name, without **",
    "a nested definition": "Define it once, outside the loop",
    "a starred assignment": "Use indices and slices in place of the star",
    "a starred item": "Use indices and slices in place of the star",
    "a structural pattern": "Test with if and elif",
    "a comprehension": "Write it as a for loop",
    "a raise statement": "Test for the case with if, where it is common",
}
_PACKAGES = {
    "pandas": "Take the columns as arrays with .to_numpy() before the loop, and index those",
    "xarray": "Take the array with .to_numpy() before the loop, and index that",
    "decimal": "Use float or int, if their precision is enough",
    "fractions": "Use float or int, if their precision is enough",
}

# By the reasons of src/ir/reasons.def: what happened, and the way out.
EXITS = {
    "unreached": ("this code had not run when it was compiled", ""),
    "pretest": ("a check that was moved ahead of the loop failed", ""),
    "raise": ("an exception is raised", _SCRIPTS["a raise statement"]),
    "exception": (
        "Python raised, or changed something that the code relies on",
        _SCRIPTS["a raise statement"],
    ),
    "callee": ("a different function was called", "Choose the function before the loop"),
    "changed": ("a global or an attribute was rebound", "Pass it as an argument"),
    "type": ("a value had a new type", "Convert it to one type, as with float(x)"),
    "unbound": ("a variable had no value", "Give it a value before the loop"),
    "bounds": ("an index or a key was out of range", "Test it first, and do not catch the error"),
    "shape": ("an array had a new shape", "Keep the shapes the same from pass to pass"),
    "divisor": ("a divisor was zero", "Test for zero first"),
    "overflow": ("an integer overflowed", "Mask it, reduce it with %, or use a wider type"),
    "domain": ("a value was outside what the native form covers", "Test for such values first"),
    "shared-nan": ("Python was given a NaN that is still in use", "Skip such values"),
    "not-finite": ("a result was infinite or NaN", "Skip such values, or use np.errstate"),
    "finaliser": ("an object with a finaliser was freed", "Make and free it outside the loop"),
    "resources": ("CPython had to make an object or a call", HOIST),
}


def for_fallback(reason: str, callee: str, packages: set[str]) -> str:
    """The way out, given the last name of any callee and the packages of the operands' types."""
    if reason in _SCRIPTS:
        return _SCRIPTS[reason]
    if callee in _OUTPUT:
        return _COLLECT
    for package, advice in _PACKAGES.items():
        if package in packages:
            return advice
    if callee:
        return (
            f"{HOIST}; or write it out with arithmetic, math or a function of your own,"
            " which is compiled too"
        )
    return HOIST


# By a part of the reason why something was not compiled.
_REFUSALS = {
    "the compiler failed": "Report this as a bug in seamjit",
    "llvmlite": "Install llvmlite again",
    "SEAMJIT_DISABLE": "Unset SEAMJIT_DISABLE",
    "does not compile on": "Use Python 3.11 to 3.15, in its usual build with a GIL",
    "source": "Define it in a file or a notebook cell, and import it again after an edit",
    "executable memory": "Allow the process to make memory executable",
    "too little memory": "Give the process more memory",
    "too little stack": "Give the thread a larger stack",
    "limit on machine code": "Drop the jitted functions that are no longer needed",
    "too often": "Convert the arguments to fewer types",
    **dict.fromkeys(
        ["too long", "too large", "too deeply"], "Split the function into smaller ones"
    ),
}


def for_refusal(why_not: str) -> str:
    return next((advice for part, advice in _REFUSALS.items() if part in why_not), MOVE_OUT)
