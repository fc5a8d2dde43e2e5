#include "exec/runtime/release.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "exec/runtime/array_pool.h"
#include "exec/runtime/numbers.h"
#include "exec/spare_memory.h"
#include "exec/thread_state.h"
#include "interp/instances.h"
#include "interp/kinds.h"

namespace seamjit::exec {
namespace {

// CPython frees a deeper chain, since it can do so without recursion.
constexpr int kMaxTeardownDepth = 32;

inline bool HoldsNothing(PyObject* object) {
  const PyTypeObject* type = Py_TYPE(object);
  if ((type->tp_flags & Py_TPFLAGS_HAVE_GC) != 0) return false;
  return type == &PyFloat_Type || type == &PyLong_Type || type == &PyUnicode_Type ||
         type == &PyDoubleArrType_Type || type == &PyBytes_Type || type == &PyByteArray_Type ||
         type == &PyRange_Type || type == &PyRangeIter_Type ||
         interp::KindOf(object) != interp::kOtherKind;
}

// A tuple or list of such things.
bool IsFlatRow(PyObject* object) {
  if (!PyTuple_CheckExact(object) && !PyList_CheckExact(object)) return false;
  PyObject** items = PySequence_Fast_ITEMS(object);
  return std::all_of(items, items + Py_SIZE(object),
                     [](PyObject* item) { return item == nullptr || HoldsNothing(item); });
}

// Whether freeing it only drops references, which tp_traverse lists in the same order.
bool OnlyHoldsReferences(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  if (type == &PyTuple_Type || type == &PyList_Type || type == &PyDict_Type ||
      type == &PyCell_Type || type == &PySlice_Type || type == &PyListIter_Type ||
      type == &PyTupleIter_Type || type == &PyDictIterItem_Type || type == &PyDictIterKey_Type ||
      type == &PyDictIterValue_Type || type == &PyDictItems_Type || type == &PyDictKeys_Type ||
      type == &PyDictValues_Type || type == &PySetIter_Type || type == &PyEnum_Type ||
      type == &PyZip_Type) {
    return true;
  }
  const bool is_known = interp::IsPlainClass(type) || type == &PySet_Type ||
                        type == &PyFrozenSet_Type || type == &PyMethod_Type ||
                        type == &PyCFunction_Type || type == &PyFunction_Type;
  return is_known && !interp::IsWeaklyReferenced(object);
}

// What a dying object holds. An extra reference to each keeps it alive until its own turn.
class Survivors {
 public:
  static int Add(PyObject* object, void* survivors) try {
    auto& self = *static_cast<Survivors*>(survivors);
    if (object == nullptr || HoldsNothing(object)) return 0;
    if (self.count_ < self.few_.size()) {
      self.few_[self.count_++] = Py_NewRef(object);
    } else {
      self.more_.push_back(object);
      Py_INCREF(object);
    }
    return 0;
  } catch (const std::bad_alloc&) {
    static_cast<Survivors*>(survivors)->is_complete_ = false;
    return -1;
  }

  [[nodiscard]] bool is_complete() const { return is_complete_; }

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (size_t i = 0; i < count_; ++i) visit(few_[i]);
    for (PyObject* object : more_) visit(object);
  }

 private:
  bool is_complete_ = true;
  size_t count_ = 0;
  std::array<PyObject*, 8> few_;
  std::vector<PyObject*> more_;
};

bool FindSurvivors(PyObject* object, Survivors& survivors) {
  if (PyArray_CheckExact(object)) {
    auto* array = reinterpret_cast<PyArrayObject*>(object);
    if (interp::IsWeaklyReferenced(object) || PyDataType_REFCHK(PyArray_DESCR(array)) ||
        PyArray_CHKFLAGS(array, NPY_ARRAY_WRITEBACKIFCOPY)) {
      return false;
    }
    Survivors::Add(PyArray_BASE(array), &survivors);
  } else if (PyDict_CheckExact(object)) {
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(object, &position, &key, &value) != 0;) {
      Survivors::Add(key, &survivors);
      Survivors::Add(value, &survivors);
    }
  } else {
    if (!OnlyHoldsReferences(object) || Py_TYPE(object)->tp_traverse == nullptr) return false;
    Py_TYPE(object)->tp_traverse(object, Survivors::Add, &survivors);
  }
  if (!survivors.is_complete()) survivors.ForEach(Py_DecRef);
  return survivors.is_complete();
}

void Doom(PyObject* object) try {
  void*& doomed = ThisThread().doomed;
  if (doomed == nullptr) doomed = new std::vector<PyObject*>();
  static_cast<std::vector<PyObject*>*>(doomed)->push_back(object);
} catch (const std::bad_alloc&) {
  // Machine code could not survive a finaliser here, so with nothing to spare the object lives on.
  if (FreeSpareMemory()) Doom(object);
}

void TearDown(PyObject* object, int depth) {
  if (Py_REFCNT(object) != 1 || HoldsNothing(object) || IsFlatRow(object)) {
    Py_DECREF(object);
    return;
  }

  if (TryRecycle(object)) return;
  Survivors survivors;
  if (depth < kMaxTeardownDepth && FindSurvivors(object, survivors)) {
    Py_DECREF(object);
    survivors.ForEach([&](PyObject* survivor) { TearDown(survivor, depth + 1); });
    return;
  }
  Doom(object);
}

}  // namespace

void DropLastReference(PyObject* object) {
  if (TryFreeCommonNumber(object)) return;
  const bool is_flat =
      PyTuple_CheckExact(object) &&
      std::all_of(PySequence_Fast_ITEMS(object),
                  PySequence_Fast_ITEMS(object) + PyTuple_GET_SIZE(object), HoldsNothing);
  if (!is_flat) return TearDown(object, 0);
  Py_DECREF(object);
}

bool FinaliseDoomed() {
  if (ThisThread().doomed == nullptr) return false;
  const std::unique_ptr<std::vector<PyObject*>> doomed(
      static_cast<std::vector<PyObject*>*>(std::exchange(ThisThread().doomed, nullptr)));
  for (PyObject* object : *doomed) Py_DECREF(object);
  return true;
}

void CollectIfDue() {
  if (!Steal(PyCell_New(nullptr))) PyErr_Clear();
}

}  // namespace seamjit::exec
