#include "interp/instances.h"

#include <structmember.h>
#include "interp/layout/instance_layout.h"

namespace seamjit::interp {

bool IsPlainClass(const PyTypeObject* type) {
  if (type->tp_finalize != nullptr || type->tp_del != nullptr || !IsWrittenInPython(type))
    return false;
  while (IsWrittenInPython(type)) type = type->tp_base;
  return type == &PyBaseObject_Type || type == &PyTuple_Type;
}

bool IsWeaklyReferenced(PyObject* object) {
  const Py_ssize_t offset = Py_TYPE(object)->tp_weaklistoffset;
  return offset != 0 && FieldAt<PyObject*>(object, offset) != nullptr;
}

bool IsPlainData(PyObject* on_class) {
  if (on_class == nullptr) return true;
  PyTypeObject* type = Py_TYPE(on_class);
  return type->tp_descr_get == nullptr && type->tp_descr_set == nullptr &&
         PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE);
}

int64_t SlotOffset(PyTypeObject* type, PyObject* on_class) {
  if (on_class == nullptr || !Py_IS_TYPE(on_class, &PyMemberDescr_Type) ||
      !IsWrittenInPython(PyDescr_TYPE(on_class)) ||
      PyType_IsSubtype(type, PyDescr_TYPE(on_class)) == 0)
    return 0;
  const PyMemberDef& member = *reinterpret_cast<PyMemberDescrObject*>(on_class)->d_member;
  return member.type == T_OBJECT_EX && member.flags == 0 ? member.offset : 0;
}

bool Wraps(PyObject* on_class, const void* function) {
  return on_class != nullptr && Py_IS_TYPE(on_class, &PyWrapperDescr_Type) &&
         reinterpret_cast<PyWrapperDescrObject*>(on_class)->d_wrapped == function;
}

int64_t MemberOffset(const PyTypeObject* type, std::string_view name) {
  for (const PyMemberDef* member = type->tp_members; member != nullptr && member->name != nullptr;
       ++member) {
    if (member->name == name) return member->offset;
  }
  throw std::logic_error(std::string(type->tp_name) + " has no member " + std::string(name));
}

PyObject* LookUpAfter(PyTypeObject* type, PyObject* start, PyObject* name) {
  const std::span<PyObject* const> order(PySequence_Fast_ITEMS(type->tp_mro),
                                         PyTuple_GET_SIZE(type->tp_mro));
  auto base = std::ranges::find(order, start);
  if (base == order.end()) return nullptr;
  for (++base; base != order.end(); ++base) {
    auto* each = reinterpret_cast<PyTypeObject*>(*base);
    // A built-in type may keep its dict elsewhere.
    PyObject* found = PyType_HasFeature(each, Py_TPFLAGS_HEAPTYPE)
                          ? PyDict_GetItem(each->tp_dict, name)
                          : _PyType_Lookup(each, name);
    if (found != nullptr || !PyType_HasFeature(each, Py_TPFLAGS_HEAPTYPE))
      return each == &PyBaseObject_Type || PyType_HasFeature(each, Py_TPFLAGS_HEAPTYPE) ? found
                                                                                        : nullptr;
  }
  return nullptr;
}

PyObject* FindField(PyObject* instance, PyObject* name, int64_t index) {
  if (PyObject** values = ValuesOf(instance)) {
    if (index < 0) index = SharedKeyIndex(Py_TYPE(instance), name);
    return index >= 0 ? values[index] : nullptr;
  }
  PyObject* dict = DictOf(instance);
  return dict != nullptr ? FindInInstanceDict(dict, Py_TYPE(instance), name, index) : nullptr;
}

PyObject* NewInstance(PyTypeObject* type, std::span<const InstanceField> fields,
                      std::span<PyObject* const> items) {
  if (PyType_FastSubclass(type, Py_TPFLAGS_TUPLE_SUBCLASS)) {
    const py::object plain = Steal(PyTuple_New(std::ssize(items)));
    if (!plain) return nullptr;
    for (size_t i = 0; i < items.size(); ++i) PyTuple_SET_ITEM(plain.ptr(), i, Py_NewRef(items[i]));
    const py::object arguments = Steal(PyTuple_Pack(1, plain.ptr()));
    return arguments ? PyTuple_Type.tp_new(type, arguments.ptr(), nullptr) : nullptr;
  }
  static PyObject* const no_arguments = PyTuple_New(0);
  py::object instance = Steal(PyBaseObject_Type.tp_new(type, no_arguments, nullptr));
  if (!instance) return nullptr;
  PyObject** values = ValuesOf(instance.ptr());
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].slot_offset != 0) {
      FieldAt<PyObject*>(instance.ptr(), fields[i].slot_offset) = Py_NewRef(items[i]);
    } else if (values != nullptr) {
      values[fields[i].index] = Py_NewRef(items[i]);
      NoteInserted(values, fields[i].index);
    } else {
      const py::object dict = Steal(PyObject_GenericGetDict(instance.ptr(), nullptr));
      if (!dict || PyDict_SetItem(dict.ptr(), fields[i].name, items[i]) < 0) return nullptr;
    }
  }
  return instance.release().ptr();
}

}  // namespace seamjit::interp
