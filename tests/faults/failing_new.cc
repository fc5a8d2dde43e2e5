// Preloaded, this makes one chosen `new` of seamjit's own fail. LLVM's could not survive that.
#include <link.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

namespace {

std::atomic<long> until_failure = 0;

int HoldsAddress(dl_phdr_info* library, std::size_t /*size*/, void* address) {
  if (std::strstr(library->dlpi_name, "libseamjit") == nullptr) return 0;
  const auto offset = reinterpret_cast<ElfW(Addr)>(address) - library->dlpi_addr;
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    if (offset - library->dlpi_phdr[i].p_vaddr < library->dlpi_phdr[i].p_memsz) return 1;
  }
  return 0;
}

bool IsSeamjit(void* caller) { return dl_iterate_phdr(HoldsAddress, caller) != 0; }

}  // namespace

// Gives what was left of the previous count. Zero makes nothing fail.
extern "C" long fail_allocation(long number) { return until_failure.exchange(number); }

void* operator new(std::size_t size) {
  const bool fails =
      until_failure > 0 && IsSeamjit(__builtin_return_address(0)) && --until_failure == 0;
  void* memory = fails ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
