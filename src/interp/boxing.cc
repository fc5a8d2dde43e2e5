#include "interp/boxing.h"

#include <cstring>

#include "interp/layout/container_layout.h"
#include "interp/layout/long_digits.h"
#include "interp/layout/memory_header.h"
#include "interp/layout/object_layout.h"
#include "interp/layout/table_layout.h"
#include "interp/nan_identity.h"
#include "interp/record_dtype.h"
#include "interp/times.h"

namespace seamjit::interp {
namespace {

PyObject* ObjectIn(Word word) { return static_cast<PyObject*>(word.pointer); }

PyObject* BoxWideInt(int64_t low, int64_t high) {
  if (high == low >> 63) return PyLong_FromLongLong(low);
  return NewLong(static_cast<Uint128>(high) << 64U | static_cast<uint64_t>(low),
                 /*is_signed=*/true);
}

PyObject* BoxNumPyScalar(Kind kind, const void* payload) {
  PyTypeObject* type = InfoOf(kind).type;
  // Its own allocator would clear it first.
  PyObject* scalar = PyObject_New(PyObject, type);
  if (scalar != nullptr) {
    std::memcpy(reinterpret_cast<char*>(scalar) + offsets::kNumber, payload, InfoOf(kind).size);
  }
  return scalar;
}

// Moves `words` past the tag, if there is one.
Kind TakeKind(Kinds kinds, const Word*& words) {
  return IsSingle(kinds) ? FirstOf(kinds) : static_cast<Kind>((words++)->integer);
}

const Word* RealPart(Kinds kinds, const Word* after_tag) {
  return after_tag + ((kinds & kIntegers) != 0 ? 1 : 0) + (In(kWideInt, kinds) ? 1 : 0);
}

PyObject* BoxScalar(Kinds kinds, const Word* words) {
  const Kind kind = TakeKind(kinds, words);
  if (In(kind, kNamedNans)) return Py_NewRef(NanNamed(kind));
  const Word* integer = words;
  const Word* real = RealPart(kinds, words);
  switch (kind) {
    case kFloat:
      return PyFloat_FromDouble(real->real);
    case kInt:
      return PyLong_FromLongLong(integer->integer);
    case kWideInt:
      return BoxWideInt(integer[0].integer, integer[1].integer);
    case kBool:
      return PyBool_FromLong(integer->integer);
    case kComplex:
      return PyComplex_FromDoubles(real[0].real, real[1].real);
    case kNpBool:
      return Py_NewRef(PyArrayScalar_FromLong(integer->integer));
    case kNoneKind:
      return Py_NewRef(Py_None);
    case kUnboundKind:
      return Py_NewRef(Unbound());
    case kFloat32:
    case kComplex64: {
      const auto half = [&](int index) {
        return Within(kinds & kNumbers, kSingles) ? real[index].single
                                                  : static_cast<float>(real[index].real);
      };
      const float halves[] = {half(0), kind == kComplex64 ? half(1) : 0};
      return BoxNumPyScalar(kind, halves);
    }
    default:
      static_assert(std::endian::native == std::endian::little);
      return BoxNumPyScalar(kind, In(kind, kIntegers) ? integer : real);
  }
}

// `flags` says whether it is writable.
PyObject* NewRecordView(const py::object& dtype, void* data, PyObject* owner, int flags) {
  PyObject* array = PyArray_Check(owner) ? owner : MemoryHeaderOf(owner).base;
  PyObject* record = PyArray_Scalar(data, reinterpret_cast<PyArray_Descr*>(dtype.ptr()), array);
  if (record == nullptr) return nullptr;
  int& own_flags = reinterpret_cast<PyVoidScalarObject*>(record)->flags;
  own_flags = (own_flags & ~NPY_ARRAY_WRITEABLE) | flags;
  return record;
}

PyObject* BoxArray(const TypeHead& type, const Word* words, const FormerDtypes& former_dtypes) {
  PyObject* owner = ObjectIn(words[kOwner]);
  if (words[kIsOwner].integer != 0) return Py_NewRef(owner);
  MemoryHeader memory = MemoryHeaderOf(owner);
  for (const auto& [array, dtype] : former_dtypes) {
    if (array == owner) memory.dtype = dtype.ptr();
  }
  const int flags =
      !type.read_only && (type.writable || memory.writable()) ? NPY_ARRAY_WRITEABLE : 0;
  py::object dtype = IsStructured(type.form) ? VisibleRecordDtype(type.constant, memory.dtype)
                                             : Borrow(InfoOf(type.dtype()).dtype);
  if (type.form == Form::kRecord) return NewRecordView(dtype, words[kData].pointer, owner, flags);
  const auto* extents = reinterpret_cast<const npy_intp*>(words + kFirstExtent);
  py::object view = Steal(PyArray_NewFromDescr(
      &PyArray_Type, reinterpret_cast<PyArray_Descr*>(dtype.release().ptr()), type.rank(), extents,
      extents + type.rank(), words[kData].pointer, flags, nullptr));
  if (!view ||
      PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(view.ptr()), Py_NewRef(owner)) < 0) {
    return nullptr;
  }
  return view.release().ptr();
}

PyObject* WithItems(PyObject* tuple_or_list, std::span<PyObject* const> items) {
  for (size_t i = 0; tuple_or_list != nullptr && i < items.size(); ++i) {
    PySequence_Fast_ITEMS(tuple_or_list)[i] = Py_NewRef(items[i]);
  }
  return tuple_or_list;
}

py::handle Class(PyTypeObject& type) { return reinterpret_cast<PyObject*>(&type); }

py::object BoxIterator(const TypeHead& type, const Word* words, std::span<PyObject* const> items) {
  const Form form = type.form;
  if (form == Form::kZip) {
    return Steal(PyObject_Vectorcall(Class(PyZip_Type).ptr(), items.data(), items.size(), nullptr));
  }
  const int64_t index = words[kIndex].integer;
  if (form == Form::kEnumerate) return Class(PyEnum_Type)(py::handle(items[0]), index);
  if (form == Form::kRangeIterator) {
    const int64_t first = words[kFirst].integer;
    const int64_t step = words[kStep].integer;
    return py::iter(
        Class(PyRange_Type)(first + (index * step), first + (words[kCount].integer * step), step));
  }
  py::object iterator = type.constant != nullptr ? py::handle(type.constant)(py::handle(items[0]))
                                                 : py::object(py::iter(items[0]));
  if (form == Form::kDequeIterator) {
    auto& cursor = LaidOutAs<DequeIteratorObject>(iterator.ptr());
    cursor.block = static_cast<DequeBlock*>(words[kDequeBlock].pointer);
    cursor.index = index;
    cursor.state = words[kDequeState].integer;
    cursor.left = words[kCount].integer;
  } else if (IsSequenceType(Py_TYPE(items[0]))) {
    // __setstate__ would pull it back inside a sequence that has shrunk, and may grow again.
    LaidOutAs<IndexIteratorObject>(iterator.ptr()).index = index;
  } else {
    iterator.attr("__setstate__")(index);
  }
  return iterator;
}

}  // namespace

