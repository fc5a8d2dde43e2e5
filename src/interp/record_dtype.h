// Structured dtypes: which ones machine code handles, and classes whose attributes are their
// fields.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interp/python.h"

namespace seamjit::interp {

// A dtype with the fields of `plain_structured_dtype`, whose elements are of a new immutable
// subclass of np.void with an attribute for each field.
py::object NewRecordDtype(const std::string& name, py::handle plain_structured_dtype);
// Whether `record.name` means `record[name]` for the elements of this dtype.
bool IsFieldAttribute(PyObject* dtype, PyObject* name);

// The dtype that a TypeHead holds for `dtype` and for all that equal it: a copy that is never
// freed, and that Python never sees and so cannot rename. Null if such records are not native.
PyObject* InternRecordDtype(PyObject* dtype);
// Whether the two have the same class and the same fields.
bool IsSameRecordDtype(PyObject* a, PyObject* b);
// The dtype to show to Python for `interned` records in memory whose owner has `owner_dtype`.
py::object VisibleRecordDtype(PyObject* interned, PyObject* owner_dtype);

struct Field {
  PyArray_Descr* element = nullptr;
  int64_t offset = 0;
  std::vector<int64_t> shape = {};  // Of a sub-array.
};
// `name` is an exact str.
std::optional<Field> FindField(PyObject* dtype, PyObject* name);

}  // namespace seamjit::interp
