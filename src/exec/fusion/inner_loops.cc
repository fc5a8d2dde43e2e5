#include "exec/fusion/inner_loops.h"

#include <algorithm>
#include <array>
#include <set>

#include "exec/known_callables.h"

namespace seamjit::exec::fusion {
namespace {

constexpr const char* kInnerLoopSymbol = "seamjit_inner_loop";

struct InnerLoop {
  PyUFuncObject* ufunc;
  int index;
  bool operator==(const InnerLoop&) const = default;
};

// Kernels on other threads read it, so it never moves. It has room for each name and dtype.
std::array<InnerLoop, 256> inner_loops;
size_t inner_loop_count = 0;

// `buffer` holds `lanes` elements of each operand in turn, and then room for the results.
void RunInnerLoop(int64_t number, char* buffer, npy_intp lanes, npy_intp item_size) {
  const auto [ufunc, index] = inner_loops[number];
  std::array<char*, 3> data = {};
  const std::array<npy_intp, 3> strides = {item_size, item_size, item_size};
  for (int i = 0; i < ufunc->nargs; ++i) data[i] = buffer + (i * lanes * item_size);
  ufunc->functions[index](data.data(), &lanes, strides.data(),
                          ufunc->data != nullptr ? ufunc->data[index] : nullptr);
}

// Borrowed, or null. It is never imported here.
PyObject* SpecialMember(const char* module_name, const char* name) {
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
  if (module == nullptr || !PyModule_Check(module)) return nullptr;
  return PyDict_GetItemString(PyModule_GetDict(module), name);
}

bool IsSpecialAmong(PyObject* object, const std::set<std::string>& names) {
  if (!Py_IS_TYPE(object, &PyUFunc_Type)) return false;
  const char* name = reinterpret_cast<PyUFuncObject*>(object)->name;
  return name != nullptr && names.contains(name) && SpecialMember("scipy.special", name) == object;
}

}  // namespace

bool IsSpecialFunction(PyObject* object) {
  // The others may warn or raise whatever scipy.special.errstate says.
  static const std::set<std::string> names = {
      "erf",   "erfc",    "erfcx",    "erfi",    "dawsn",  "expit",    "logit",    "log_expit",
      "gamma", "gammaln", "rgamma",   "psi",     "beta",   "betaln",   "gammainc", "gammaincc",
      "ndtr",  "ndtri",   "log_ndtr", "j0",      "j1",     "y0",       "y1",       "i0",
      "i1",    "i0e",     "i1e",      "k0",      "k1",     "k0e",      "k1e",      "jv",
      "iv",    "kv",      "xlogy",    "xlog1py", "entr",   "rel_entr", "kl_div",   "huber",
      "expi",  "exp1",    "exprel",   "ellipk",  "ellipe", "boxcox"};
  return IsSpecialAmong(object, names);
}

bool IsScalarSpecialFunction(PyObject* object) {
  static const std::set<std::string> names = {
      "stdtr",        "stdtrit",      "erfinv",        "erfcinv",       "betainc",
      "chdtr",        "chdtrc",       "chdtri",        "fdtr",          "fdtrc",
      "gammaincinv",  "gammainccinv", "gammasgn",      "loggamma",      "binom",
      "poch",         "yv",           "ive",           "kve",           "jve",
      "log1p",        "expm1",        "spence",        "zetac",         "ellipkm1",
      "ellipkinc",    "ellipeinc",    "wofz",          "voigt_profile", "owens_t",
      "pdtr",         "pdtrc",        "eval_legendre", "eval_chebyt",   "eval_hermite",
      "eval_laguerre"};
  return IsSpecialFunction(object) || IsSpecialAmong(object, names);
}

bool SpecialFunctionsAreSilent() {
  static PyObject* get_modes = nullptr;
  if (get_modes == nullptr) {
    PyObject* found = SpecialMember("scipy.special._ufuncs", "geterr");
    if (found == nullptr || PyFunction_Check(found)) return false;
    get_modes = Py_NewRef(found);
  }
  const py::object modes = Steal(PyObject_CallNoArgs(get_modes));
  if (!modes) PyErr_Clear();
  if (!modes || !PyDict_Check(modes.ptr())) return false;
  const auto says = [](py::handle text, const char* word) {
    return PyUnicode_Check(text.ptr()) && PyUnicode_CompareWithASCIIString(text.ptr(), word) == 0;
  };
  // These loops allocate nothing.
  const auto by_error = py::reinterpret_borrow<py::dict>(modes);
  return std::all_of(by_error.begin(), by_error.end(), [&](auto mode) {
    return says(mode.second, "ignore") || says(mode.first, "memory");
  });
}

std::string InnerLoopOperation(PyUFuncObject* ufunc, int loop) {
  static const std::set<std::string> from_numpy = {"log", "cbrt", "hypot", "fmod", "heaviside"};
  auto* object = reinterpret_cast<PyObject*>(ufunc);
  const bool is_special = IsSpecialFunction(object);
  if (!is_special && (NameOfCallable(object).empty() || !from_numpy.contains(ufunc->name)))
    return "";
  const InnerLoop wanted = {ufunc, loop};
  const size_t number =
      std::find(inner_loops.begin(), inner_loops.begin() + inner_loop_count, wanted) -
      inner_loops.begin();
  if (number == inner_loops.size()) return "";
  if (number == inner_loop_count) {
    Py_INCREF(object);
    inner_loops[inner_loop_count++] = wanted;
  }
  return Concat(is_special ? "special." : "", ufunc->name, "#", number);
}

Vector CallInnerLoop(VectorWriter& writer, const std::string& operation,
                     const std::vector<Vector>& operands) {
  const Kind dtype = operands[0].dtype;
  const int item_size = InfoOf(dtype).size;
  const std::string buffer = writer.Variable(
      Concat("[", 3 * writer.lanes, " x ", VectorWriter::Element(dtype), "], align 64"));
  const auto slot = [&](size_t index) {
    return Concat(", ptr ",
                  writer.Compute("getelementptr i8, ptr ", buffer, ", i64 ",
                                 index * writer.lanes * item_size),
                  ", align 4");
  };
  for (size_t i = 0; i < operands.size(); ++i)
    writer.Line("store ", writer.Typed(operands[i]), slot(i));
  writer.Declare(kInnerLoopSymbol, Concat("declare void @", kInnerLoopSymbol,
                                          "(i64, ptr, i64, i64) nounwind nonlazybind"));
  writer.Line("call void @", kInnerLoopSymbol, "(i64 ", operation.substr(operation.find('#') + 1),
              ", ptr ", buffer, ", i64 ", writer.lanes, ", i64 ", item_size, ")");
  return {writer.Compute("load ", writer.TypeOf(dtype), slot(operands.size())), dtype};
}

Symbol InnerLoopSymbol() { return {kInnerLoopSymbol, reinterpret_cast<void*>(RunInnerLoop)}; }

}  // namespace seamjit::exec::fusion
