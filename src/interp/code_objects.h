// Compiles source again without repeating its warnings, and looks inside code objects.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "interp/python.h"
#include "ir/graph.h"

namespace seamjit::interp {

// The file name that Compile gives its code.
inline constexpr const char* kQuietFile = "<seamjit>";

// While it lives, warnings about kQuietFile are ignored and all others are treated as before.
// `warnings.catch_warnings` would silence other threads, and make once-only warnings show again.
class QuietWarnings {
 public:
  // With the action "error" they are raised, which shows nothing either.
  explicit QuietWarnings(const char* action = "ignore");
  ~QuietWarnings();
  QuietWarnings(const QuietWarnings&) = delete;
  QuietWarnings& operator=(const QuietWarnings&) = delete;

 private:
  py::list filters_;
  py::tuple filter_;
};

// Compiles a module, given as text or as a tree, with these compiler flags and no others.
py::object Compile(py::handle source, int flags);

inline PyCodeObject* AsCode(py::handle code) { return reinterpret_cast<PyCodeObject*>(code.ptr()); }
inline int FutureFlags(py::handle code) { return AsCode(code)->co_flags & PyCF_MASK; }

// The code objects among the constants of `code`.
std::vector<py::object> NestedCode(py::handle code);
// `field` is co_varnames, co_cellvars or co_freevars.
std::vector<std::string> VariableNames(py::handle code, const char* field);
// The positions of those instructions that stand for some stretch of source.
std::vector<ir::Span> InstructionSpans(py::handle code);

// The constants of a code object, other than code. Using these very objects keeps their identity,
// and the order of a frozenset.
class OwnConstants {
 public:
  explicit OwnConstants(py::handle code);

  // The constant with the same types and bits as `value`, or else `value`.
  [[nodiscard]] py::object Prefer(py::handle value) const;

 private:
  std::unordered_map<std::string, py::object> by_bytes_;
};

}  // namespace seamjit::interp
