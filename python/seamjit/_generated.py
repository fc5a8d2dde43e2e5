"""Writes out again the source of the methods that dataclasses and named tuples generate."""

import dis
from collections.abc import Iterator
from itertools import groupby
from types import CodeType

_COMPARISONS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}
_BEHAVIOUR = (
    "co_code",
    "co_names",
    "co_consts",
    "co_varnames",
    "co_freevars",
    "co_cellvars",
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
    "co_flags",
    "co_firstlineno",
    "co_exceptiontable",
)


def source_lines(code: CodeType) -> list[str]:
    """The lines of a module that compiles to `code`, or none."""
    for text in _candidates(code):
        try:
            rebuilt = compile(text, code.co_filename, "exec", dont_inherit=True)
        except SyntaxError:
            continue
        while nested := [each for each in rebuilt.co_consts if isinstance(each, CodeType)]:
            rebuilt = nested[0]
        if _behaviour(rebuilt) == _behaviour(code):
            return text.splitlines(keepends=True)
    return []


def _behaviour(code: CodeType) -> str:
    # As text, since 1 == 1.0.
    return repr([[getattr(code, field) for field in _BEHAVIOUR], list(code.co_lines())])


def _candidates(code: CodeType) -> Iterator[str]:
    if code.co_name == "<lambda>" and code.co_names == ("_tuple_new",):
        fields = ", ".join(code.co_varnames[1:]) + ("," if code.co_argcount == 2 else "")
        yield f"lambda _cls, {fields}: _tuple_new(_cls, ({fields}))\n"
        return
    parameters = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    if code.co_kwonlyargcount:
        parameters.insert(code.co_argcount, "*")
    for body in _bodies(code):
        yield (
            f"def __create_fn__({','.join(code.co_freevars)}):"
            + "\n" * (code.co_firstlineno - 1)
            + f" def {code.co_name}({','.join(parameters)}):\n"
            + "".join(f"  {line}\n" for line in body)
        )


def _bodies(code: CodeType) -> Iterator[list[str]]:
    fields = [name for name in code.co_names if name not in ("__class__", "NotImplemented")]

    def as_tuple(owner: str, names: list[str]) -> str:
        return "(" + "".join(f"{owner}.{name}," for name in names) + ")"

    def if_same_class(result: str) -> list[str]:
        test = "if other.__class__ is self.__class__:"
        return [test, f" return {result}", "return NotImplemented"]

    if code.co_name == "__init__" and code.co_argcount:
        yield list(_initialiser(code))
    elif code.co_name == "__hash__":
        yield [f"return hash({as_tuple('self', fields[1:])})"]
    elif operator := _COMPARISONS.get(code.co_name):
        by_tuple = as_tuple("self", fields) + operator + as_tuple("other", fields)
        by_field = " and ".join(f"self.{name}==other.{name}" for name in fields) or "True"
        yield if_same_class(by_tuple)
        yield ["if self is other:", " return True", *if_same_class(by_field)]


def _initialiser(code: CodeType) -> Iterator[str]:
    def line_of(step: dis.Instruction) -> int:
        return (step.positions and step.positions.lineno) or 0

    steps = [step for step in dis.get_instructions(code) if line_of(step) > code.co_firstlineno]
    for _, line in groupby(sorted(steps, key=line_of), key=line_of):
        yield _statement(code.co_varnames[0], list(line))


def _statement(self: str, steps: list[dis.Instruction]) -> str:
    def operands(prefix: str) -> list[str]:
        values = [step.argval for step in steps if step.opname.startswith(prefix)]
        # One instruction may load two variables.
        groups = [value if isinstance(value, tuple) else (value,) for value in values]
        return [name for group in groups for name in group if isinstance(name, str)]

    def captured(part: str) -> str:
        return next((name for name in operands("LOAD_DEREF") if part in name), "")

    fields = operands("STORE_ATTR") or operands("LOAD_CONST")
    if not fields:
        loaded = operands("LOAD_FAST")
        return f"{self}.__post_init__({','.join(loaded[1:])})" if loaded else "pass"
    value = field = fields[0]
    builtins = captured("__dataclass_builtins_object__")
    if default := captured("_dflt_"):
        calls = sum(step.opname == "CALL" for step in steps)
        value = f"{default}()" if calls > bool(builtins) else default
    if sentinel := captured("_HAS_DEFAULT_FACTORY"):
        value = f"{value} if {field} is {sentinel} else {field}"
    if builtins:
        return f"{builtins}.__setattr__({self},{field!r},{value})"
    return f"{self}.{field}={value}"
