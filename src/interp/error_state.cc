#include "interp/error_state.h"

#include <algorithm>
#include <bitset>
#include <optional>

#include "interp/interrupts.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::interp {
namespace {

// Stands beside the errors in a set of ignored ones.
constexpr int kOnlyWarns = 16;

int AskNumPy() {
  const DeferredSignals deferred;
  const py::dict modes = py::module_::import("numpy").attr("geterr")();
  const auto ignored = [&](const char* name, int error) {
    return py::str("ignore").equal(py::object(modes[name])) ? error : 0;
  };
  const bool only_warns = std::all_of(modes.begin(), modes.end(), [](auto mode) {
    return mode.second.equal(py::str("ignore")) || mode.second.equal(py::str("warn"));
  });
  return (only_warns ? kOnlyWarns : 0) | ignored("divide", kDivideError) |
         ignored("over", kOverflowError) | ignored("under", kUnderflowError) |
         ignored("invalid", kInvalidError);
}

// The same, from the start of the struct in NumPy's capsule: three bits for each error's mode.
std::optional<int> ReadErrorMask(PyObject* settings) {
  constexpr const char* kName = "numpy.ufunc.extobj";
  if (settings == nullptr || PyCapsule_IsValid(settings, kName) == 0) return std::nullopt;
  auto mask = *static_cast<const unsigned*>(PyCapsule_GetPointer(settings, kName));
  int ignored = kOnlyWarns;
  for (const int error : {kDivideError, kOverflowError, kUnderflowError, kInvalidError}) {
    if ((mask & 7U) == 0) ignored |= error;
    if ((mask & 7U) > 1) ignored &= ~kOnlyWarns;
    mask >>= 3U;
  }
  return ignored;
}

// Each `with np.errstate` makes new settings. NumPy is asked until it confirms a reading of them.
int IgnoredBy(PyObject* settings) {
  static std::bitset<size_t{2} * kOnlyWarns> is_confirmed;
  const std::optional<int> read = ReadErrorMask(settings);
  if (read && is_confirmed[*read]) return *read;
  const int answer = AskNumPy();
  if (read == answer) is_confirmed.set(answer);
  return answer;
}

[[gnu::noinline]] int IgnoredInContext() try {
  // NumPy keeps the settings in an immutable capsule, so its identity stands for them.
  static PyObject* variable = nullptr;
  static PyObject* last_settings = nullptr;
  static int ignored = 0;
  if (variable == nullptr) {
    variable = py::object(py::module_::import("numpy._core.umath").attr("_extobj_contextvar"))
                   .release()
                   .ptr();
  }
  PyObject* found = nullptr;
  if (PyContextVar_Get(variable, nullptr, &found) < 0) throw py::error_already_set();
  const py::object settings = Steal(found);
  if (found != last_settings) {
    ignored = IgnoredBy(found);
    Py_XSETREF(last_settings, Py_XNewRef(found));
  }
  return ignored;
} catch (py::error_already_set& error) {
  // Nothing is known to be ignored, so NumPy does the work. An interrupt must not be lost.
  if (!error.matches(PyExc_Exception)) RaiseLater(error.value());
  return 0;
}

}  // namespace

bool IgnoresErrors(int errors) {
  // A context's mapping is immutable. Only an empty one is kept, which keeps nothing else alive.
  static PyObject* no_variables = nullptr;
  static const PyObject* some_variables = nullptr;
  static int by_default = 0;
  PyObject* context = PyThreadState_Get()->context;
  PyObject* variables =
      context != nullptr ? FieldAt<PyObject*>(context, offsets::kContextVariables) : nullptr;
  if (variables != nullptr && variables != no_variables && variables != some_variables) {
    if (PyObject_Length(context) == 0) {
      Py_XSETREF(no_variables, Py_NewRef(variables));
    } else {
      some_variables = variables;
    }
  }
  const bool is_default = variables == nullptr || variables == no_variables;
  if (is_default && by_default == 0) by_default = IgnoredInContext();
  return ((is_default ? by_default : IgnoredInContext()) & errors) == errors;
}

bool WarningsRunNoUserCode() try {
  struct Module {
    py::dict members;
    uint64_t version = 0;
    PyObject* filters = nullptr;  // Null while a hook shows warnings.
  };
  static Module* module = nullptr;
  if (module == nullptr) module = new Module{py::module_::import("warnings").attr("__dict__")};
  const py::dict& members = module->members;
  if (const uint64_t version = VersionOf(members.ptr());
      version == 0 || version != module->version) {
    // With warnings that are local to a context, the module's own filters may not be the ones in
    // use.
    const bool is_plain =
        members.attr("get")("_showwarning_orig").is(py::object(members["showwarning"])) &&
        !py::bool_(members.attr("get")("_use_context")) &&
        PyList_CheckExact(py::object(members["filters"]).ptr());
    module->filters = is_plain ? py::object(members["filters"]).ptr() : nullptr;
    module->version = version;
  }
  if (module->filters == nullptr || !IgnoresErrors(kOnlyWarns)) return false;
  PyObject** filters = PySequence_Fast_ITEMS(module->filters);
  return std::all_of(filters, filters + PyList_GET_SIZE(module->filters), [](PyObject* filter) {
    PyObject* action = PyTuple_Check(filter) && PyTuple_GET_SIZE(filter) > 0
                           ? PyTuple_GET_ITEM(filter, 0)
                           : Py_None;
    // Of the actions, only "error" starts with that letter.
    return PyUnicode_Check(action) && PyUnicode_GET_LENGTH(action) > 0 &&
           PyUnicode_READ_CHAR(action, 0) != 'e';
  });
} catch (const py::error_already_set&) {
  return false;
}

}  // namespace seamjit::interp
