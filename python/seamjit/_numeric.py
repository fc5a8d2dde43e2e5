"""Chooses, from a module's text alone, the functions that `seamjit run` jits.

A wrong choice costs only time. The others stay plain functions, and cost nothing.
"""

import ast

Definition = ast.FunctionDef | ast.AsyncFunctionDef

_LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_NUMERIC_PACKAGES = {"numpy", "math", "cmath", "scipy"}
_TEXT_CALLS = {*dir(str), "str", "repr", "print", "open", "decode", "write"} - {"count", "index"}
# Below this, a function with no loop gains less than calling it through a wrapper costs.
_LEAST_WITHOUT_LOOP = 3
# `type` treats these specially, and only if they are plain functions.
_IMPLICITLY_WRAPPED = {"__new__", "__init_subclass__", "__class_getitem__"}
_COMPILERS = {"jit", "njit", "vectorize", "guvectorize", "cfunc", "jitclass", "low_level_callable"}


def _last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _is_text(node: ast.AST) -> bool:
    is_literal = isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes))
    return is_literal or isinstance(node, ast.JoinedStr)


def _computes(operator: ast.AST, *operands: ast.AST) -> bool:
    """Whether this is arithmetic, as opposed to joining, counting or measuring."""
    if any(_is_text(each) or isinstance(each, (ast.List, ast.Tuple, ast.Set)) for each in operands):
        return False
    if not isinstance(operator, (ast.Add, ast.Sub, *_ORDERINGS)):
        return True
    return not any(
        (isinstance(each, ast.Call) and _last_name(each) == "len")
        or (isinstance(each, ast.Constant) and repr(each.value) == "1")
        for each in operands
    )


class _Work:
    """What a function or one of its loops does, not counting the functions defined in it."""

    def __init__(self) -> None:
        self.arithmetic = 0
        self.text = 0
        self.names: set[str] = set()

    def score(self, scores: dict[str, int]) -> int:
        return self.arithmetic + sum(scores.get(name, 0) for name in self.names) - 2 * self.text


class _Scope:
    def __init__(self, node: Definition | None, parent: "_Scope | None") -> None:
        self.node = node
        self.name = node.name if node else ""
        self.parent = parent
        self.whole = _Work()
        self.loops: list[_Work] = []
        self.uses_library = False
        self.can_compile = isinstance(node, ast.FunctionDef)


class _Survey:
    def __init__(self, tree: ast.Module) -> None:
        self.top = _Scope(None, None)
        self.functions: list[_Scope] = []
        self._library_names: set[str] = set()
        self._visit(tree, self.top, [self.top.whole])

    def _visit(self, node: ast.AST, scope: _Scope, works: list[_Work]) -> None:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            if any(_last_name(each) in _COMPILERS for each in node.decorator_list):
                return
            if not isinstance(node, ast.ClassDef):
                scope = _Scope(node, scope)
                self.functions.append(scope)
                works = [scope.whole]
            for statement in node.body:
                self._visit(statement, scope, works)
            return
        if isinstance(node, (ast.Raise, ast.Assert)):
            return
        if isinstance(node, ast.Expr) and _is_text(node.value):
            return
        if isinstance(node, _LOOPS):
            works = [*works, _Work()]
            scope.loops.append(works[-1])
        self._count(node, scope, works)
        if isinstance(node, ast.JoinedStr):
            return
        for child in ast.iter_child_nodes(node):
            # A field's name, or an option such as dtype="f8", is no work on text.
            if not (isinstance(node, (ast.Subscript, ast.keyword)) and _is_text(child)):
                self._visit(child, scope, works)

    def _count(self, node: ast.AST, scope: _Scope, works: list[_Work]) -> None:
        arithmetic, text, name = False, _is_text(node), ""
        match node:
            case ast.Name(name) | ast.Attribute(_, name):
                arithmetic = isinstance(node, ast.Name) and name in self._library_names
                scope.uses_library |= arithmetic
            case ast.BinOp(left, operator, right):
                arithmetic = _computes(operator, left, right)
            case ast.AugAssign(target, operator, right):
                arithmetic = _computes(operator, target, right)
            case ast.Compare(left, [comparison, *_], [right, *_]):
                arithmetic = isinstance(comparison, _ORDERINGS) and _computes(
                    comparison, left, right
                )
            case ast.Call():
                text = _last_name(node) in _TEXT_CALLS
            case ast.Yield() | ast.YieldFrom():
                scope.can_compile = False
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                for alias in aliases:
                    package = (getattr(node, "module", None) or alias.name).partition(".")[0]
                    if package in _NUMERIC_PACKAGES:
                        self._library_names.add(alias.asname or alias.name.partition(".")[0])
        for work in works:
            work.arithmetic += arithmetic
            work.text += text
            if name:
                work.names.add(name)


def numeric_functions(tree: ast.Module) -> list[Definition]:
    """The definitions to jit. Their helpers need no wrapper, since they are inlined."""
    survey = _Survey(tree)
    functions = survey.functions
    scores: dict[str, int] = {}
    for _ in range(3):  # Levels of helpers.
        scores = {each.name: score for each in functions if (score := each.whole.score(scores)) > 0}
    names = survey.top.whole.names.union(*(each.whole.names for each in functions))
    # Python recurses without the C stack, and so further than a wrapper can.
    recurses_deeply = "setrecursionlimit" in names

    def repeats(scope: _Scope) -> bool:
        recurses = scope.name in scope.whole.names and scope.whole.arithmetic > 0
        works = [*scope.loops, scope.whole] if recurses else scope.loops
        return any(work.score(scores) > 0 for work in works)

    candidates = [
        each
        for each in functions
        if each.can_compile
        and each.name not in _IMPLICITLY_WRAPPED
        and not (recurses_deeply and each.name in each.whole.names)
    ]
    chosen = {each for each in candidates if repeats(each)}
    inlined = {name for each in chosen for name in each.whole.names}
    for _ in range(3):
        inlined.update(*(each.whole.names for each in functions if each.name in inlined))
    inlined -= survey.top.whole.names
    for each in candidates:
        is_operator = each.name.startswith("__") and each.name != "__call__"
        if not is_operator and each.name not in inlined:
            least = _LEAST_WITHOUT_LOOP - each.uses_library
            if each.whole.arithmetic and each.whole.score(scores) >= least:
                chosen.add(each)

    def is_inside_chosen(scope: _Scope) -> bool:
        return scope.parent is not None and (
            scope.parent in chosen or is_inside_chosen(scope.parent)
        )

    # A decorator inside a jitted function would make its code differ from its source.
    return [
        each.node
        for each in functions
        if each in chosen and each.node and not is_inside_chosen(each)
    ]
