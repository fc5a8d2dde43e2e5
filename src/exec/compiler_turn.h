// Keeps a fork, the end of the process and signal handlers from landing in the middle of a compile.
#pragma once

#include "interp/interrupts.h"

namespace seamjit::exec {

// A stretch of compiling. Any number of threads may have one. Needs the GIL, and may drop it.
class CompilerTurn {
 public:
  CompilerTurn();
  ~CompilerTurn();
  CompilerTurn(const CompilerTurn&) = delete;
  CompilerTurn& operator=(const CompilerTurn&) = delete;

 private:
  interp::DeferredSignals deferred_;
};

// From now on a fork, and the interpreter's exit, wait until other threads' turns have ended.
void AwaitTurnsAtForkAndExit();

// A fork then also takes this lock, which others use too, so that no child inherits it held.
void HoldAcrossFork(py::object lock);

// Whether another thread is ending the process, which destroys LLVM's globals.
bool IsAnotherThreadExiting();

}  // namespace seamjit::exec
