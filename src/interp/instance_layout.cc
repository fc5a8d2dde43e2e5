#include "interp/instance_layout.h"

namespace seamjit::interp {

void LoadInstanceLayout() {
  const py::object probe =
      py::handle(reinterpret_cast<PyObject*>(&PyType_Type))("Probe", py::tuple(), py::dict());
  auto* type = reinterpret_cast<PyTypeObject*>(probe.ptr());
  python_class_deallocator = type->tp_dealloc;
  python_class_traverser = type->tp_traverse;
}

}  // namespace seamjit::interp
