#include "exec/regions/inputs.h"

#include "exec/jit_function.h"
#include "interp/error_state.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/lazy_import.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

PyObject* LookUp(const Input& input, PyObject* dict, PyObject* builtins) {
  const uint64_t version = interp::VersionOf(dict);
  const uint64_t builtins_version = builtins != nullptr ? interp::VersionOf(builtins) : 0;
  if (version == 0 || (builtins != nullptr && builtins_version == 0) ||
      version != input.dict_version || builtins_version != input.builtins_version) {
    input.found = PyDict_GetItem(dict, input.path.name);
    if (input.found == nullptr && builtins != nullptr) {
      input.found = PyDict_GetItem(builtins, input.path.name);
    }
    input.dict_version = version;
    input.builtins_version = builtins_version;
  }
  return interp::UnlessLazy(input.found);
}

PyObject* FromFunction(const Path& path, PyObject* function) {
  switch (path.source) {
    case Source::kCode:
      return PyFunction_GET_CODE(function);
    case Source::kGlobalsOf:
      return PyFunction_GET_GLOBALS(function);
    case Source::kDefault:
      return path.signature->DefaultOf(function, path.index);
    default:
      // An earlier input has checked the code, and so the closure's length.
      return PyTuple_GET_ITEM(PyFunction_GET_CLOSURE(function), path.index);
  }
}

}  // namespace

PyObject* Input::Follow(PyObject* const* values) const {
  PyObject* parent = path.parent != ir::kNone ? values[path.parent] : nullptr;
  switch (path.source) {
    case Source::kGlobal:
      return LookUp(*this, path.dict, path.builtins);
    case Source::kModuleItem:
      return PyModule_CheckExact(parent) ? LookUp(*this, path.dict, nullptr) : nullptr;
    case Source::kClassAttribute: {
      PyObject* found = _PyType_Lookup(reinterpret_cast<PyTypeObject*>(parent), path.name);
      return found != nullptr ? found : interp::Unbound();
    }
    case Source::kSuperAttribute:
      return interp::LookUpAfter(reinterpret_cast<PyTypeObject*>(parent), path.dict, path.name);
    case Source::kIsPlainData:
      return interp::IsPlainData(_PyType_Lookup(reinterpret_cast<PyTypeObject*>(parent), path.name))
                 ? Py_True
                 : Py_False;
    case Source::kLacksSharedKey:
      return interp::SharedKeyIndex(reinterpret_cast<PyTypeObject*>(parent), path.name) < 0
                 ? Py_True
                 : Py_False;
    case Source::kMember:
      return interp::FieldAt<PyObject*>(parent, path.index);
    case Source::kCellContent:
      return PyCell_Check(parent) ? PyCell_GET(parent) : nullptr;
    case Source::kOriginal:
      return IsJitFunction(parent) ? AsJitFunction(parent)->original : nullptr;
    case Source::kFixed:
      return path.name;
    case Source::kIgnoresErrors:
      return interp::IgnoresErrors(path.index) ? Py_True : Py_False;
    default:
      return PyFunction_Check(parent) ? FromFunction(path, parent) : nullptr;
  }
}

}  // namespace seamjit::exec
