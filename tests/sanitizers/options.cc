// Linked into each program, since some tests start one with an empty environment.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

// CPython frees little at exit. Tests ask for more memory than exists, and expect MemoryError.
// Locals must stay on the real stack, whose headroom we measure.
const char* __asan_default_options() {
  return "detect_leaks=0:allocator_may_return_null=1:detect_stack_use_after_return=0:"
         "malloc_context_size=6:quarantine_size_mb=64";
}

const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }

// The pool starts new threads in a forked child.
const char* __tsan_default_options() {
  return "halt_on_error=1:allocator_may_return_null=1:die_after_fork=0";
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
