#include "exec/threaded/private_memory.h"

#include <algorithm>
#include <cstring>

#include "exec/kernels/array_kernels.h"
#include "interp/layout/known_python.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

static_assert(!interp::kIsPythonKnown || (ir::kArrayDataField == interp::offsets::kArrayData));

// A larger array is left to the loop itself, which can report that memory ran out.
constexpr int64_t kMostPrivateBytes = int64_t{1} << 28;
// Fresh pages are zero already, and only cost something if they are used.
constexpr int64_t kFreshPageBytes = int64_t{4} << 20;
constexpr int64_t kMostScratchItems = int64_t{1} << 20;
constexpr int64_t kScratchMargin = 128;

// Stops at the first offset that `visit` refuses.
template <typename Visit>
bool AllOffsets(int64_t rank, const int64_t* extents, const int64_t* strides, int64_t offset,
                const Visit& visit) {
  if (rank == 0) return visit(offset);
  for (int64_t i = 0; i < extents[0]; ++i, offset += strides[0]) {
    if (!(rank == 1 ? visit(offset)
                    : AllOffsets(rank - 1, extents + 1, strides + 1, offset, visit)))
      return false;
  }
  return true;
}

}  // namespace

int64_t PrivateMemory::Copy::StampAt(int64_t offset) const {
  if (scratch.item_size == 8) return *reinterpret_cast<const int64_t*>(stamps + offset);
  return *reinterpret_cast<const int32_t*>(stamps + (offset * (4 >> (scratch.item_size / 2))));
}

// NOLINTNEXTLINE(readability-make-member-function-const)
void PrivateMemory::Copy::SetStamp(int64_t offset, int64_t stamp) {
  if (scratch.item_size == 8) {
    *reinterpret_cast<int64_t*>(stamps + offset) = stamp;
  } else {
    *reinterpret_cast<int32_t*>(stamps + (offset * (4 >> (scratch.item_size / 2)))) =
        static_cast<int32_t>(stamp);
  }
}

void PrivateMemory::Prepare(const ir::ThreadedLoop& loop, std::span<const MemorySpan> scratches) {
  allocations_ = loop.allocations;
  for (const auto& allocation : allocations_) arrays_.emplace_back(allocation.held + 1);
  for (size_t i = 0; i < scratches.size(); ++i) {
    Copy& copy = copies_.emplace_back(Copy{loop.scratches[i], scratches[i], {}, nullptr, nullptr});
    const int64_t bytes = (copy.real.end - copy.real.begin + 7) / 8 * 8;
    copy.storage.resize(((bytes * (1 + copy.scratch.Spread())) + (3 * kScratchMargin)) / 8);
    copy.items = reinterpret_cast<char*>(copy.storage.data()) + kScratchMargin;
    copy.stamps = copy.items + bytes + kScratchMargin;
  }
}

void PrivateMemory::WriteOffsets(Word* words) const {
  for (const Copy& copy : copies_) {
    words++->integer = reinterpret_cast<intptr_t>(copy.items) - copy.real.begin;
    words++->integer =
        reinterpret_cast<intptr_t>(copy.stamps) - (copy.real.begin * copy.scratch.Spread());
  }
}

void* PrivateMemory::NewArray(WorkerContext& context, int64_t allocation) {
  const auto [rank, held_count] = allocations_[allocation];
  const bool is_zeroed = context.words[0].integer != 0;
  const Word* extents = context.words + 1;
  const std::span<const Word> strides(extents + rank, rank);
  const std::span<const Word> held(extents + (2 * rank), held_count);
  int64_t bytes = 16;  // The item's size is the least stride.
  for (const Word stride : strides) {
    if (stride.integer > 0) bytes = std::min(bytes, stride.integer);
  }
  for (const Word extent : std::span(extents, rank)) {
    if (extent.integer < 0 || extent.integer > kMostPrivateBytes / bytes) return nullptr;
    bytes *= std::max<int64_t>(extent.integer, 1);
  }
  if (is_zeroed) context.runtime_fuel -= bytes / 8;
  if (context.runtime_fuel <= 0) return nullptr;
  Array& array = *std::ranges::find_if(arrays_[allocation], [&](const Array& spare) {
    return std::ranges::none_of(held, [&](Word word) { return word.pointer == &spare; });
  });
  if (bytes > array.capacity || (is_zeroed && bytes >= kFreshPageBytes)) {
    array.buffer.reset(std::calloc(bytes, 1));
    array.data = array.buffer.get();
    array.capacity = array.data != nullptr ? bytes : 0;
  } else if (is_zeroed) {
    std::memset(array.data, 0, bytes);
  }
  return array.data != nullptr ? &array : nullptr;
}