PyObject* Box(const TypeHead& type, const Word* words, std::span<PyObject* const> items,
              const FormerDtypes& former_dtypes) try {
  if (type.has_origin) {
    if (words->pointer != nullptr) return Py_NewRef(ObjectIn(*words));
    ++words;
  }
  switch (type.form) {
    case Form::kScalar:
      return BoxScalar(type.kinds, words);
    case Form::kTime:
      return NewTimeScalar(type.constant, words->integer);
    case Form::kObject:
      return Py_XNewRef(ObjectIn(*words));
    case Form::kConstant:
      return Py_NewRef(type.constant);
    case Form::kArray:
    case Form::kRecords:
    case Form::kRecord:
      return BoxArray(type, words, former_dtypes);
    case Form::kTuple:
      return WithItems(PyTuple_New(std::ssize(items)), items);
    case Form::kList:
      return WithItems(PyList_New(std::ssize(items)), items);
    case Form::kSlice:
      return PySlice_New(items[0], items[1], items[2]);
    case Form::kRange:
      return Class(PyRange_Type)(words[0].integer, words[1].integer, words[2].integer)
          .release()
          .ptr();
    case Form::kMethod:
      if (PyUnicode_CheckExact(type.constant)) return PyObject_GetAttr(items[0], type.constant);
      return Py_TYPE(type.constant)
          ->tp_descr_get(type.constant, items[0], reinterpret_cast<PyObject*>(Py_TYPE(items[0])));
    case Form::kCharacter:
      return PyUnicode_FromOrdinal(static_cast<int>(words->integer));
    case Form::kTableIterator:
      return NewTableIterator(type.constant, {items[0], words[kIndex].integer,
                                              words[kRemaining].integer, words[kTableSize].integer})
          .release()
          .ptr();
    case Form::kInstance:
      return NewInstance(reinterpret_cast<PyTypeObject*>(type.constant), type.fields, items);
    case Form::kBoundMethod:
      return Py_TYPE(items[0])->tp_descr_get(items[0], items[1],
                                             reinterpret_cast<PyObject*>(Py_TYPE(items[1])));
    case Form::kSuper:
      return PyObject_Vectorcall(Class(PySuper_Type).ptr(), items.data(), items.size(), nullptr);
    case Form::kDead:
      return Py_NewRef(Unbound());
    default:
      return BoxIterator(type, words, items).release().ptr();
  }
} catch (py::error_already_set& error) {
  error.restore();
  return nullptr;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

}  // namespace seamjit::interp
