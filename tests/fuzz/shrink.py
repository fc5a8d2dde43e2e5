"""Makes a failing program smaller, one statement at a time."""

import ast
import dataclasses

from tests.fuzz.objects import LONGEST


def shrink(program, fails):
    """Return a program from which no statement can go without `fails(program)` turning false."""
    while True:
        smaller = (
            dataclasses.replace(program, functions=text) for text in _cuts(program.functions)
        )
        found = next((p for p in smaller if _compiles(p) and fails(p)), None)
        if found is None:
            return program
        program = found


def _cuts(source):
    """Yield `source` with one statement deleted, or replaced by its own body."""
    tree = ast.parse(source)
    tested = [each for each in tree.body if getattr(each, "name", "") != "arguments"]
    for node in [tree, *(inner for each in tested for inner in ast.walk(each))]:
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if not isinstance(block, list):
                continue
            for i, statement in enumerate(block):
                if _must_stay(statement):
                    continue
                inner = None if _limits_growth(statement) else getattr(statement, "body", None)
                for replacement in [[], inner] if inner else [[]]:
                    setattr(node, field, block[:i] + replacement + block[i + 1 :])
                    yield ast.unparse(tree)
                setattr(node, field, block)


def _must_stay(statement):
    """The function under test, and the step that ends a while loop."""
    match statement:
        case ast.FunctionDef(name="f" | "arguments"):
            return True
        case ast.AugAssign(target=ast.Name(id=name)):
            return name.startswith("w") and name[1:].isdigit()
    return False


def _limits_growth(statement):
    return isinstance(statement, ast.If) and ast.unparse(statement.test).endswith(f"< {LONGEST}")


def _compiles(program):
    try:
        compile(program.source(), "<candidate>", "exec")
    except SyntaxError:
        return False
    return True
