// Turns LLVM IR text into a function pointer. The only file that knows llvmlite.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "exec/codegen/abi.h"
#include "exec/codegen/code_memory.h"
#include "interp/python.h"

namespace seamjit::exec {

struct Symbol {
  std::string name;
  void* address;
};

// Owns its code. Use it with the GIL held; errors are thrown as py::error_already_set.
class MachineCode {
 public:
  enum class Passes : uint8_t {
    kAll,
    kLinear,         // A fifth of the time. Our own passes have done most of what the others would.
    kRegistersOnly,  // For text that is in vectors already.
    kNone,           // And the quickest code generator.
  };

  // `symbols` are those that the process does not export. A name always has the same address.
  MachineCode(const std::string& llvm_text, std::span<const Symbol> symbols, bool uses_cache,
              Passes passes = Passes::kAll);
  ~MachineCode();
  MachineCode(const MachineCode&) = delete;
  MachineCode& operator=(const MachineCode&) = delete;
  [[nodiscard]] NativeFunction entry() const { return entry_; }

  // False for a text that gets no passes, whichever are asked for.
  static bool MayBeOptimised(const std::string& llvm_text);
  static std::string Assembly(const std::string& llvm_text);

 private:
  std::optional<CodeMemory> memory_;
  py::object engine_;
  NativeFunction entry_ = nullptr;
};

// Throws interp::Unsupported if it is already known that nothing can be compiled.
void RequireMachineCode();

// The first compilation does this anyway.
void LoadLlvm();

// Whether the fma intrinsic is one instruction here, and not a slow library call.
bool HostHasFma();

}  // namespace seamjit::exec