// Sends a kernel's block to this thread's copy, if it is in a scratch array.
bool PrivateMemory::Redirect(Word& data, const Word* kernel, const int64_t* extents,
                             const int64_t* strides, int64_t stamp, bool is_store) {
  const int64_t item_size = kernel[0].integer;
  const auto rank = static_cast<int>(kernel[1].integer);
  const MemorySpan block = SpanOf(data.pointer, rank, extents, strides, item_size);
  for (Copy& copy : copies_) {
    if (!block.Overlaps(copy.real)) continue;
    if (block.begin < copy.real.begin || block.end > copy.real.end ||
        item_size != copy.scratch.item_size) {
      return false;
    }
    const int64_t start = data.integer - copy.real.begin;
    data.pointer = copy.items + start;
    return AllOffsets(rank, extents, strides, start, [&](int64_t offset) {
      if ((offset & (item_size - 1)) != 0) return false;
      if (is_store) copy.SetStamp(offset, stamp);
      return copy.StampAt(offset) == stamp;
    });
  }
  return true;
}

bool PrivateMemory::RunKernel(WorkerContext& context, int64_t kernel) {
  const int64_t stamp = context.words[0].integer;
  Word* words = context.words + 1;
  const bool is_copy = kernel == ir::ThreadedLoop::kCopy;
  const int64_t rank = words[1].integer;
  const int64_t* extents = &words[is_copy ? 4 : 5].integer;
  if (context.runtime_fuel <= 0 ||
      (is_copy && !Redirect(words[3], words, extents, extents + (2 * rank), stamp, false)) ||
      !Redirect(words[2], words, extents, extents + rank, stamp, true)) {
    return false;
  }
  try {
    const int64_t work = is_copy ? CopyKernel(words) : FillKernel(words);
    context.runtime_fuel -= work;
    return work != kKernelFailed;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void PrivateMemory::WriteBackOver(PrivateMemory& latest) const {
  for (size_t i = 0; i < copies_.size(); ++i) {
    const Copy& copy = copies_[i];
    const int64_t size = copy.scratch.item_size;
    for (int64_t offset = 0; offset < copy.real.end - copy.real.begin; offset += size) {
      const int64_t stamp = copy.StampAt(offset);
      if (stamp == 0 || stamp < latest.copies_[i].StampAt(offset)) continue;
      latest.copies_[i].SetStamp(offset, stamp);
      std::memcpy(BytesAt(copy.real.begin + offset), copy.items + offset, size);
    }
  }
}

void PrivateMemory::ClearStamps() {
  for (Copy& copy : copies_)
    std::memset(copy.stamps, 0, (copy.real.end - copy.real.begin) * copy.scratch.Spread());
}

std::optional<std::vector<MemorySpan>> ScratchSpans(const ir::ThreadedLoop& loop,
                                                    std::span<const Word> inputs, int64_t trips,
                                                    int64_t estimate) {
  // Setting up and writing back an item costs each thread about this many ops.
  constexpr int64_t kItemCost = 32;
  std::vector<MemorySpan> spans;
  int64_t items = 0;
  for (const ir::ThreadedLoop::Scratch& scratch : loop.scratches) {
    auto* owner = static_cast<PyObject*>(inputs[loop.InputNumber(scratch.owner)].pointer);
    if (owner == nullptr || !PyArray_CheckExact(owner) || trips >= INT32_MAX) return std::nullopt;
    auto* array = reinterpret_cast<PyArrayObject*>(owner);
    if (!PyArray_ISONESEGMENT(array) || PyArray_ITEMSIZE(array) != scratch.item_size)
      return std::nullopt;
    spans.push_back(SpanOf(PyArray_DATA(array), PyArray_NDIM(array), PyArray_DIMS(array),
                           PyArray_STRIDES(array), scratch.item_size));
    items += (spans.back().end - spans.back().begin) / scratch.item_size;
  }
  if (items > kMostScratchItems || (!loop.ignores_cost && items > estimate / kItemCost / 4))
    return std::nullopt;
  return spans;
}

void* NewWorkerArray(WorkerContext* context, int64_t allocation) {
  return context->memory->NewArray(*context, allocation);
}

bool RunWorkerKernel(WorkerContext* context, int64_t kernel) {
  return context->memory->RunKernel(*context, kernel);
}

}  // namespace seamjit::exec
