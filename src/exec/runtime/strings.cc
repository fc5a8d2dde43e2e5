#include "exec/runtime/strings.h"

#include <algorithm>
#include <array>

#include "exec/runtime/release.h"
#include "exec/runtime/table_keys.h"
#include "interp/harmless/exact_types.h"
#include "interp/layout/string_layout.h"

namespace seamjit::exec {
namespace {

bool IsPlainStringArgument(PyObject* argument) {
  if (PyUnicode_CheckExact(argument) || argument == Py_None) return true;
  if (!interp::harmless::IsListOrTuple(argument)) return interp::harmless::IsIndex(argument);
  PyObject** items = PySequence_Fast_ITEMS(argument);
  return std::all_of(items, items + Py_SIZE(argument),
                     [](PyObject* item) { return PyUnicode_CheckExact(item); });
}

}  // namespace

bool StringsAreEqual(PyObject* a, PyObject* b) {
  if (!interp::IsReadyString(a) || !interp::IsReadyString(b)) return OrderOfStrings(a, b) == 0;
  return a == b || AreEqualStrings(a, b);
}

int64_t OrderOfStrings(PyObject* a, PyObject* b) { return PyUnicode_Compare(a, b); }

bool StringContains(PyObject* string, PyObject* part) {
  return PyUnicode_Find(string, part, 0, PY_SSIZE_T_MAX, 1) >= 0;
}

int64_t CodePointAt(PyObject* string, int64_t index) { return PyUnicode_READ_CHAR(string, index); }

PyObject* StringOfCodePoint(int64_t code) {
  return OrNoError(PyUnicode_FromOrdinal(static_cast<int>(code)));
}

PyObject* AppendString(PyObject* a, PyObject* b) {
  PyUnicode_AppendAndDel(&a, b);
  return a;
}

PyObject* ConcatenateStrings(PyObject* a, PyObject* b) { return OrNoError(PyUnicode_Concat(a, b)); }

PyObject* RepeatString(PyObject* string, int64_t count) {
  return OrNoError(PySequence_Repeat(string, count));
}

PyObject* SliceString(PyObject* string, int64_t start, int64_t stop, int64_t step) {
  if (step == 1) {
    const Py_ssize_t count = PySlice_AdjustIndices(PyUnicode_GetLength(string), &start, &stop, 1);
    return OrNoError(PyUnicode_Substring(string, start, start + count));
  }
  const NoCollection no_collection;
  const auto bound = [](int64_t value) { return Steal(PyLong_FromLongLong(value)); };
  const std::array bounds = {bound(start), bound(stop), bound(step)};
  if (!bounds[0] || !bounds[1] || !bounds[2]) return OrNoError(nullptr);
  const auto slice = Steal(PySlice_New(bounds[0].ptr(), bounds[1].ptr(), bounds[2].ptr()));
  return OrNoError(slice ? PyObject_GetItem(string, slice.ptr()) : nullptr);
}

PyObject* StripString(PyObject* method, PyObject* string, PyObject* characters) {
  const Py_ssize_t length = PyUnicode_GetLength(string);
  const auto is_stripped = [&](Py_ssize_t index) {
    const Py_UCS4 code = PyUnicode_READ_CHAR(string, index);
    if (characters == nullptr) return Py_UNICODE_ISSPACE(code) != 0;
    if (PyUnicode_KIND(characters) != PyUnicode_1BYTE_KIND) return true;
    const std::span all(PyUnicode_1BYTE_DATA(characters), PyUnicode_GET_LENGTH(characters));
    return std::ranges::count(all, code) != 0;
  };
  // Most strings have nothing to lose.
  if (length > 0 && !is_stripped(0) && !is_stripped(length - 1)) return Py_NewRef(string);
  return CallStringMethod(method, string, characters, nullptr, nullptr);
}

PyObject* CallStringMethod(PyObject* method, PyObject* string, PyObject* first, PyObject* second,
                           PyObject* third) {
  const std::array arguments = {string, first, second, third};
  size_t count = 1;
  for (; count < arguments.size() && arguments[count] != nullptr; ++count) {
    if (!IsPlainStringArgument(arguments[count])) return nullptr;
  }
  const vectorcallfunc call = reinterpret_cast<PyMethodDescrObject*>(method)->vectorcall;
  const auto* definition = reinterpret_cast<PyMethodDescrObject*>(method)->d_method;
  if (definition->ml_flags == METH_NOARGS && count == 1)
    return OrNoError(definition->ml_meth(string, nullptr));
  const NoCollection no_collection;
  return OrNoError(call(method, arguments.data(), count, nullptr));
}

}  // namespace seamjit::exec
