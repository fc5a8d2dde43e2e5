#define SEAMJIT_DEFINES_NUMPY_API
#include "interp/python.h"

#include "interp/kinds.h"
#include "interp/layout/container_layout.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/known_python.h"
#include "interp/layout/string_layout.h"
#include "interp/layout/table_layout.h"
#include "interp/linked_frames.h"

namespace seamjit::interp {
namespace {

PyObject* unbound = nullptr;

}  // namespace

void Initialise() {
  if (unbound != nullptr) return;
  if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0) throw py::error_already_set();
  LoadKinds();
  if (kIsPythonKnown) {
    CheckTableLayout();
    CheckContainerLayouts();
    LoadInstanceLayout();
    LinkedFrames::CheckLayout();
  }
  // Their statics allocate. Later, that could drop the GIL to a thread that then waits for them.
  SharedCharacters();
  IsStringIterator(Py_None);
  unbound = py::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type))().release().ptr();
}

PyObject* Unbound() { return unbound; }

}  // namespace seamjit::interp
