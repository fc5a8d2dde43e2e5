#include "exec/runtime/ctypes_functions.h"

#include <algorithm>
#include <array>

#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

using interp::Kind;
using interp::Word;

// These conventions pass integers and floats in registers of their own, whatever their order, and
// whether or not the function is variadic.
#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
constexpr bool kKnowsCConvention = true;
#else
constexpr bool kKnowsCConvention = false;
#endif
constexpr int kIntegerRegisters = 6;
constexpr int kRealRegisters = 8;
constexpr int kBitsPerCType = 5;
constexpr int kMaxCParameters = (63 / kBitsPerCType) - 1;

Kind CTypeAt(int64_t signature, int index) {
  return static_cast<Kind>((signature >> (kBitsPerCType * index)) & ((1 << kBitsPerCType) - 1));
}

struct CtypesModule {
  [[nodiscard]] Kind KindOf(const PyObject* type) const {
    const auto found =
        std::ranges::find(numbers, type, [](const auto& x) { return x.first.ptr(); });
    return found != numbers.end() ? found->second : interp::kOtherKind;
  }

  PyTypeObject* function_type = nullptr;
  std::array<const PyGetSetDef*, 3> getters = {};  // Of argtypes, restype and errcheck.
  py::object flags_name;
  py::object restype_name;
  std::vector<std::pair<py::object, Kind>> numbers = {};
};

const CtypesModule* LoadCtypes() {
  using enum Kind;
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), "ctypes");
  if (module == nullptr || !PyModule_Check(module)) return nullptr;
  const auto type_named = [&](const char* name) {
    PyObject* type = PyDict_GetItemString(PyModule_GetDict(module), name);
    return type != nullptr && PyType_Check(type) ? type : nullptr;
  };
  CtypesModule known = {reinterpret_cast<PyTypeObject*>(Py_XNewRef(type_named("_CFuncPtr"))),
                        {},
                        Steal(PyUnicode_InternFromString("_flags_")),
                        Steal(PyUnicode_InternFromString("_restype_"))};
  if (known.function_type == nullptr || !known.flags_name || !known.restype_name) return nullptr;
  constexpr std::array<std::string_view, 3> kGetters = {"argtypes", "restype", "errcheck"};
  for (const PyGetSetDef* field = known.function_type->tp_getset;
       field != nullptr && field->name != nullptr; ++field) {
    const size_t index = std::ranges::find(kGetters, field->name) - kGetters.begin();
    if (index < kGetters.size()) known.getters[index] = field;
  }
  if (std::ranges::count(known.getters, nullptr) != 0) return nullptr;
  // ctypes' other names for numbers are aliases of these.
  constexpr std::pair<const char*, Kind> kNumbers[] = {
      {"c_double", kFloat64}, {"c_int", kInt32},   {"c_long", kInt64},  {"c_float", kFloat32},
      {"c_ulong", kUint64},   {"c_uint", kUint32}, {"c_short", kInt16}, {"c_ushort", kUint16},
      {"c_byte", kInt8},      {"c_ubyte", kUint8}, {"c_bool", kNpBool}};
  for (const auto& [name, kind] : kNumbers) {
    PyObject* type = type_named(name);
    if (type != nullptr &&
        reinterpret_cast<PyTypeObject*>(type)->tp_name == std::string_view(name)) {
      known.numbers.emplace_back(Borrow(type), kind);
    }
  }
  return new CtypesModule(std::move(known));
}

// Null unless the callable is one of its functions, called in the usual way.
const CtypesModule* CtypesOf(PyObject* callable) {
  static const CtypesModule* known = nullptr;
  PyTypeObject* type = Py_TYPE(callable);
  if (!kKnowsCConvention || Py_IS_TYPE(type, &PyType_Type)) return nullptr;
  if (known == nullptr && Py_TYPE(type)->tp_name == std::string_view("_ctypes.PyCFuncPtrType")) {
    known = LoadCtypes();
    PyErr_Clear();
  }
  if (known == nullptr || type->tp_base != known->function_type ||
      type->tp_call != known->function_type->tp_call) {
    return nullptr;
  }
  // Any other flag asks for errno, or for the GIL.
  constexpr int64_t kCdecl = 1;
  PyObject* flags = _PyType_Lookup(type, known->flags_name.ptr());
  const bool is_plain = flags != nullptr && interp::KindOf(flags) == interp::kInt &&
                        PyLong_AsLong(flags) == kCdecl &&
                        _PyType_Lookup(type, known->restype_name.ptr()) != nullptr;
  return is_plain && interp::CFunctionIn(callable) != nullptr ? known : nullptr;
}

