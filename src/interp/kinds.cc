#include "interp/kinds.h"

#include <algorithm>
#include <array>

#include "interp/layout/object_layout.h"
#include "interp/nan_identity.h"

namespace seamjit::interp {
namespace {

std::array<KindInfo, kOtherKind> infos = {{
    {"bool", NPY_BOOL, 1, "u8"},
    {"int", NPY_INT64, 8, "i64"},
    {"int128", NPY_INT64, 16, ""},
    {"float", NPY_FLOAT64, 8, "f64"},
    {"complex", NPY_COMPLEX128, 16, "f64"},
    {"bool_", NPY_BOOL, 1, "u8"},
    {"int8", NPY_INT8, 1, "i8"},
    {"int16", NPY_INT16, 2, "i16"},
    {"int32", NPY_INT32, 4, "i32"},
    {"int64", NPY_INT64, 8, "i64"},
    {"uint8", NPY_UINT8, 1, "u8"},
    {"uint16", NPY_UINT16, 2, "u16"},
    {"uint32", NPY_UINT32, 4, "u32"},
    {"uint64", NPY_UINT64, 8, "i64"},
    {"float32", NPY_FLOAT32, 4, "f32"},
    {"float64", NPY_FLOAT64, 8, "f64"},
    {"complex64", NPY_COMPLEX64, 8, "f32"},
    {"complex128", NPY_COMPLEX128, 16, "f64"},
    {"None", NPY_NOTYPE, 0, ""},
    {"unbound", NPY_NOTYPE, 0, ""},
}};

std::array<Kind, NPY_NTYPES_LEGACY> by_type_number;

Kind KindOfInt(PyObject* object) {
  int overflow = 0;
  PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0) return kInt;
  return BitLength(object) < 128 ? kWideInt : kOtherKind;
}

int Rank(Kind kind) {
  if (In(kind, kBools)) return 0;
  if (In(kind, kIntegers)) return 1;
  return In(kind, kFloats) ? 2 : 3;
}

}  // namespace

std::vector<Kind> Members(Kinds kinds) {
  std::vector<Kind> members;
  for (; kinds != 0; kinds &= kinds - 1) members.push_back(FirstOf(kinds));
  return members;
}

void LoadKinds() {
  by_type_number.fill(kOtherKind);
  for (const Kind kind : Members(kNumPyKinds)) {
    by_type_number[infos[kind].type_number] = kind;
    infos[kind].type =
        reinterpret_cast<PyTypeObject*>(PyArray_TypeObjectFromType(infos[kind].type_number));
  }
  for (const Kind kind : Members(kNumbers)) {
    infos[kind].dtype = reinterpret_cast<PyObject*>(PyArray_DescrFromType(infos[kind].type_number));
  }
  infos[kBool].type = &PyBool_Type;
  infos[kInt].type = infos[kWideInt].type = &PyLong_Type;
  infos[kFloat].type = &PyFloat_Type;
  infos[kComplex].type = &PyComplex_Type;
  infos[kNoneKind].type = Py_TYPE(Py_None);
  for (const Kind kind : Members(kNamedNans)) {
    infos[kind] = infos[kFloat];
    infos[kind].name = "nan";
  }
  for (const char* module : {"numpy", "math"})
    NameNan(py::object(py::module_::import(module).attr("nan")).ptr());
}

const KindInfo& InfoOf(Kind kind) { return infos[kind]; }

Kind KindOf(PyObject* object) {
  const PyTypeObject* type = Py_TYPE(object);
  if (type == &PyFloat_Type) return kFloat;
  if (type == &PyLong_Type) return KindOfInt(object);
  if (type == infos[kFloat64].type) return kFloat64;
  constexpr auto kNeverScalar =
      Py_TPFLAGS_HEAPTYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_UNICODE_SUBCLASS;
  if (type == &PyArray_Type || (type->tp_flags & kNeverScalar) != 0) return kOtherKind;
  if (object == Py_None) return kNoneKind;
  return object == Unbound() ? kUnboundKind : KindOfClass(type);
}

Kind KindOfClass(const void* type) {
  for (int kind = 0; kind < kUnboundKind; ++kind) {
    if (infos[kind].type == type) return static_cast<Kind>(kind);
  }
  return kOtherKind;
}

Kind KindOfDtype(PyArray_Descr* dtype) {
  const bool plain = dtype->type_num >= 0 && dtype->type_num < NPY_NTYPES_LEGACY &&
                     PyArray_ISNBO(dtype->byteorder) && PyDataType_METADATA(dtype) == nullptr &&
                     !PyDataType_HASFIELDS(dtype);
  return plain ? by_type_number[dtype->type_num] : kOtherKind;
}

Kind NumPyKindOf(Kind kind) { return by_type_number[infos[kind].type_number]; }

Kind Promote(Kind a, Kind b) {
  if (!In(a, kNumPyKinds) && !In(b, kNumPyKinds)) return std::max({a, b, kInt});
  if (!In(a, kNumPyKinds)) std::swap(a, b);
  if (!In(b, kNumPyKinds)) {
    if (Rank(b) <= Rank(a)) return a;
    return a == kFloat32 ? kComplex64 : NumPyKindOf(b);
  }
  const auto dtype = [](Kind kind) { return reinterpret_cast<PyArray_Descr*>(infos[kind].dtype); };
  const py::object common =
      Steal(reinterpret_cast<PyObject*>(PyArray_PromoteTypes(dtype(a), dtype(b))));
  return KindOfDtype(reinterpret_cast<PyArray_Descr*>(common.ptr()));
}

Int128 MinOf(Kind integer) { return In(integer, kUnsigned | kBools) ? 0 : -MaxOf(integer) - 1; }

Int128 MaxOf(Kind integer) {
  if (In(integer, kBools)) return 1;
  const int bits = (8 * infos[integer].size) - (In(integer, kUnsigned) ? 0 : 1);
  return static_cast<Int128>((static_cast<unsigned __int128>(1) << bits) - 1);
}

}  // namespace seamjit::interp
