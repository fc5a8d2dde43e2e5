#include "exec/compiler_turn.h"

#include <chrono>
#include <thread>
#include <utility>

namespace seamjit::exec {
namespace {

// The GIL guards these.
int all_turns = 0;
int all_forks = 0;
bool is_exiting = false;
PyObject* fork_lock = nullptr;

thread_local int own_turns = 0;
thread_local int own_forks = 0;
thread_local bool is_exiting_here = false;
thread_local py::handle taken_fork_lock;

// Gives up in the end, since a finaliser on the other thread may need a lock that this one holds.
void WaitUntil(bool (*is_ready)()) {
  constexpr std::chrono::seconds kPatience{30};
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!is_ready() && std::chrono::steady_clock::now() < deadline) {
    const py::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void AwaitOtherTurns() {
  WaitUntil([] { return all_turns == own_turns; });
}

void BeforeFork() {
  ++all_forks;
  ++own_forks;
  AwaitOtherTurns();
  if (fork_lock == nullptr) return;
  const py::handle lock = fork_lock;
  lock.attr("acquire")();
  taken_fork_lock = lock;
}

void AfterFork() {
  if (own_forks == 0) return;
  --all_forks;
  --own_forks;
  if (const py::handle lock = std::exchange(taken_fork_lock, {})) lock.attr("release")();
}

void AfterForkInChild() {
  all_turns = own_turns;
  all_forks = own_forks;
  is_exiting = is_exiting_here;
  AfterFork();
}

void BeforeExit() {
  is_exiting = is_exiting_here = true;
  AwaitOtherTurns();
}

}  // namespace

CompilerTurn::CompilerTurn() {
  WaitUntil([] { return all_forks == 0 || own_forks != 0 || own_turns != 0; });
  ++all_turns;
  ++own_turns;
}

CompilerTurn::~CompilerTurn() {
  --all_turns;
  --own_turns;
}

void AwaitTurnsAtForkAndExit() {
  py::module_::import("os").attr("register_at_fork")(
      py::arg("before") = py::cpp_function(BeforeFork),
      py::arg("after_in_parent") = py::cpp_function(AfterFork),
      py::arg("after_in_child") = py::cpp_function(AfterForkInChild));
  py::module_::import("atexit").attr("register")(py::cpp_function(BeforeExit));
}

void HoldAcrossFork(py::object lock) { Py_XSETREF(fork_lock, lock.release().ptr()); }

bool IsAnotherThreadExiting() { return is_exiting && !is_exiting_here; }

}  // namespace seamjit::exec
