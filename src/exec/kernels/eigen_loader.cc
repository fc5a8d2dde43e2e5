#include "exec/kernels/eigen_loader.h"

#include <dlfcn.h>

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

const EigenTable* Load() {
  for (const std::string& set : SupportedInstructionSets()) {
    // The loader expands $ORIGIN to this library's folder, whatever the working folder is by now.
    const std::string path = "$ORIGIN/libseamjit_eigen_" + set + ".so";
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
