// Matches a call's arguments to a function's parameters.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "interp/python.h"

namespace seamjit::interp {

constexpr int kFromDefault = -1;

struct Binding {
  // For each named parameter, the index of its argument or kFromDefault.
  std::vector<int> sources;
  // The arguments that go to *args, and those that go to **kwargs.
  std::vector<int> extra_positional;
  std::vector<int> extra_keywords;
};

class Signature {
 public:
  explicit Signature(py::handle code);

  // Nothing if the call is a TypeError, which the original function is left to raise.
  [[nodiscard]] std::optional<Binding> Bind(size_t positional,
                                            std::span<const std::string_view> keywords) const;
  // The current default of a parameter, borrowed, or null.
  PyObject* DefaultOf(PyObject* function, size_t parameter) const;
  // Writes a new reference for each parameter. On failure sets no exception, and leaves the caller
  // to release what was written.
  bool Fill(PyObject* function, PyObject* const* arguments, size_t positional, PyObject* keywords,
            PyObject** locals) const;

  // Writes borrowed references. False too where Fill would do more: for *args, **kwargs or a
  // keyword that is not interned.
  bool Arrange(PyObject* function, PyObject* const* arguments, size_t positional,
               PyObject* keywords, PyObject** locals) const;
  // Whether that many positional arguments are the parameters as they stand.
  [[nodiscard]] bool TakesExactly(size_t positional) const { return positional == exact_count_; }

  [[nodiscard]] bool has_varargs() const { return (code_->co_flags & CO_VARARGS) != 0; }
  [[nodiscard]] bool has_kwargs() const { return (code_->co_flags & CO_VARKEYWORDS) != 0; }

 private:
  PyCodeObject* code_;
  std::vector<std::string> names_;
  std::vector<PyObject*> interned_names_;  // The code holds them.
  size_t exact_count_ = SIZE_MAX;
};

}  // namespace seamjit::interp
