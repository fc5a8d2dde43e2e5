#include "interp/layout/instance_layout.h"

#include "interp/layout/table_layout.h"

namespace seamjit::interp {
namespace {

DictKeys* SharedKeysOf(PyTypeObject* type) {
  if (!PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE)) return nullptr;
  return reinterpret_cast<DictKeys*>(reinterpret_cast<PyHeapTypeObject*>(type)->ht_cached_keys);
}

bool IsLaidOutAsExpected(py::handle probe) {
  auto* type = reinterpret_cast<PyTypeObject*>(probe.ptr());
  const py::object first = Steal(PyUnicode_InternFromString("first"));
  const py::object second = Steal(PyUnicode_InternFromString("second"));
  const py::object usual = probe();
  usual.attr(first) = Py_True;
  usual.attr(second) = Py_False;
  const py::object reversed = probe();
  PyObject** values = ValuesOf(reversed.ptr());
  if (SharedKeyIndex(type, second.ptr()) != 1 || values == nullptr ||
      ValuesOf(usual.ptr())[1] != Py_False) {
    return false;
  }
  for (const int index : {1, 0}) {
    values[index] = Py_NewRef(Py_None);
    NoteInserted(values, index);
  }
  const py::object dict = reversed.attr("__dict__");
  return py::tuple(dict).equal(py::make_tuple(second, first)) &&
         ValuesOf(reversed.ptr()) == nullptr && DictOf(reversed.ptr()) == dict.ptr();
}

}  // namespace

int64_t SharedKeyIndex(PyTypeObject* type, PyObject* name) {
  DictKeys* keys = SharedKeysOf(type);
  if (keys == nullptr) return -1;
  const auto* entries = keys->Entries<DictKeys::StringEntry>();
  for (int64_t index = 0; index < keys->entry_count; ++index) {
    PyObject* key = entries[index].key;
    if (key == name || (PyUnicode_CHECK_INTERNED(key) == 0 && PyUnicode_Compare(key, name) == 0)) {
      return index;
    }
  }
  return -1;
}

const void* SharedKeyCountAddress(PyTypeObject* type) {
  const DictKeys* keys = SharedKeysOf(type);
  return keys != nullptr ? &keys->entry_count : nullptr;
}

PyObject* FindInInstanceDict(PyObject* dict, PyTypeObject* type, PyObject* name, int64_t index) {
  const auto& fields = *reinterpret_cast<PyDictObject*>(dict);
  const auto* keys = &DictKeys::Of(dict);
  if (index >= 0 && keys == SharedKeysOf(type)) {
    constexpr int64_t kHeader =
        kValuesPlace == ValuesPlace::kInside ? offsets::kValuesHeaderSize : 0;
    return FieldAt<PyObject*>(fields.ma_values, kHeader + (8 * index));
  }
  return keys->HasOnlyStrings() ? PyDict_GetItemWithError(dict, name) : Unbound();
}

void LoadInstanceLayout() {
  const py::object probe =
      py::handle(reinterpret_cast<PyObject*>(&PyType_Type))("Probe", py::tuple(), py::dict());
  auto* type = reinterpret_cast<PyTypeObject*>(probe.ptr());
  python_class_deallocator = type->tp_dealloc;
  python_class_traverser = type->tp_traverse;
  if (!IsLaidOutAsExpected(probe)) {
    throw py::import_error("seamjit does not know how this Python lays out its instances");
  }
}

}  // namespace seamjit::interp
