#include "host/watchdog.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "host/errors.h"
#include "host/interpreter.h"

namespace seamjit::host {
namespace {

// An exception can be lost, so it is sent again. This is also the time that `finally` blocks get.
constexpr std::chrono::milliseconds kRepeatEvery(20);

}  // namespace

// Whoever needs both takes the GIL first, and then the mutex.
class Watchdog {
 public:
  // Never destroyed, since its thread runs until the process ends.
  static Watchdog& Instance() {
    static Watchdog* instance = [] {
      pthread_atfork(nullptr, nullptr, [] { instance = new Watchdog(); });
      return new Watchdog();
    }();
    return *instance;
  }

  void Add(Watch& watch) {
    const std::scoped_lock lock(mutex_);
    if (!has_thread_) StartThread();
    watches_.push_back(&watch);
    Schedule(watch, watch.due_);
  }

  void Fire(Watch& watch) {
    const std::scoped_lock lock(mutex_);
    Schedule(watch, Clock::now());
  }

  // Whether the watch had fired.
  bool Remove(Watch& watch) {
    const std::scoped_lock lock(mutex_);
    std::erase(watches_, &watch);
    watch.thread_.interrupted = FiredOn(watch.thread_) != nullptr;
    return watch.has_fired_;
  }

  // The class of the exception that is due on `thread`, or null.
  PyObject* ExceptionFor(const HostThread& thread) {
    const std::scoped_lock lock(mutex_);
    const Watch* watch = FiredOn(thread);
    return watch != nullptr ? watch->exception_class_ : nullptr;
  }

  // Needs the GIL.
  void RepeatOn(const HostThread& thread) {
    const std::scoped_lock lock(mutex_);
    if (const Watch* watch = FiredOn(thread)) Send(*watch);
  }

 private:
  [[nodiscard]] const Watch* FiredOn(const HostThread& thread) const {
    const auto found = std::ranges::find_if(watches_, [&](const Watch* watch) {
      return &watch->thread_ == &thread && watch->has_fired_;
    });
    return found != watches_.end() ? *found : nullptr;
  }

  // Whether the watch is due. From then on, its thread begins no call.
  static bool MarkIfDue(Watch& watch) {
    if (watch.due_ > Clock::now()) return false;
    watch.has_fired_ = true;
    watch.thread_.interrupted = true;
    return true;
  }

  static void Send(const Watch& watch) {
    if (watch.interrupts_.shields > 0 || watch.thread_.python->async_exc != nullptr) return;
    watch.interrupts_.sent = watch.exception_class_;
    PyThreadState_SetAsyncExc(watch.thread_.python->thread_id, watch.exception_class_);
  }

  void Schedule(Watch& watch, Clock::time_point due) {
    watch.due_ = due;
    MarkIfDue(watch);
    if (due >= wake_at_) return;
    wake_at_ = due;
    rescheduled_.notify_one();
  }

  // It blocks every signal, so that the application's own threads get them.
  void StartThread() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
        &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
    std::thread(&Watchdog::Run, this).detach();
    has_thread_ = true;
  }

  void WaitUntilDue() {
    std::unique_lock lock(mutex_);
    while (std::ranges::count_if(watches_, [](Watch* watch) { return MarkIfDue(*watch); }) == 0) {
      wake_at_ = Clock::time_point::max();
      for (const Watch* watch : watches_) wake_at_ = std::min(wake_at_, watch->due_);
      rescheduled_.wait_until(lock, wake_at_);
    }
  }

  void Run() try {
    while (true) {
      WaitUntilDue();
      const Gil gil;
      const std::scoped_lock lock(mutex_);
      for (Watch* watch : watches_) {
        if (!MarkIfDue(*watch)) continue;
        Send(*watch);
        watch->due_ = Clock::now() + kRepeatEvery;
      }
    }
  } catch (const Error&) {
    return;  // Python has been shut down.
  }

  std::mutex mutex_;
  std::condition_variable rescheduled_;
  std::vector<Watch*> watches_;
  Clock::time_point wake_at_ = Clock::time_point::max();
  bool has_thread_ = false;
};

namespace {

// A script that swallows the exception in a loop would take each repeat inside its `try` too. So
// the exception's own finaliser sends the next one, which arrives as the handler ends.
py::object MakeExceptionClass(const char* name, py::handle base, const char* message) {
  const auto repeat = [] {
    if (this_host_thread != nullptr) Watchdog::Instance().RepeatOn(*this_host_thread);
  };
  py::dict members;
  members["__del__"] = py::staticmethod(py::cpp_function(repeat));
  members["__str__"] = py::staticmethod(py::cpp_function([message] { return message; }));
  py::object made = Steal(PyErr_NewException(name, base.ptr(), members.ptr()));
  if (!made) throw py::error_already_set();
  return made;
}

PyObject* ExceptionClass(Watch::Cause cause) {
  static std::atomic<PyObject*> cancelled = nullptr;
  static std::atomic<PyObject*> deadline = nullptr;
  if (deadline == nullptr) {
    WithPython([] {
      // Not an Exception, so that `except Exception` lets it through.
      cancelled =
          MakeExceptionClass("seamjit.Cancelled", PyExc_BaseException, "the call was cancelled")
              .release()
              .ptr();
      deadline = MakeExceptionClass("seamjit.DeadlineExceeded", cancelled.load(),
                                    "the call ran past its deadline")
                     .release()
                     .ptr();
    });
  }
  return cause == Watch::Cause::kDeadline ? deadline : cancelled;
}

}  // namespace

Watch::Watch(Cause cause, Clock::time_point due)
    : exception_class_(ExceptionClass(cause)), due_(due) {
  Watchdog::Instance().Add(*this);
}

Watch::~Watch() {
  if (!Watchdog::Instance().Remove(*this) || !IsRunning()) return;
  const Gil gil;
  const exec::InterruptShield drops_what_is_pending;
}

void Watch::Fire() { Watchdog::Instance().Fire(*this); }

void ThrowIfInterrupted(HostThread& thread) {
  if (!thread.interrupted) return;
  PyObject* exception_class = Watchdog::Instance().ExceptionFor(thread);
  if (exception_class == nullptr) return;
  const Gil gil;
  PyErr_SetNone(exception_class);
  ThrowPythonError();
}

}  // namespace seamjit::host
