"""Which of CPython's test modules run, and which of their tests may fail when jitted."""

MIN_GRAPH_SHARE = 0.85

MODULES = """
    test_augassign test_binop test_bool test_call test_class test_compare test_complex
    test_contains test_decorators test_dictcomps test_enumerate test_except_star
    test_exception_group test_exception_variations test_exceptions test_float test_fstring
    test_grammar test_index test_int test_int_literal test_isinstance test_iter
    test_keywordonlyarg test_listcomps test_long test_math test_named_expressions test_opcodes
    test_patma test_positional_only_arg test_pow test_raise test_range test_richcmp test_scope
    test_slice test_super test_unary test_unpack test_with
""".split()  # noqa: SIM905

# Each reason is one of the differences in docs/semantics.md.
ALLOWED_FAILURES = {
    "test_exceptions.ExceptionTests.test_memory_error_cleanup": (
        "a traceback's frames hold only some of the locals, so they do not keep the others alive"
    ),
    "test_exceptions.NameErrorTests.test_name_error_suggestions": (
        "'Did you mean' is drawn from the locals that the frame shows"
    ),
}
