// A jitted function as C++ calls it: with unboxed arguments, lent arrays and, wherever its machine
// code allows, no GIL.
#pragma once

#include <array>
#include <optional>

#include "exec/foreign/loans.h"
#include "exec/jit_function.h"
#include "exec/regions/region.h"
#include "exec/regions/witnesses.h"

namespace seamjit::exec {

inline bool IsBoxedByCaller(const ForeignType& type) {
  return type.shape == Shape::kText || type.shape == Shape::kList;
}

// One call. It ends with the GIL as it found it.
struct DirectCall {
  DirectCall(PyThreadState* python, const Word* arguments, detail::Receiver receiver)
      : arguments(arguments), receiver(receiver), gil(python), had_gil(gil.IsHeld()) {}
  DirectCall(const DirectCall&) = delete;
  DirectCall& operator=(const DirectCall&) = delete;
  ~DirectCall() {
    if (!objects.empty()) gil.Hold();
    if (!gil.IsHeld()) return;
    ++ThisThread().reentries;
    result = py::object();
    objects.clear();
    loans.reset();
    if (!had_gil) gil.Release();
  }

  const Word* arguments;
  // Before TryMachineCode, `arguments` become these, where each text and list is its object.
  std::vector<Word> words;
  std::vector<py::object> objects;
  detail::Receiver receiver;
  GilState gil;
  const bool had_gil;
  std::optional<Loans> loans;
  py::object result;
};

enum class DirectOutcome : uint8_t {
  kNotRun,
  kReceived,  // The receiver has had the result.
  kBoxed,     // The GIL is held, and the call has its result, or null with an exception set.
};

class DirectFunction {
 public:
  // What one thread needs to call one version with no GIL. It changes only under the GIL.
  struct Shortcut {
    std::shared_ptr<Region> region;
    std::vector<Word> inputs;
    std::vector<PyObject*> input_values;
    std::vector<Word>
        accepted_headers;  // The latest extents and strides, where arguments have them.
    Witnesses witnesses;
    std::atomic<int64_t> entries = 0;
    int bare_chances = 0;  // How many more bare runs may be abandoned.

    void CountEntry() {
      entries.store(entries.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }
  };
  using BareWords = std::array<Word, 64>;

  DirectFunction(py::object jitted, detail::Signature signature);

  // These two do not need the GIL. The first runs code that only computes, with no record of the
  // call, and gives the result's words. After a null, the call has yet to be made.
  const Word* TryBare(Shortcut& shortcut, const PyThreadState& python, const Word* arguments,
                      BareWords& words) const {
    if (shortcut.bare_chances == 0 || !shortcut.witnesses.Agree(python) ||
        !ReadArguments(shortcut, arguments, words.data())) {
      return nullptr;
    }
    if (!shortcut.region->EnterBare(words.data(), shortcut.inputs.data()) ||
        words[0].pointer != nullptr) {
      --shortcut.bare_chances;
      return nullptr;
    }
    shortcut.CountEntry();
    return &words[1];
  }
  DirectOutcome TryShortcut(Shortcut& shortcut, DirectCall& call);

  // The rest need the GIL. This one compiles if it is time, and mends the shortcut.
  DirectOutcome TryMachineCode(Shortcut& shortcut, DirectCall& call);
  // For when that did not run: an ordinary call.
  void CallBoxed(DirectCall& call, const py::tuple& arguments);
  // Compiles for these arguments, and from now on never during a call.
  void CompileAhead(const Word* arguments);

  // For an owner that has only this one shortcut.
  int Traverse(const Shortcut& shortcut, visitproc visit, void* arg) const;

  [[nodiscard]] Stats& stats() const { return AsJitFunction(jitted_.ptr())->program->stats; }

 private:
  struct Leaf {
    const ForeignType* type;
    size_t offset;
    size_t header_words;
  };

  static bool HasLayoutOf(const interp::ValueType& entered, const ForeignType& type,
                          const Word* words);
  DirectOutcome Run(Shortcut& shortcut, DirectCall& call);
  bool ReadArguments(Shortcut& shortcut, const Word* arguments, Word* words) const;
  bool Choose(Shortcut& shortcut, const Word* arguments) const;
  void Compile(const Word* arguments, bool whatever_it_gains);
  void Resume(DirectCall& call, Departure& departure);

  const py::object jitted_;
  const detail::Signature signature_;
  std::vector<Leaf> leaves_;
  bool has_loans_ = false;
  bool has_objects_ = false;
  Unit* unit_ = nullptr;
  EntryPoint entry_;
  int escapes_ = 0;  // Calls in which Python needed a lent array, less those since in which not.
};

[[gnu::always_inline]] inline bool DirectFunction::ReadArguments(Shortcut& shortcut,
                                                                 const Word* arguments,
                                                                 Word* words) const {
  const Region& region = *shortcut.region;
  Word* next = words;
  for (const Leaf& leaf : leaves_) {
    const auto [type, offset, header_words] = leaf;
    const Word* from = arguments + offset;
    if (type->shape != Shape::kArray) {
      if (type->number == detail::Number::kUint64 && from->integer < 0) return false;
      *next++ = from[0];
      if (type->number >= detail::Number::kComplex64) *next++ = from[1];
      continue;
    }
    next[interp::kData] = *from;
    next += interp::kFirstExtent;
    Word* accepted = &shortcut.accepted_headers[offset + detail::kArrayExtents];
    bool is_new = false;
    for (size_t i = 0; i < header_words; ++i) {
      *next = from[detail::kArrayExtents + i];
      is_new |= (next++)->integer != accepted[i].integer;
    }
    if (!is_new) continue;
    if (!HasLayoutOf(region.spec().entry_types[&leaf - leaves_.data()], *type, from)) return false;
    std::copy_n(from + detail::kArrayExtents, header_words, accepted);
  }
  return region.ArraysAreApart(words, shortcut.inputs.data());
}

}  // namespace seamjit::exec
