// A C++ function that scripts call. Python sees a builtin function whose self is a capsule.
#pragma once

#include "interp/python.h"

#include <memory>
#include <string>

#include "exec/codegen/abi.h"
#include "interp/kinds.h"
#include "interp/word.h"
#include "seamjit/detail/type.h"

namespace seamjit::exec {

using ForeignType = detail::Type;
using detail::Shape;

constexpr interp::Kind DtypeKindOf(detail::Number number) {
  return static_cast<interp::Kind>(interp::kNpBool + static_cast<int>(number));
}
static_assert(DtypeKindOf(detail::Number::kComplex128) == interp::kComplex128);

// The kind that Python sees a C++ number as.
constexpr interp::Kind PythonKindOf(detail::Number number) {
  if (number == detail::Number::kBool) return interp::kBool;
  if (interp::In(DtypeKindOf(number), interp::kIntegers)) return interp::kInt;
  return interp::In(DtypeKindOf(number), interp::kFloats) ? interp::kFloat : interp::kComplex;
}

// Calls `visit(type, words)` on each value inside tuples, until it gives false.
template <typename Words, typename Visit>
bool ForEachLeaf(const ForeignType& type, Words words, const Visit& visit) {
  if (type.shape != Shape::kTuple) return visit(type, words);
  for (const ForeignType& item : type.items) {
    if (!ForEachLeaf(item, words, visit)) return false;
    words += item.words;
  }
  return true;
}

struct ForeignFunction {
  static constexpr const char* kCapsuleName = "seamjit.foreign_function";

  // Null unless the callable is one.
  static const ForeignFunction* Of(PyObject* callable);

  // What a thread calls, with no GIL, according to whether its script is working on copies.
  [[nodiscard]] ForeignTarget Target(bool has_copies) const;
  // Takes the exception that a failed call left in the words.
  static std::exception_ptr TakeThrown(const interp::Word* words);

  std::string name;
  detail::Signature signature;
  Effects effects;
  detail::Thunk thunk;
  std::shared_ptr<void> function;
  void (*set_python_error)(const std::exception_ptr&);
  PyMethodDef definition;
};

}  // namespace seamjit::exec
