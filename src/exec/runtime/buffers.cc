#include "exec/runtime/buffers.h"

#include "exec/runtime/release.h"
#include "interp/layout/container_layout.h"

namespace seamjit::exec {

bool BufferGrowByOne(PyObject* buffer) {
  const Py_ssize_t size = Py_SIZE(buffer);
  if (PyByteArray_CheckExact(buffer)) {
    if (reinterpret_cast<PyByteArrayObject*>(buffer)->ob_exports > 0) return false;
    return SucceededOrNoError(PyByteArray_Resize(buffer, size + 1));
  }
  const auto& array = interp::LaidOutAs<interp::TypedArrayObject>(buffer);
  if (array.exports > 0) return false;
  if (size < array.allocated) {
    Py_SET_SIZE(buffer, size + 1);
    return true;
  }
  const NoCollection no_collection;
  return static_cast<bool>(Steal(OrNoError(PyObject_CallMethod(buffer, "append", "i", 0))));
}

}  // namespace seamjit::exec
