// Dicts, sets, strings and functions that the source spells out.
#include <algorithm>

#include "interp/direct_ops.h"
#include "interp/harmless/exact_types.h"
#include "interp/harmless/harmless.h"

namespace seamjit::interp::harmless {
namespace {

bool HashesQuietly(PyObject* key) { return IsPlain(key) || IsNumPyInteger(key); }

PyObject* TupleOf(std::span<PyObject* const> items) {
  return Filled(PyTuple_New(std::ssize(items)), items);
}

}  // namespace

PyObject* Filled(PyObject* list_or_tuple, std::span<PyObject* const> items) {
  if (list_or_tuple == nullptr) return nullptr;
  std::ranges::transform(items, PySequence_Fast_ITEMS(list_or_tuple),
                         [](PyObject* item) { return Py_NewRef(item); });
  return list_or_tuple;
}

PyObject* DictDisplay(std::span<PyObject* const> keys_and_values) {
  py::object dict = Steal(PyDict_New());
  for (size_t i = 0; dict && i < keys_and_values.size(); i += 2) {
    PyObject* key = keys_and_values[i];
    if (!HashesQuietly(key) || PyDict_SetItem(dict.ptr(), key, keys_and_values[i + 1]) < 0) {
      return nullptr;
    }
  }
  return dict.release().ptr();
}

PyObject* SetDisplay(std::span<PyObject* const> items) {
  py::object set = Steal(PySet_New(nullptr));
  const auto add = [&](PyObject* item) {
    return HashesQuietly(item) && PySet_Add(set.ptr(), item) == 0;
  };
  return set && std::ranges::all_of(items, add) ? set.release().ptr() : nullptr;
}

PyObject* Format(std::span<PyObject* const> operands, int64_t conversion) {
  PyObject* spec = operands.size() > 1 ? operands[1] : nullptr;
  const bool is_safe = (IsPlain(operands[0]) || IsNumPyReal(operands[0])) &&
                       (spec == nullptr || PyUnicode_CheckExact(spec));
  return is_safe ? FormatField(operands[0], conversion, spec) : nullptr;
}

PyObject* JoinStrings(std::span<PyObject* const> parts) {
  const py::object nothing = Steal(PyUnicode_New(0, 0));
  const py::object tuple = Steal(TupleOf(parts));
  return nothing && tuple ? PyUnicode_Join(nothing.ptr(), tuple.ptr()) : nullptr;
}

PyObject* Spread(PyObject* iterable, bool is_sole) {
  if (IsListOrTuple(iterable) || IsNumericArray(iterable)) return PySequence_Tuple(iterable);
  const bool is_iterable = Py_TYPE(iterable)->tp_iter != nullptr || PySequence_Check(iterable) != 0;
  return is_sole && !is_iterable ? Py_NewRef(iterable) : nullptr;
}

PyObject* MakeFunction(PyObject* code, PyObject* globals, std::span<PyObject* const> operands) {
  const size_t cells = reinterpret_cast<PyCodeObject*>(code)->co_nfreevars;
  py::object function = Steal(PyFunction_New(code, globals));
  if (!function) return nullptr;
  auto& fields = *reinterpret_cast<PyFunctionObject*>(function.ptr());
  const auto fill = [](PyObject*& field, std::span<PyObject* const> items) {
    if (!items.empty()) field = TupleOf(items);
    return items.empty() || field != nullptr;
  };
  const bool is_filled = fill(fields.func_closure, operands.first(cells)) &&
                         fill(fields.func_defaults, operands.subspan(cells));
  return is_filled ? function.release().ptr() : nullptr;
}

}  // namespace seamjit::interp::harmless
