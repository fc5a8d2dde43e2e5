// Makes sure of the memory that LLVM and its output need. LLVM ends the process when it runs out,
// and says nothing when its pages cannot be made executable. Use these with the GIL held.
#pragma once

#include <cstddef>

namespace seamjit::exec {

// Throws std::bad_alloc unless the process could grow by this much.
void RequireMemory(size_t bytes);

// Throws interp::Unsupported if no more machine code may be loaded.
void RequireCodeMemory();

// Counts one piece of machine code against the limit for the process, for as long as this lives.
class CodeMemory {
 public:
  explicit CodeMemory(size_t code_bytes);
  CodeMemory(const CodeMemory&) = delete;
  CodeMemory& operator=(const CodeMemory&) = delete;
  ~CodeMemory();

 private:
  size_t bytes_;
};

}  // namespace seamjit::exec
