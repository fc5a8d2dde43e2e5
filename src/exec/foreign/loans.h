// Arrays that C++ has lent to one call. Machine code uses them in place, under a token that stands
// for their owner. Python only ever sees copies, which are kept in step. Changes are written back.
#pragma once

#include <vector>

#include "exec/foreign/foreign_function.h"
#include "exec/memory_span.h"
#include "exec/thread_state.h"
#include "interp/value_type.h"

namespace seamjit::exec {

constexpr size_t kMaxLoans = 64;

// The owner of a call's nth array, while machine code has it.
PyObject* LoanToken(size_t number);
// Whether the value with these words is, or views, a lent array.
bool IsOnLoan(const interp::TypeHead& type, const interp::Word* words);

// An array over the memory in `words`, which `base` keeps alive. Rank 0 gives a record.
py::object ViewOfForeign(const ForeignType& type, const interp::Word* words, py::handle base);
// The same, for memory that has an owner in its words.
py::object ViewOfShared(const ForeignType& type, const interp::Word* words);

// Made and destroyed under the GIL, by the calling thread.
class Loans {
 public:
  Loans(const ForeignType& parameters, const interp::Word* arguments, ThreadState& thread);
  Loans(const Loans&) = delete;
  Loans& operator=(const Loans&) = delete;
  ~Loans();

  // What Python sees of the nth array.
  py::object Copy(size_t number);
  // Moves a value that is on loan into its copy.
  void MoveIntoCopy(const interp::TypeHead& type, interp::Word* words);

  // While this lives, the originals are up to date, and may be changed.
  class Recall {
   public:
    explicit Recall(Loans& loans);
    Recall(const Recall&) = delete;
    Recall& operator=(const Recall&) = delete;
    ~Recall();

    [[nodiscard]] void* Original(void* address) const;

   private:
    Loans& loans_;
  };

 private:
  struct Loan {
    const ForeignType* type;
    const interp::Word* words;
    MemorySpan span;
    py::object array = {};    // Of rank 1 for a record.
    intptr_t shift = 0;       // From the original to the copy. 0 for shared memory.
    intptr_t lent_shift = 0;  // To a second copy, which shows what the script has changed.
  };

  void CopyAllThatOverlap(Loan& first);
  void WriteBack() const;
  static void Transfer(const Loan& loan, bool back);

  std::vector<Loan> loans_;
  ThreadState& thread_;
  Loans* const outer_;
};

}  // namespace seamjit::exec
