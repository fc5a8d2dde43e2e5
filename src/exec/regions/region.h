// A function or loop, compiled for one set of types.
#pragma once

#include <set>
#include <string>

#include "exec/codegen/llvm_text.h"
#include "exec/codegen/staged_code.h"
#include "exec/regions/activation.h"
#include "exec/regions/entry_reader.h"
#include "exec/regions/region_spec.h"

namespace seamjit::exec {

// Runs the specialised passes on a copy of the graphs.
LlvmModule Optimise(const RegionSpec& spec, ir::PassContext context);

class Region {
 public:
  Region(RegionSpec spec, const LlvmModule& module, StagedCode::Start start);

  // Keeps a version alive while it runs, under the GIL. Copying its shared_ptr would cost more.
  class Pin {
   public:
    explicit Pin(Region& region) : region_(region) { ++region.pins_; }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    [[gnu::always_inline]] ~Pin() {
      if (--region_.pins_ == 0 && region_.retired_self_) Free(region_);
    }
    Region* operator->() const { return &region_; }

   private:
    Region& region_;
  };
  // For a version that is leaving its entry point.
  static void Retire(const std::shared_ptr<Region>& region) {
    if (region && region->pins_ > 0) region->retired_self_ = region;
  }

  enum class Outcome : uint8_t { kMismatch, kReturned, kLeft };

  // Unless the types differ, takes over the registers and runs. Then either `result` or `departure`
  // is filled.
  Outcome Run(PyObject** registers, ThreadState& thread, PyObject*& result, Departure& departure) {
    return RunAndEmpty(registers, registers, thread, result, departure);
  }
  // The same, for registers that stay the caller's.
  Outcome RunOnBorrowed(PyObject* const* registers, ThreadState& thread, PyObject*& result,
                        Departure& departure) {
    return RunAndEmpty(registers, nullptr, thread, result, departure);
  }
  bool Accepts(PyObject* const* registers) const;

  // The steps of Run, for a caller that has no registers. Only ReadInputs needs the GIL.
  bool ReadInputs(PyObject* const* registers, Word* inputs, PyObject** values) const;
  [[nodiscard]] bool ArraysAreApart(const Word* words, const Word* inputs) const {
    return arrays_.empty() || SpansAreApart(words, inputs);
  }
  bool Enter(Activation& activation, Word* words, const Word* inputs, PyObject** values);

  // For code that only computes. False if it was abandoned, having changed nothing but `words`.
  bool EnterBare(Word* words, const Word* inputs) const {
    NativeContext context{};
    context.fuel = kFuel;
    context.words = words;
    context.inputs = inputs;
    context.constants = reinterpret_cast<void* const*>(spec_.constants.data());
    context.is_bare = true;
    context.passes_until_look = INT64_MAX;
    return code_.entry()(&context);
  }

  [[nodiscard]] bool only_computes() const { return only_computes_; }
  [[nodiscard]] size_t word_count() const { return word_count_; }
  [[nodiscard]] bool starts_without_gil() const { return starts_without_gil_; }
  [[nodiscard]] const RegionSpec& spec() const { return spec_; }
  [[nodiscard]] size_t fingerprint() const { return fingerprint_; }

 private:
  struct EntryArray {
    bool is_input;
    int first_word;
    int rank;
    int item_size;
    int alias_set;
    bool written;
  };

  static void Free(Region& retired);
  // A small function's call is mostly these, so they are compiled into one piece.

  [[gnu::always_inline]] inline bool ReadUsual(PyObject* const* registers, Word* words,
                                               Word* inputs, PyObject** values, bool commit) const;
  [[gnu::always_inline]] inline bool Execute(Activation& activation, Word* words,
                                             const Word* inputs, PyObject** values);
  [[gnu::noinline]] bool Read(PyObject* const* registers, Word* words, Word* inputs,
                              PyObject** values, bool commit) const;
  Outcome RunAndEmpty(PyObject* const* registers, PyObject** emptied, ThreadState& thread,
                      PyObject*& result, Departure& departure);
  void FindArrays(const interp::ValueType& type, bool is_input, int& word);
  [[nodiscard]] bool SpansAreApart(const Word* words, const Word* inputs) const;
  void FinishDraft(Activation& activation);
  void Learn(const Activation& activation);

  const RegionSpec spec_;
  const size_t fingerprint_;
  StagedCode code_;
  const bool starts_without_gil_;
  const bool only_computes_;
  size_t word_count_;
  const EntryReader reader_{spec_};
  size_t input_count_ = spec_.inputs.size();
  int pins_ = 0;
  std::shared_ptr<Region> retired_self_;
  std::vector<Register> passed_;  // The registers that machine code takes over.
  std::vector<EntryArray> arrays_;
  std::array<std::vector<ForeignTarget>, 2> foreign_targets_;  // By whether the script has copies.
  std::set<std::pair<Feedback*, ir::Reason>> blamed_;
};

}  // namespace seamjit::exec
