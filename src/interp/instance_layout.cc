#include "interp/instance_layout.h"

namespace seamjit::interp {
namespace {

struct SharedKeys {
  Py_ssize_t references;
  uint8_t log2_size;
  uint8_t log2_index_bytes;
  uint8_t kind;  // 0 if a key may be other than a str.
  uint32_t version;
  Py_ssize_t usable;
  Py_ssize_t count;
};

SharedKeys* SharedKeysOf(PyTypeObject* type) {
  if (!PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE)) return nullptr;
  return reinterpret_cast<SharedKeys*>(reinterpret_cast<PyHeapTypeObject*>(type)->ht_cached_keys);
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
  SharedKeys* keys = SharedKeysOf(type);
  if (keys == nullptr) return -1;
  PyObject** entries = &FieldAt<PyObject*>(keys + 1, int64_t{1} << keys->log2_index_bytes);
  for (int64_t index = 0; index < keys->count; ++index) {
    PyObject* key = entries[2 * index];
    if (key == name || (PyUnicode_CHECK_INTERNED(key) == 0 && PyUnicode_Compare(key, name) == 0)) {
      return index;
    }
  }
  return -1;
}

const void* SharedKeyCountAddress(PyTypeObject* type) {
  const SharedKeys* keys = SharedKeysOf(type);
  return keys != nullptr ? &keys->count : nullptr;
}

PyObject* FindInInstanceDict(PyObject* dict, PyTypeObject* type, PyObject* name, int64_t index) {
  const auto& fields = *reinterpret_cast<PyDictObject*>(dict);
  const auto* keys = reinterpret_cast<const SharedKeys*>(fields.ma_keys);
  if (index >= 0 && keys == SharedKeysOf(type)) {
    constexpr int64_t kHeader =
        kValuesPlace == ValuesPlace::kInside ? offsets::kValuesHeaderSize : 0;
    return FieldAt<PyObject*>(fields.ma_values, kHeader + (8 * index));
  }
  return keys->kind != 0 ? PyDict_GetItemWithError(dict, name) : Unbound();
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
