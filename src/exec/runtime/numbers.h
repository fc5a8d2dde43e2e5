// Boxes and frees the commonest numbers, which a loop that calls Python does on every pass.
#pragma once

#include <array>

#include "interp/kinds.h"
#include "interp/word.h"

namespace seamjit::exec {

// NumPy keeps no free list of its own.
struct SpareFloat64s {
  std::array<PyObject*, 8> objects;
  size_t count;
};
inline SpareFloat64s spare_float64s = {};

// Null, with no exception set, for other kinds or if memory has run out.
inline PyObject* BoxCommonNumber(interp::Kinds kinds, const interp::Word* word) {
  if ((kinds & (kinds - 1)) != 0) {
    // Such as a sum that starts as 0 or 0.0. The tag comes first, then any integer, then the real.
    if (In(interp::kWideInt, kinds)) return nullptr;
    const auto kind = static_cast<interp::Kind>((word++)->integer);
    if (kind != interp::kInt && (kinds & interp::kIntegers) != 0) ++word;
    kinds = interp::Only(kind);
  }
  PyObject* number = nullptr;
  if (kinds == interp::Only(interp::kFloat)) {
    number = PyFloat_FromDouble(word->real);
  } else if (kinds == interp::Only(interp::kFloat64)) {
    number = spare_float64s.count > 0 ? spare_float64s.objects[--spare_float64s.count]
                                      : PyObject_New(PyObject, &PyDoubleArrType_Type);
    if (number != nullptr) PyArrayScalar_ASSIGN(number, Double, word->real);
  } else if (kinds == interp::Only(interp::kInt)) {
    number = PyLong_FromLongLong(word->integer);
  } else {
    return nullptr;
  }
  if (number == nullptr) PyErr_Clear();
  return number;
}

// Takes over the last reference, if it is to such a number.
inline bool TryFreeCommonNumber(PyObject* object) {
  if (PyFloat_CheckExact(object) || PyLong_CheckExact(object)) {
    Py_DECREF(object);
    return true;
  }
  const bool is_spare = Py_IS_TYPE(object, &PyDoubleArrType_Type) &&
                        spare_float64s.count < spare_float64s.objects.size();
  if (is_spare) spare_float64s.objects[spare_float64s.count++] = object;
  return is_spare;
}

}  // namespace seamjit::exec
