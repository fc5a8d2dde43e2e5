// Tells whether random.Random is still what the standard library defined.
#include <algorithm>

#include "exec/runtime/random/python_draws.h"
#include "exec/runtime/release.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

struct RandomClass {
  struct Member {
    py::object name;
    py::object value;  // Null for a name that must stay absent.
  };
  struct Function {
    PyObject* function;
    py::object code;
    py::object defaults;
  };

  [[nodiscard]] bool HasSameMembers() const {
    const auto is_in_class = [&](const Member& member) {
      return _PyType_Lookup(type, member.name.ptr()) == member.value.ptr();
    };
    const auto is_in_module = [&](const Member& member) {
      return PyDict_GetItem(module.ptr(), member.name.ptr()) == member.value.ptr();
    };
    return type->tp_getattro == PyObject_GenericGetAttr &&
           type->tp_setattro == PyObject_GenericSetAttr &&
           std::ranges::all_of(attributes, is_in_class) &&
           std::ranges::all_of(globals, is_in_module);
  }

  PyTypeObject* type = nullptr;
  py::object module;  // Its dict.
  py::object spare_name;
  std::vector<Member> attributes = {};
  std::vector<Member> globals = {};
  std::vector<Function> functions = {};
  // When the members were last found to be the same.
  unsigned type_version = 0;
  uint64_t module_version = 0;
};
RandomClass* random_class = nullptr;

py::object InternedName(const char* name) {
  py::object interned = Steal(PyUnicode_InternFromString(name));
  if (!interned) throw py::error_already_set();
  return interned;
}

bool IsOwnRandomMethod(const RandomClass& known, PyObject* method, const std::string& name) {
  if (method == nullptr) return false;
  if (Py_IS_TYPE(method, &PyMethodDescr_Type)) {
    return PyDescr_TYPE(method) == known.type->tp_base &&
           name == reinterpret_cast<PyMethodDescrObject*>(method)->d_method->ml_name;
  }
  if (!PyFunction_Check(method) || PyFunction_GET_GLOBALS(method) != known.module.ptr())
    return false;
  const std::string defined = "Random." + name + (name == "_randbelow" ? "_with_getrandbits" : "");
  const auto* code = reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(method));
  return PyUnicode_CompareWithASCIIString(code->co_qualname, defined.c_str()) == 0;
}

// False if a program has already patched it.
bool RecordRandomClass(RandomClass& known) {
  std::vector<Draw> draws;
  AddPythonDraws(draws);
  std::vector<const char*> names = {"_randbelow"};
  for (const Draw& draw : draws) names.push_back(draw.name);
  for (const char* text : names) {
    const py::object name = InternedName(text);
    PyObject* method = _PyType_Lookup(known.type, name.ptr());
    if (!IsOwnRandomMethod(known, method, text)) return false;
    known.attributes.push_back({name, Borrow(method)});
    if (!PyFunction_Check(method)) continue;
    known.functions.push_back(
        {method, Borrow(PyFunction_GET_CODE(method)), Borrow(PyFunction_GET_DEFAULTS(method))});
  }
  known.attributes.push_back({known.spare_name, {}});
  for (const char* text : {"_log", "_sqrt", "_cos", "_sin", "_index", "_ONE", "TWOPI",
                           "NV_MAGICCONST", "len", "range", "reversed"}) {
    const py::object name = InternedName(text);
    PyObject* value = PyDict_GetItem(known.module.ptr(), name.ptr());
    if (value != nullptr && !PyCFunction_Check(value) &&
        interp::KindOf(value) == interp::kOtherKind)
      return false;
    known.globals.push_back({name, Borrow(value)});
  }
  return known.HasSameMembers();
}

}  // namespace

bool IsRandomClass(PyTypeObject* type) try {
  if (random_class != nullptr) return type == random_class->type;
  if (type->tp_base == nullptr || std::string_view(type->tp_base->tp_name) != "_random.Random") {
    return false;
  }
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), "random");
  if (module == nullptr || !PyModule_Check(module)) return false;
  RandomClass known = {type, Borrow(PyModule_GetDict(module)), InternedName("gauss_next")};
  if (PyDict_GetItemString(known.module.ptr(), "Random") != reinterpret_cast<PyObject*>(type) ||
      !RecordRandomClass(known)) {
    return false;
  }
  random_class = new RandomClass(std::move(known));
  return true;
} catch (const std::exception&) {
  return false;
}

PyObject* AttributesOfRandom(PyObject* generator) {
  const NoCollection while_making_dict;
  PyObject* const* attributes = _PyObject_GetDictPtr(generator);
  return attributes != nullptr ? *attributes : nullptr;
}

PyObject* SpareGaussName() { return random_class->spare_name.ptr(); }

bool IsUnpatchedRandom(PyObject* generator) {
  RandomClass& known = *random_class;
  const uint64_t module_version = interp::VersionOf(known.module.ptr());
  if (known.type_version == 0 || known.type_version != known.type->tp_version_tag ||
      module_version == 0 || module_version != known.module_version) {
    if (!known.HasSameMembers()) return false;
    known.type_version = known.type->tp_version_tag;
    known.module_version = module_version;
  }
  for (const auto& [function, code, defaults] : known.functions) {
    if (PyFunction_GET_CODE(function) != code.ptr() ||
        PyFunction_GET_DEFAULTS(function) != defaults.ptr()) {
      return false;
    }
  }
  PyObject* attributes = AttributesOfRandom(generator);
  Py_ssize_t position = 0;
  PyObject* name = nullptr;
  return attributes != nullptr && PyDict_CheckExact(attributes) &&
         PyDict_GET_SIZE(attributes) == 1 &&
         PyDict_Next(attributes, &position, &name, nullptr) != 0 && name == known.spare_name.ptr();
}

}  // namespace seamjit::exec
