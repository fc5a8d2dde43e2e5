#include "exec/kernels/eigen_loader.h"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <string>
#include <vector>

namespace seamjit::exec {
namespace {

// Widest first. The features are those that cmake/eigen_kernels.cmake compiles for.
std::vector<std::string> SupportedInstructionSets() {
  std::vector<std::string> sets;
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (avx512) sets.emplace_back("avx512");
  if (avx2) sets.emplace_back("avx2");
#endif
  sets.emplace_back("baseline");
  return sets;
}

// Of this library, whatever the working folder is by now. $ORIGIN would not do: in a program with a
// sanitizer, it is the sanitizer that calls dlopen.
std::string OwnFolder() {
  Dl_info symbol;
  void* library = nullptr;
  std::array<char, PATH_MAX> folder{};
  dladdr1(reinterpret_cast<void*>(&OwnFolder), &symbol, &library, RTLD_DL_LINKMAP);
  dlinfo(library, RTLD_DI_ORIGIN, folder.data());
  return folder.data();
}

const EigenTable* Load() {
  for (const std::string& set : SupportedInstructionSets()) {
    const std::string path = OwnFolder() + "/libseamjit_eigen_" + set + ".so";
    if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      return static_cast<const EigenTable*>(dlsym(library, kEigenTableSymbol));
    }
  }
  return nullptr;
}

}  // namespace

const EigenTable* EigenKernels() {
  static const EigenTable* const table = Load();
  return table;
}

}  // namespace seamjit::exec
