"""Puts the facts of src/exec/report/facts.cc into words, line by line."""

import linecache
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any

import numpy as np

from seamjit import _advice
from seamjit._excerpts import split_at
from seamjit._report.report import Advice, Block, Finding, Function, Line, Report

Facts = dict[str, Any]

_NATIVE, _PYTHON = 1, 2
_COUNT, _TIME, _THREADED = range(3)
_EIGEN_KERNELS = {"product", "product_pair", "solve", "inv", "cholesky", "det"}
_NARROW = re.compile(r"\b(float32|complex64|u?int(8|16|32))\b(?!\[)")
_LIBRARY = "it belongs to a library"
_RANKS = ["", "native", "Eigen", "Python"]
# Fewer exits than this are the compiler learning, and a recompile has cured them.
_EXITS_TO_ADVISE = 5
_SHARE_TO_ADVISE = 0.1


def describe_call(function: object, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> str:
    shown = [*map(_describe, args), *(f"{k}={_describe(v)}" for k, v in kwargs.items())]
    return f"{_name_of(function)}({', '.join(shown)})"


def _name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _describe(value: Any) -> str:
    """Runs none of the user's code, as an arbitrary repr would."""
    kind = type(value)
    if kind is np.ndarray:
        return f"{value.dtype}[{', '.join(map(str, value.shape))}]"
    if kind is str:
        return repr(value[:40]) + "…" * (len(value) > 40)
    if value is None or kind in (bool, float, complex) or (kind is int and abs(value) < 10**20):
        return repr(value)
    return kind.__name__


def analyse(programs: list[Facts], title: str, note: str) -> Report:
    units = [unit for program in programs for unit in program["units"]]
    total = sum(sum(_times(unit).values()) for unit in units) or 1
    report = Report(title, note, [], [], {})
    spent: Counter[str] = Counter()
    for program in programs:
        if program["why_not"]:
            _add_refusal(report, program["original"], program["why_not"])
        for unit in program["units"]:
            function = _Annotator(unit, program, total).function
            report.functions.append(function)
            report.advice += _advice_of(function)
            spent.update(_times(unit))
        root = getattr(program["original"], "__code__", None)
        for code, why_not in program["refusals"]:
            if code is not root and why_not != _LIBRARY:
                _add_refusal(report, code, why_not)
        if program["fault"]:
            text = f"compiling failed, so CPython did the work: {program['fault']}"
            finding = Finding("fault", text, advice=_advice.for_refusal(program["fault"]))
            report.advice.append(Advice(_name_of(program["original"]), finding))
    report.advice.sort(key=lambda item: (-item.finding.share, -item.finding.count))
    report.shares = {where: spent[where] / total for where in ("native", "Python", "exits")}
    return report


def _ops(unit: Facts) -> Iterator[Facts]:
    return (op for block in unit["blocks"] for op in block["ops"])


def _python_time(op: Facts) -> int:
    """What a hot run would spend too: a native op only visits the executor while warming up."""
    warming_up = op["verdict"] == _NATIVE
    return int(op["as_fallback"][_TIME] + (0 if warming_up else op["in_executor"][_TIME]))


def _times(unit: Facts) -> dict[str, int]:
    return {
        "native": unit["own"][_TIME] + sum(op["as_kernel"][_TIME] for op in _ops(unit)),
        "Python": sum(map(_python_time, _ops(unit))),
        "exits": sum(account[_TIME] for op in _ops(unit) for account in op["exits"].values()),
    }


def _lines_of(code: CodeType) -> list[Line]:
    ends = (end for _, end, _, _ in code.co_positions() if end)
    numbers = range(code.co_firstlineno, max(ends, default=0) + 1)
    texts = [linecache.getline(code.co_filename, number).rstrip() for number in numbers]
    margin = re.match(r"\s*", texts[0] if texts else "")
    indent = margin[0] if margin else ""
    return [
        Line(number, text.removeprefix(indent).expandtabs(4))
        for number, text in zip(numbers, texts, strict=True)
    ]


def _add_refusal(report: Report, original: object, why_not: str) -> None:
    code = getattr(original, "__code__", original)
    function = Function(_name_of(original), "", 0, f"runs as the original, because {why_not}")
    if isinstance(code, CodeType):
        function.name, function.file = code.co_name, code.co_filename
        function.line = code.co_firstlineno
        if "source" not in why_not:
            function.lines = _lines_of(code)
    for line in function.lines:
        line.where = "Python" if line.source else ""
    report.functions.append(function)
    advice = _advice.for_refusal(why_not)
    finding = Finding("refusal", f"{function.name} {function.status}", advice=advice)
    report.advice.append(Advice(function.place, finding))


def _advice_of(function: Function) -> Iterator[Advice]:
    """The costliest finding of each kind on a line speaks for the others."""
    for line in function.lines:
        advised = sorted((f for f in line.findings if f.advice), key=lambda f: (f.share, f.count))
        for finding in {finding.kind: finding for finding in advised}.values():
            yield Advice(f"{os.path.basename(function.file)}:{line.number}", finding)


def _effects(op: Facts) -> str:
    if not op["needed_frame"]:
        return "only reads or builds plain objects"
    verbs: dict[str, list[str]] = {}
    for verb, resource in op["effects"]:
        verbs.setdefault(verb, []).append(resource)
    return "; ".join(f"may {verb} {', '.join(what)}".strip() for verb, what in verbs.items())


class _Annotator:
    """Makes the report of one function."""

    def __init__(self, unit: Facts, program: Facts, total: int) -> None:
        self.code: CodeType = unit["code"]
        self.total = total
        self.ops = {op["id"]: op for op in _ops(unit)}
        self.refusals = {code.co_name: why_not for code, why_not in program["refusals"]}
        self.is_compiled = any(op["verdict"] for op in self.ops.values())
        self.is_helper = unit is not program["units"][0]
        self.fault = "" if self.is_helper or unit["is_compiled"] else program["fault"]
        self.lines = {line.number: line for line in _lines_of(self.code)}
        for block in unit["blocks"]:
            for op in block["ops"]:
                self.annotate(op, block["depth"] > 0)
        self.add_notes([note[1:] for note in program["notes"] if note[0] is self.code])
        self.function = Function(
            self.code.co_name,
            self.code.co_filename,
            self.code.co_firstlineno,
            self.status(unit),
            list(self.lines.values()),
            [self.block(block) for block in unit["blocks"]],
        )

    def status(self, unit: Facts) -> str:
        if self.fault:
            return f"runs as the original, because {self.fault}"
        if unit["gains_nothing"]:
            return f"goes back to the original when hot, because {_advice.GAINS_NOTHING}"
        if not self.is_compiled:
            return "not compiled: it has done too little work so far"
        return "compiled with its caller" if self.is_helper else "compiled"

    def where(self, op: Facts) -> str:
        if op["verdict"] == _NATIVE and not self.fault:
            return "native"
        return "Python" if op["runs"] or op["as_fallback"][_COUNT] else ""

    def mark(self, line: Line, where: str) -> None:
        line.where = max(line.where, where, key=_RANKS.index)

    def annotate(self, op: Facts, in_loop: bool) -> None:
        line = self.lines.get(op["span"][0])
        if line is None:
            return
        if op["name"] not in ("jump", "local.release", "unbound") and self.where(op):
            # Python is for the lines that a hot run leaves to it, or for code that never got hot.
            is_settled = op["verdict"] or not self.is_compiled or op["needed_frame"]
            self.mark(line, self.where(op) if is_settled else "")
        self.add_type(line, op, in_loop)
        self.add_fallback(line, op, in_loop)
        for reason, (count, time, _) in op["exits"].items():
            why, advice = _advice.EXITS.get(reason, (reason, ""))
            if reason == "unreached":
                continue
            advice = advice if count >= _EXITS_TO_ADVISE else ""
            text = f"machine code left ({reason}): {why}"
            line.findings.append(Finding("exit", text, "", count, time / self.total, advice))
            line.share += time / self.total
        line.share += (_python_time(op) + op["as_kernel"][_TIME]) / self.total

    def add_type(self, line: Line, op: Facts, in_loop: bool) -> None:
        name = op["text"]
        if op["name"] not in ("local.load", "local.store") or not name.isidentifier():
            return
        is_store = op["name"] == "local.store"
        value = self.ops.get(op["operands"][0]) if is_store else op
        kind = op["local_type"] or (value["result_type"] if value else "")
        if kind in ("", "object") or "unbound" in kind:
            return
        if is_store:
            line.types[name] = kind
            if in_loop and value and (narrow := _NARROW.search(kind)) and self.adds_to(value, name):
                line.findings.append(_narrow_accumulator(name, narrow[0]))
        elif name in self.code.co_varnames[: self.code.co_argcount + self.code.co_kwonlyargcount]:
            heading = (x for x in self.lines.values() if not x.source.startswith("@"))
            next(heading, line).types.setdefault(name, kind)

    def adds_to(self, op: Facts, name: str) -> bool:
        if op["name"] not in ("py.inplace", "py.binary") or op["text"] not in ("+", "-", "*"):
            return False
        return any(
            (term["name"] == "local.load" and term["text"] == name) or self.adds_to(term, name)
            for term in (self.ops[i] for i in op["operands"] if i in self.ops)
        )

    def add_fallback(self, line: Line, op: Facts, in_loop: bool) -> None:
        count = op["as_fallback"][_COUNT]
        reason = op["reason"]
        if op["verdict"] == _PYTHON:
            count += op["runs"]
        elif count:
            reason = "a case that the native form leaves to CPython"
        if not count:
            return
        is_call = op["name"].startswith("py.call")
        callee = self.ops.get(op["operands"][0], {}).get("text", "") if is_call else ""
        types = [kind for seen in op["classes"][is_call:] for kind in seen]
        text = f"`{split_at(self.code, op['span'])[1]}` is {reason}"
        if callee in self.refusals:
            text += f": {self.refusals[callee]}"
        elif types:
            text += f" ({', '.join(dict.fromkeys(kind.__name__ for kind in types))})"
        share = _python_time(op) / self.total
        advice = ""
        if count > 1 and (in_loop or self.is_helper):
            packages = {str(kind.__module__).partition(".")[0] for kind in types}
            advice = _advice.for_fallback(op["reason"], callee, packages)
        elif share >= _SHARE_TO_ADVISE and op["needed_frame"] and not in_loop:
            advice = _advice.OUTSIDE_LOOPS
        line.findings.append(Finding("fallback", text, _effects(op), count, share, advice))

    def add_notes(self, notes: list[tuple[Any, ...]]) -> None:
        for span, kind, text in dict.fromkeys(notes):
            line = self.lines.get(span[0])
            if line is None or (kind == "fused-into" and text == str(line.number)):
                continue
            ran = [op["as_kernel"] for op in self.ops.values() if op["span"] == span]
            threaded = any(account[_THREADED] for account in ran)
            finding = _note(kind, text, threaded)
            if finding.kind == "eigen":
                self.mark(line, "Eigen")
            if finding not in line.findings:
                line.findings.append(finding)

    def block(self, block: Facts) -> Block:
        ops = [
            (f"{op['name']} {' '.join(op['text'].split())}".strip(), self.where(op))
            for op in block["ops"]
            if op["name"] not in ("local.load", "local.peek", "object", "is_bound")
        ]
        targets = block["targets"] + [block["handler"]] * (block["handler"] >= 0)
        return Block(block["id"], block["depth"], ops, targets, block["ops"][0]["span"][0])


def _note(kind: str, text: str, threaded: bool) -> Finding:
    threads = ", threaded" * threaded
    if kind == "fused":
        return Finding("fused", f"one vectorised loop{threads}: {text or 'copy'}")
    if kind == "fused-into":
        return Finding("fused", f"into the loop of line {text}, with no temporary array")
    if kind == "ufunc":
        return Finding("kernel", f"NumPy's own loop{threads}: {text}")
    if kind == "kernel" and text in _EIGEN_KERNELS:
        return Finding("eigen", f"dense kernel{threads}: {text}")
    return Finding(kind, f"precompiled{threads}: {text}" if kind == "kernel" else text)


def _narrow_accumulator(name: str, dtype: str) -> Finding:
    wide = "int64" if "int" in dtype else "complex128" if "complex" in dtype else "float64"
    harm = "wrap around" if "int" in dtype else "lose digits"
    return Finding(
        "narrow",
        f"`{name}` accumulates in {dtype} by NumPy's rules, so it can {harm};"
        " Numba would have widened it",
        advice=f"Start it as np.{wide}(...) if you want a wide result",
    )
