// How machine code and the runtime call each other.
#pragma once

#include <cstdint>

#include "interp/word.h"
#include "seamjit/detail/type.h"

namespace seamjit::exec {

using interp::Word;

struct ForeignTarget {
  detail::Thunk thunk;
  void* function;
};

// The start of the runtime's record of one entry into a region.
struct NativeContext {
  int64_t fuel;            // Up to date whenever machine code calls a graph, returns or exits.
  Word* words;             // Carries operands and results.
  const Word* inputs;      // For `input` ops.
  void* const* constants;  // For `object` ops. The first is the unbound value.
  const ForeignTarget* foreign_targets;
  // While these two agree, no C++ function has called Python.
  const int64_t* reentries;
  int64_t known_reentries;
  void* const* doomed;  // Points to a null unless an object awaits its finaliser.
  bool is_bare;  // There is no more to the record, so a safepoint or an exit abandons the run.
  int64_t passes_until_look = 4;  // Then a timed safepoint looks at the clock.
  int64_t array_work = 0;         // Since interrupts were last served.
  // Before a call that may run Python unasked: a count, and the objects that an exit would restore.
  const Word* held = nullptr;
};

// Array kernels spend no fuel, so they serve interrupts themselves after this much work.
constexpr int64_t kArrayWorkPerSafepoint = int64_t{1} << 25;

// A compiled graph. True if it returned, with its results in the words; false if it exited.
using NativeFunction = bool (*)(NativeContext*);
constexpr const char* kEntrySymbol = "seamjit_entry";

// As the number of float arithmetic: it may be regrouped, fused or approximated.
constexpr int64_t kInexact = 2;

// Machine code calls these symbols, which the runtime supplies:
//   R    seamjit_rt_<name>(NativeContext*, int64_t number)   for op rt.<name>
//   void seamjit_release_last(void* object)
//   bool seamjit_safepoint(NativeContext*, int64_t site, int64_t frees_gil)    false means exit
//   bool seamjit_after_foreign(NativeContext*, int64_t call, bool returned)    throw or re-entry
//   bool seamjit_spares_check(NativeContext*)                                  in tests only
//   void seamjit_exit(NativeContext*, int64_t graph, snapshot, blame, releases, ...)
// An exit passes the words of its snapshot's values, and then its `releases` objects.
// `blame` is the exit's site times kBlameSiteFactor, plus its reason.
constexpr int64_t kBlameSiteFactor = 256;

}  // namespace seamjit::exec
