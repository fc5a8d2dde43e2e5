#include "host/host_thread.h"

#include <cxxabi.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "host/interpreter.h"

namespace seamjit::host {

constinit thread_local HostThread* this_host_thread = nullptr;

namespace {

class ThreadIndices {
 public:
  size_t Take() {
    const std::scoped_lock lock(mutex_);
    const size_t index = std::ranges::find(taken_, false) - taken_.begin();
    if (index == taken_.size()) taken_.push_back(false);
    taken_[index] = true;
    return index;
  }

  void Return(size_t index) {
    const std::scoped_lock lock(mutex_);
    taken_[index] = false;
  }

 private:
  std::mutex mutex_;
  std::vector<bool> taken_;
};

ThreadIndices& Indices() {
  static auto& indices = *new ThreadIndices();  // Threads may outlive static destructors.
  return indices;
}

void RetireThisThread(void* /*unused*/) {
  const std::unique_ptr<HostThread> thread(this_host_thread);
  // A thread that Python started has already lost its state.
  if (IsRunning() && PyGILState_GetThisThreadState() == thread->python) {
    if (PyGILState_Check() == 0) PyEval_RestoreThread(thread->python);
    PyGILState_Release(PyGILState_UNLOCKED);
  }
  Indices().Return(thread->index);
  this_host_thread = nullptr;
}

}  // namespace

HostThread& AdoptThisThread() {
  if (!IsRunning()) ThrowShutDown();
  // This claim on the thread's state lasts until the thread ends, whoever made the state.
  const PyGILState_STATE before = PyGILState_Ensure();
  this_host_thread = new HostThread{.python = PyThreadState_Get(), .index = Indices().Take()};
  if (before == PyGILState_UNLOCKED) PyEval_SaveThread();
  // Unlike a thread_local's destructor, this can be set again if a later destructor calls a script.
  // The main thread keeps its state for exit handlers.
  if (gettid() != getpid())
    abi::__cxa_thread_atexit(RetireThisThread, nullptr, &interpreter_is_running);
  return *this_host_thread;
}

}  // namespace seamjit::host
