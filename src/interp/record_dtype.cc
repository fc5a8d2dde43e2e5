#include "interp/record_dtype.h"

#include "interp/times.h"

#include <pybind11/stl.h>

#include <algorithm>
#include <map>
#include <span>

namespace seamjit::interp {
namespace {

// Interned dtypes are never freed, so a program that makes ever more leaves the rest to NumPy.
constexpr size_t kMaxInternedDtypes = 1024;

PyArray_Descr* AsDescr(PyObject* dtype) { return reinterpret_cast<PyArray_Descr*>(dtype); }
_PyArray_LegacyDescr* AsStructured(PyObject* dtype) {
  return reinterpret_cast<_PyArray_LegacyDescr*>(dtype);
}
bool HasFields(PyObject* dtype) { return PyDataType_HASFIELDS(AsDescr(dtype)); }

std::span<PyObject* const> FieldNames(PyObject* dtype) {
  PyObject* names = PyDataType_NAMES(AsDescr(dtype));
  if (names == nullptr) return {};
  return {PySequence_Fast_ITEMS(names), static_cast<size_t>(PyTuple_GET_SIZE(names))};
}

// The tuple (dtype, offset), or null.
PyObject* FieldEntry(PyObject* dtype, PyObject* name) {
  return PyDict_GetItem(PyDataType_FIELDS(AsDescr(dtype)), name);
}
PyObject* FieldDtype(PyObject* dtype, PyObject* name) {
  return PyTuple_GET_ITEM(FieldEntry(dtype, name), 0);
}
int64_t FieldOffset(PyObject* dtype, PyObject* name) {
  return PyLong_AsLongLong(PyTuple_GET_ITEM(FieldEntry(dtype, name), 1));
}

// What a sub-array holds, or else the dtype itself.
PyObject* ElementDtype(PyObject* dtype) {
  const PyArray_ArrayDescr* subarray = PyDataType_SUBARRAY(AsDescr(dtype));
  return subarray != nullptr ? reinterpret_cast<PyObject*>(subarray->base) : dtype;
}

PyObject* GetFieldAttribute(PyObject* record, void* name) {
  return PyObject_GetItem(record, static_cast<PyObject*>(name));
}

int SetFieldAttribute(PyObject* record, PyObject* value, void* name) {
  if (value != nullptr) return PyObject_SetItem(record, static_cast<PyObject*>(name), value);
  PyErr_Format(PyExc_AttributeError, "cannot delete the field '%U'", name);
  return -1;
}

// Its address tells a record class from any other.
int SetRecordAttribute(PyObject* record, PyObject* name, PyObject* value) {
  return PyObject_GenericSetAttr(record, name, value);
}

// A descriptor only borrows its definition, so each name has one that lasts.
PyGetSetDef* FieldAccessors(const std::string& name) {
  static auto& accessors = *new std::map<std::string, PyGetSetDef>();
  const auto [found, added] = accessors.try_emplace(name);
  if (added) {
    found->second = {found->first.c_str(), GetFieldAttribute, SetFieldAttribute, nullptr,
                     py::str(name).release().ptr()};
  }
  return &found->second;
}

py::object Owned(void* object) {
  if (object == nullptr) throw py::error_already_set();
  return Steal(static_cast<PyObject*>(object));
}

// No objects, metadata or titles, and no class that might index in its own way.
bool IsPlainDtype(PyObject* dtype) {
  const PyArray_Descr* descr = AsDescr(dtype);
  if (!PyDataType_ISLEGACY(descr) || PyDataType_REFCHK(descr) ||
      PyDataType_METADATA(descr) != nullptr) {
    return false;
  }
  if (ElementDtype(dtype) != dtype) return IsPlainDtype(ElementDtype(dtype));
  if (!HasFields(dtype)) return true;
  const auto is_plain = [&](PyObject* name) {
    return PyUnicode_CheckExact(name) && PyTuple_GET_SIZE(FieldEntry(dtype, name)) == 2 &&
           IsPlainDtype(FieldDtype(dtype, name));
  };
  return (descr->typeobj == &PyVoidArrType_Type ||
          descr->typeobj->tp_setattro == SetRecordAttribute) &&
         descr->type_num == NPY_VOID && PyDataType_ELSIZE(descr) > 0 &&
         PyDataType_ELSIZE(descr) <= INT32_MAX && std::ranges::all_of(FieldNames(dtype), is_plain);
}

bool ContainsFields(PyObject* dtype) {
  return HasFields(dtype) || (ElementDtype(dtype) != dtype && ContainsFields(ElementDtype(dtype)));
}

// A copy that renaming the original's fields, at any depth, does not change. Renaming replaces
// the dict of fields, so a flat dtype's can be shared.
py::object DetachedDtype(PyObject* dtype) {
  if (!ContainsFields(dtype)) return Borrow(dtype);
  py::object copy = Owned(PyArray_DescrNew(AsDescr(dtype)));
  _PyArray_LegacyDescr* descr = AsStructured(copy.ptr());
  if (descr->subarray != nullptr) {
    Py_SETREF(descr->subarray->base, AsDescr(DetachedDtype(ElementDtype(dtype)).release().ptr()));
    return copy;
  }
  const auto is_nested = [&](PyObject* name) { return ContainsFields(FieldDtype(dtype, name)); };
  if (std::ranges::none_of(FieldNames(dtype), is_nested)) return copy;
  py::dict fields;
  for (PyObject* name : FieldNames(dtype)) {
    fields[name] = py::make_tuple(DetachedDtype(FieldDtype(dtype, name)), FieldOffset(dtype, name));
  }
  Py_SETREF(descr->fields, fields.release().ptr());
  return copy;
}

// `known` is plain.
bool HasSameFields(PyObject* known, PyObject* other, bool compares_names) {
  if (known == other) return true;
  PyArray_Descr* a = AsDescr(known);
  PyArray_Descr* b = AsDescr(other);
  if (a->typeobj != b->typeobj || a->type_num != b->type_num || a->byteorder != b->byteorder ||
      PyDataType_ELSIZE(a) != PyDataType_ELSIZE(b) || PyDataType_FLAGS(a) != PyDataType_FLAGS(b) ||
      PyDataType_METADATA(b) != nullptr || PyDataType_HASSUBARRAY(a) != PyDataType_HASSUBARRAY(b) ||
      HasFields(known) != HasFields(other)) {
    return false;
  }
  if (PyDataType_HASSUBARRAY(a)) {
    return py::handle(PyDataType_SUBARRAY(a)->shape)
               .equal(py::handle(PyDataType_SUBARRAY(b)->shape)) &&
           HasSameFields(ElementDtype(known), ElementDtype(other), compares_names);
  }
  if (!HasFields(known))
    return PyArray_EquivTypes(a, b) != 0 && TimeTypeOfDtype(known) == TimeTypeOfDtype(other);
  if (PyDataType_FIELDS(a) == PyDataType_FIELDS(b)) return true;
  return std::ranges::equal(FieldNames(known), FieldNames(other), [&](PyObject* x, PyObject* y) {
    return PyUnicode_CheckExact(y) && (!compares_names || PyUnicode_Compare(x, y) == 0) &&
           PyTuple_GET_SIZE(FieldEntry(other, y)) == 2 &&
           FieldOffset(known, x) == FieldOffset(other, y) &&
           HasSameFields(FieldDtype(known, x), FieldDtype(other, y), compares_names);
  });
}

// `outer` or a dtype inside it, or null.
PyObject* FindDtypeWithin(PyObject* outer, PyObject* wanted, bool compares_names) {
  outer = ElementDtype(outer);
  if (HasSameFields(wanted, outer, compares_names)) return outer;
  for (PyObject* name : FieldNames(outer)) {
    if (PyObject* found = FindDtypeWithin(FieldDtype(outer, name), wanted, compares_names))
      return found;
  }
  return nullptr;
}

}  // namespace

py::object NewRecordDtype(const std::string& name, py::handle plain_structured_dtype) {
  PyObject* plain = plain_structured_dtype.ptr();
  if (!PyArray_DescrCheck(plain) || !HasFields(plain) || !IsPlainDtype(plain)) {
    throw py::type_error(name + " needs a structured dtype without objects, titles or metadata, " +
                         "not " + std::string(py::repr(plain)));
  }
  const std::string full_name = "seamjit." + name;
  PyType_Slot slots[] = {{Py_tp_setattro, reinterpret_cast<void*>(SetRecordAttribute)}, {}};
  PyType_Spec spec = {
      full_name.c_str(), 0, 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  const py::object record_class =
      Owned(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(&PyVoidArrType_Type)));
  auto* type = reinterpret_cast<PyTypeObject*>(record_class.ptr());
  for (PyObject* field : FieldNames(plain)) {
    const auto text = py::handle(field).cast<std::string>();
    if (text.starts_with("__") && text.ends_with("__"))
      throw py::value_error("the field name '" + text + "' is reserved by Python");
    py::handle(type->tp_dict)[field] = Owned(PyDescr_NewGetSet(type, FieldAccessors(text)));
  }
  PyType_Modified(type);
  py::object dtype = DetachedDtype(plain);
  Py_SETREF(AsDescr(dtype.ptr())->typeobj, reinterpret_cast<PyTypeObject*>(Py_NewRef(type)));
  return dtype;
}

bool IsFieldAttribute(PyObject* dtype, PyObject* name) {
  PyTypeObject* type = AsDescr(dtype)->typeobj;
  if (type->tp_setattro != SetRecordAttribute) return false;
  PyObject* found = PyDict_GetItem(type->tp_dict, name);
  return found != nullptr && Py_IS_TYPE(found, &PyGetSetDescr_Type);
}

PyObject* InternRecordDtype(PyObject* dtype) {
  static auto& interned = *new std::vector<PyObject*>();
  if (const auto time = TimeTypeOfDtype(dtype)) return TimeDtype(*time);
  if (!HasFields(dtype)) return nullptr;
  const auto found = std::ranges::find_if(
      interned, [&](PyObject* known) { return IsSameRecordDtype(known, dtype); });
  if (found != interned.end()) return *found;
  if (interned.size() == kMaxInternedDtypes || !IsPlainDtype(dtype)) return nullptr;
  return interned.emplace_back(DetachedDtype(dtype).release().ptr());
}

bool IsSameRecordDtype(PyObject* a, PyObject* b) { return HasSameFields(a, b, true); }

py::object VisibleRecordDtype(PyObject* interned, PyObject* owner_dtype) {
  // A view shares its owner's dtype, whose fields may have just been renamed.
  for (const bool compares_names : {true, false}) {
    if (PyObject* own = FindDtypeWithin(owner_dtype, interned, compares_names)) return Borrow(own);
  }
  return DetachedDtype(interned);
}

std::optional<Field> FindField(PyObject* dtype, PyObject* name) {
  if (!HasFields(dtype) || FieldEntry(dtype, name) == nullptr) return std::nullopt;
  PyObject* whole = FieldDtype(dtype, name);
  Field field{AsDescr(ElementDtype(whole)), FieldOffset(dtype, name)};
  if (const PyArray_ArrayDescr* subarray = PyDataType_SUBARRAY(AsDescr(whole)))
    field.shape = py::handle(subarray->shape).cast<std::vector<int64_t>>();
  return field;
}

}  // namespace seamjit::interp
