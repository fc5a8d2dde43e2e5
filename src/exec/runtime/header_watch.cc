#include "exec/runtime/header_watch.h"

#include "interp/layout/memory_header.h"
#include "interp/record_dtype.h"

namespace seamjit::exec {

HeaderWatch::Records HeaderWatch::RecordsOf(PyObject* viewer) {
  const interp::MemoryHeader header = interp::MemoryHeaderOf(viewer);
  return {viewer, header.dtype, interp::InternRecordDtype(header.dtype), header.flags};
}

void HeaderWatch::Add(PyObject* viewer, interp::FormerDtypes& former_dtypes) {
  const interp::MemoryHeader header = interp::MemoryHeaderOf(viewer);
  auto* dtype = reinterpret_cast<PyArray_Descr*>(header.dtype);
  if (PyDataType_HASFIELDS(dtype)) {
    former_dtypes.emplace_back(viewer, Borrow(header.dtype));
    records_.push_back(RecordsOf(viewer));
  }
  if (!PyArray_Check(viewer)) return;
  arrays_.push_back(
      {reinterpret_cast<PyArrayObject*>(viewer), header.data, dtype, header.rank, header.flags});
  for (int axis = 0; axis < header.rank; ++axis) {
    extents_and_strides_.push_back(header.extents[axis]);
    extents_and_strides_.push_back(header.strides[axis]);
  }
}

bool HeaderWatch::RecordsAreUnchanged() const {
  return std::ranges::all_of(
      records_, [](const Records& before) { return RecordsOf(before.viewer) == before; });
}

}  // namespace seamjit::exec
