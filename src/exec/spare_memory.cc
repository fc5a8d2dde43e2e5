#include "exec/spare_memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <utility>

namespace seamjit::exec {
namespace {

// Never touched, so it takes only addresses.
constexpr size_t kSpareMemoryBytes = size_t{4} << 20U;
void* spare_memory = MAP_FAILED;

}  // namespace

void SetMemoryAside() {
  if (spare_memory != MAP_FAILED) return;
  spare_memory =
      mmap(nullptr, kSpareMemoryBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

bool FreeSpareMemory() {
  return spare_memory != MAP_FAILED &&
         munmap(std::exchange(spare_memory, MAP_FAILED), kSpareMemoryBytes) == 0;
}

bool HasMemoryToSpare(size_t bytes) {
  SetMemoryAside();
  // Python's allocator falls back on this one. The compiler would drop a trial that is not
  // volatile.
  void* volatile trial = std::malloc(bytes);  // NOLINT(cppcoreguidelines-no-malloc)
  const bool has_memory = trial != nullptr;
  std::free(trial);  // NOLINT(cppcoreguidelines-no-malloc)
  if (!has_memory) FreeSpareMemory();
  return has_memory;
}

}  // namespace seamjit::exec
