#include "exec/spare_stack.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>
#include <exception>
#include <utility>

#include "exec/thread_state.h"
#include "interp/python.h"

namespace seamjit::exec {
namespace {

constexpr size_t kSpareStackBytes = size_t{64} << 20U;
constexpr size_t kStackGuardBytes = size_t{64} << 10U;
// Pages deeper than this go back to the system after each use.
constexpr size_t kResidentStackBytes = size_t{256} << 10U;

// From 3.14, CPython checks the stack's address too, and has to be told of a move.
struct PythonStackBounds {
  int (*set)(PyThreadState*, void*, size_t) = reinterpret_cast<decltype(set)>(
      dlsym(RTLD_DEFAULT, "PyUnstable_ThreadState_SetStackProtection"));
  void (*reset)(PyThreadState*) = reinterpret_cast<decltype(reset)>(
      dlsym(RTLD_DEFAULT, "PyUnstable_ThreadState_ResetStackProtection"));

  [[nodiscard]] bool CanMove() const { return set != nullptr || PY_VERSION_HEX < 0x030E0000; }
};

class SpareStack {
 public:
  SpareStack() = default;
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() {
    if (memory_ != nullptr && work_ == nullptr) munmap(memory_, kSpareStackBytes);
  }

  static SpareStack& OfThisThread() {
    static thread_local SpareStack stack;
    return stack;
  }

  bool TryRun(const std::function<void()>& work) {
    static const PythonStackBounds python;
    // A switch between greenlets copies the thread's stack as if it were all in one piece.
    if (work_ != nullptr || !python.CanMove() ||
        PyDict_GetItemString(PyImport_GetModuleDict(), "greenlet") != nullptr || !Map()) {
      return false;
    }
    ThreadState& thread = ThisThread();
    const StackBounds own = std::exchange(thread.stack, {memory_, kSpareStackBytes});
    if (python.set != nullptr) {
      python.set(PyThreadState_Get(), memory_ + kStackGuardBytes,
                 kSpareStackBytes - kStackGuardBytes);
    }
    work_ = &work;
    Switch();
    work_ = nullptr;
    // A call from C++ may return without the GIL.
    if (python.reset != nullptr) python.reset(PyGILState_GetThisThreadState());
    thread.stack = own;
    madvise(memory_, kSpareStackBytes - kResidentStackBytes, MADV_DONTNEED);
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    return true;
  }

 private:
  bool Map() {
    if (memory_ != nullptr) return true;
    void* memory = mmap(nullptr, kSpareStackBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return false;
    mprotect(memory, kStackGuardBytes, PROT_NONE);
    memory_ = static_cast<char*>(memory);
    return true;
  }

  void Switch() {
    // These are not members, since the library has little room for thread-local data.
    ucontext_t there;
    ucontext_t back;
    getcontext(&there);
    there.uc_stack.ss_sp = memory_;
    there.uc_stack.ss_size = kSpareStackBytes;
    there.uc_link = &back;
    makecontext(&there, Start, 0);
    mask_on_return_ = &back.uc_sigmask;
    swapcontext(&back, &there);
    mask_on_return_ = nullptr;
  }

  static void Start() {
    SpareStack& stack = OfThisThread();
    try {
      (*stack.work_)();
    } catch (const std::exception&) {
      stack.thrown_ = std::current_exception();
    }
    // Going back restores a signal mask, and the work may have changed it.
    pthread_sigmask(SIG_SETMASK, nullptr, stack.mask_on_return_);
  }

  char* memory_ = nullptr;
  const std::function<void()>* work_ = nullptr;
  std::exception_ptr thrown_;
  sigset_t* mask_on_return_ = nullptr;
};

}  // namespace

bool TryOnSpareStack(const std::function<void()>& work) {
  return SpareStack::OfThisThread().TryRun(work);
}

}  // namespace seamjit::exec
