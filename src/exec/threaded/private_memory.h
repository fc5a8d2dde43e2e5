// One thread's memory for a shared loop: the arrays that its passes make, and its copies of the
// loop's scratch arrays. None of it is a Python object, so a worker needs no GIL.
#pragma once

#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exec/codegen/abi.h"
#include "exec/memory_span.h"
#include "ir/threading/threaded_loop.h"

namespace seamjit::exec {

class PrivateMemory;

struct WorkerContext : NativeContext {
  PrivateMemory* memory;
  int64_t runtime_fuel;  // For zeroing and kernels. Machine code keeps its own in a register.
};

class PrivateMemory {
 public:
  void Prepare(const ir::ThreadedLoop& loop, std::span<const MemorySpan> scratches);
  // The worker's words for its scratch arrays.
  void WriteOffsets(Word* words) const;

  // Neither throws. Null and false make the worker exit.
  void* NewArray(WorkerContext& context, int64_t allocation);
  bool RunKernel(WorkerContext& context, int64_t kernel);

  // Stores in the real arrays what this thread wrote, unless `latest` has a later pass's stamp, and
  // brings those stamps up to date. `latest` must be the first to do so.
  void WriteBackOver(PrivateMemory& latest) const;
  void ClearStamps();

 private:
  struct Array {
    std::array<char, ir::kArrayDataField> unused_fields;
    void* data;
    std::unique_ptr<void, void (*)(void*)> buffer{nullptr, std::free};
    int64_t capacity = 0;
  };

  struct Copy {
    ir::ThreadedLoop::Scratch scratch;
    MemorySpan real;
    // The items, then the stamps, with margins that keep other threads' cache lines away.
    std::vector<int64_t> storage;
    char* items;
    char* stamps;

    [[nodiscard]] int64_t StampAt(int64_t offset) const;
    void SetStamp(int64_t offset, int64_t stamp);
  };

  bool Redirect(Word& data, const Word* kernel, const int64_t* extents, const int64_t* strides,
                int64_t stamp, bool is_store);

  std::span<const ir::ThreadedLoop::Allocation> allocations_;
  std::vector<std::vector<Array>> arrays_;  // By allocation.
  std::vector<Copy> copies_;
};

// Where the scratch arrays are. Nothing if one cannot be copied, or not for less than `estimate`.
std::optional<std::vector<MemorySpan>> ScratchSpans(const ir::ThreadedLoop& loop,
                                                    std::span<const Word> inputs, int64_t trips,
                                                    int64_t estimate);

// A worker's rt.array_new and rt.kernel.
void* NewWorkerArray(WorkerContext* context, int64_t allocation);
bool RunWorkerKernel(WorkerContext* context, int64_t kernel);

}  // namespace seamjit::exec
