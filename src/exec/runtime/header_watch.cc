#include "exec/runtime/header_watch.h"

#include "interp/memory_header.h"
#include "interp/record_dtype.h"

namespace seamjit::exec {
namespace {

constexpr size_t kFixedHeaderWords = 4;

template <typename Visit>
void ForEachWatched(const Activation& activation, PyObject* const* arrays, const Visit& visit) {
  for (; *arrays != nullptr; ++arrays) visit(*arrays, interp::MemoryHeaderOf(*arrays));
  for (PyObject* array : activation.caller_arrays) {
    if (array != nullptr) visit(array, interp::MemoryHeaderOf(array));
  }
}

bool HasFields(const interp::MemoryHeader& header) {
  return PyDataType_HASFIELDS(reinterpret_cast<PyArray_Descr*>(header.dtype));
}

template <typename Visit>
void ForEachHeaderWord(const interp::MemoryHeader& header, const Visit& visit) {
  visit((int64_t{header.rank} << 32) | static_cast<uint32_t>(header.flags));
  visit(reinterpret_cast<int64_t>(header.data));
  visit(reinterpret_cast<int64_t>(header.dtype));
  // This one changes when fields are renamed.
  visit(HasFields(header) ? reinterpret_cast<int64_t>(interp::InternRecordDtype(header.dtype)) : 0);
  for (int axis = 0; axis < header.rank; ++axis) {
    visit(header.extents[axis]);
    visit(header.strides[axis]);
  }
}

}  // namespace

void RecordHeaders(Activation& activation, PyObject* const* arrays) {
  std::vector<int64_t>& words = activation.array_headers;
  size_t used = 0;
  ForEachWatched(activation, arrays, [&](PyObject* array, const interp::MemoryHeader& header) {
    if (HasFields(header)) activation.former_dtypes.emplace_back(array, Borrow(header.dtype));
    const size_t end = used + kFixedHeaderWords + (2 * static_cast<size_t>(header.rank));
    if (words.size() < end) words.resize(end);
    int64_t* next = &words[std::exchange(used, end)];
    ForEachHeaderWord(header, [&](int64_t word) { *next++ = word; });
  });
}

bool HeadersAreAsRecorded(const Activation& activation, PyObject* const* arrays) {
  const int64_t* next = activation.array_headers.data();
  bool are_same = true;
  ForEachWatched(activation, arrays, [&](PyObject*, const interp::MemoryHeader& header) {
    // The rank comes first, so no word past those recorded is read.
    ForEachHeaderWord(header, [&](int64_t word) { are_same = are_same && *next++ == word; });
  });
  return are_same;
}

}  // namespace seamjit::exec
