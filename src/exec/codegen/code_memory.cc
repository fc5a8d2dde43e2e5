#include "exec/codegen/code_memory.h"

#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <new>
#include <utility>

#include "exec/settings.h"
#include "interp/frontend.h"

namespace seamjit::exec {
namespace {

// Its engine and part-filled pages. Counting this also keeps us under Linux's limit on mappings.
constexpr size_t kOverheadOfCode = size_t{64} << 10U;

std::atomic<size_t> loaded_code_bytes = 0;

// Maps memory as LLVM would, and gives it back. False if the system forbids the protection.
bool CanMapAs(size_t bytes, int protection) {
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (trial == MAP_FAILED) throw std::bad_alloc();
  const int error = mprotect(trial, bytes, protection) == 0 ? 0 : errno;
  munmap(trial, bytes);
  if (error == ENOMEM) throw std::bad_alloc();
  return error == 0;
}

}  // namespace

void RequireMemory(size_t bytes) { CanMapAs(bytes, PROT_READ | PROT_WRITE); }

void RequireCodeMemory() {
  if (std::cmp_greater_equal(loaded_code_bytes.load(), settings.max_code_bytes))
    throw interp::Unsupported("the process has reached its limit on machine code");
  if (!CanMapAs(1, PROT_READ | PROT_EXEC))
    throw interp::Unsupported("the system allows no executable memory");
}

CodeMemory::CodeMemory(size_t code_bytes) : bytes_(code_bytes + kOverheadOfCode) {
  loaded_code_bytes += bytes_;
}

CodeMemory::~CodeMemory() { loaded_code_bytes -= bytes_; }

}  // namespace seamjit::exec