// ctypes converts by a tuple of methods that it took from `argtypes`, and that only the collector
// is shown. So are parameter flags, a check of the result and a Python callback, which all fail.
struct CtypesReferents {
  static int Visit(PyObject* object, void* self) {
    auto& referents = *static_cast<CtypesReferents*>(self);
    if (object == Py_None || PyDict_CheckExact(object) ||
        std::ranges::count(referents.expected, object) != 0) {
      return 0;
    }
    return PyTuple_CheckExact(object) && std::exchange(referents.converters, object) == nullptr ? 0
                                                                                                : 1;
  }

  std::array<PyObject*, 4> expected;
  PyObject* converters = nullptr;
};

PyObject* TypeOfConverter(PyObject* converter) {
  const bool is_builtin = PyCFunction_Check(converter) &&
                          reinterpret_cast<PyCFunctionObject*>(converter)->m_ml->ml_name ==
                              std::string_view("from_param");
  return is_builtin ? PyCFunction_GET_SELF(converter) : nullptr;
}

}  // namespace

int64_t CSignatureOf(PyObject* callable) {
  const CtypesModule* ctypes = CtypesOf(callable);
  if (ctypes == nullptr) return 0;
  const auto get = [&](size_t index) {
    return Steal(ctypes->getters[index]->get(callable, nullptr));
  };
  const py::object argtypes = get(0);
  const py::object restype = get(1);
  CtypesReferents referents = {
      {callable, argtypes.ptr(), restype.ptr(), reinterpret_cast<PyObject*>(Py_TYPE(callable))}};
  if (!get(2).is_none() ||
      ctypes->function_type->tp_traverse(callable, CtypesReferents::Visit, &referents) != 0) {
    return 0;
  }
  // A prototype keeps its converters to itself.
  PyObject* declared = referents.converters != nullptr ? referents.converters : argtypes.ptr();
  const Kind result = restype.is_none() ? interp::kNoneKind : ctypes->KindOf(restype.ptr());
  if (result == interp::kOtherKind || !PyTuple_CheckExact(declared) ||
      PyTuple_GET_SIZE(declared) > kMaxCParameters) {
    return 0;
  }
  int64_t signature = result;
  int reals = 0;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(declared); ++i) {
    PyObject* item = PyTuple_GET_ITEM(declared, i);
    const Kind kind = ctypes->KindOf(declared == argtypes.ptr() ? item : TypeOfConverter(item));
    if (kind == interp::kOtherKind) return 0;
    reals += In(kind, interp::kFloats) ? 1 : 0;
    signature |= int64_t{kind} << (kBitsPerCType * (i + 1));
  }
  const bool fits =
      reals <= kRealRegisters && PyTuple_GET_SIZE(declared) - reals <= kIntegerRegisters;
  return fits ? signature : 0;
}

int CParameterCount(int64_t signature) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(signature)) - 1) / kBitsPerCType;
}

std::vector<Kind> UnpackCSignature(int64_t signature) {
  std::vector<Kind> types;
  for (int i = 0; i <= CParameterCount(signature); ++i) types.push_back(CTypeAt(signature, i));
  return types;
}

Word CallCFunction(PyObject* callable, int64_t signature, const Word* arguments) {
  std::array<int64_t, kIntegerRegisters> i = {};
  std::array<double, kRealRegisters> r = {};
  size_t integers = 0;
  size_t reals = 0;
  for (int index = 0; index < CParameterCount(signature); ++index) {
    if (In(CTypeAt(signature, index + 1), interp::kFloats)) {
      r[reals++] = arguments[index].real;
    } else {
      i[integers++] = arguments[index].integer;
    }
  }
  void* function = interp::CFunctionIn(callable);
  const auto call = [&]<typename Result>(Result& result) {
    result = reinterpret_cast<Result (*)(int64_t, ...)>(function)(
        i[0], i[1], i[2], i[3], i[4], i[5], r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]);
  };
  Word result = {};
  PyThreadState* thread = PyEval_SaveThread();
  if (In(CTypeAt(signature, 0), interp::kFloats)) {
    call(result.real);
  } else {
    call(result.integer);
  }
  PyEval_RestoreThread(thread);
  return result;
}

}  // namespace seamjit::exec
