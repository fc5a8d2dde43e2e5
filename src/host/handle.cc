// What stands behind a seamjit::Function.
#include <array>
#include <atomic>

#include "exec/foreign/direct_function.h"
#include "host/errors.h"
#include "host/from_python.h"
#include "host/globals.h"
#include "host/host_thread.h"
#include "host/interpreter.h"
#include "host/records.h"
#include "host/to_python.h"
#include "seamjit/script.h"

namespace seamjit {
namespace host {

using detail::Word;
using exec::DirectOutcome;

class Handle {
 public:
  Handle(std::shared_ptr<ScriptState> script, std::string name, detail::Signature signature)
      : script_(std::move(script)), name_(std::move(name)), signature_(std::move(signature)) {
    Current();
  }

  void Call(const Word* arguments, detail::Receiver receiver) {
    if (!IsRunning()) ThrowShutDown();
    HostThread& thread = ThisHostThread();
    if (thread.interrupted.load(std::memory_order_relaxed)) ThrowIfInterrupted(thread);
    Lane* lane = thread.index < lanes_.size() ? lanes_[thread.index].get() : nullptr;
    if (lane == nullptr || lane->is_busy) return CallOnNewLane(thread, arguments, receiver);
    CallOn(*lane, thread, arguments, receiver);
  }

  void CompileAhead(const Word* arguments) {
    std::vector<py::object> objects;
    Current()->CompileAhead(WithObjects(arguments, objects).data());
    ++epoch_;
  }

  Stats Count() {
    const exec::Stats& own = Current()->stats();
    Stats stats{own.calls + passing_calls_, own.compilations, own.native_entries, own.exits,
                own.fallback_calls};
    for (const std::unique_ptr<Lane>& lane : lanes_) {
      if (!lane) continue;
      stats.calls += lane->calls.load(std::memory_order_relaxed);
      if (lane->function == function_) stats.native_entries += lane->shortcut.entries;
    }
    return stats;
  }

 private:
  // One thread's way in. Only that thread changes it, so calls share no memory that they write.
  struct alignas(64) Lane {
    std::shared_ptr<exec::DirectFunction> function;
    exec::DirectFunction::Shortcut shortcut;
    uint64_t version = 0;
    std::atomic<int64_t> calls = 0;
    bool is_busy = false;
  };

  [[nodiscard]] uint64_t Version() const {
    return script_->generation.load(std::memory_order_relaxed) +
           epoch_.load(std::memory_order_relaxed);
  }

  std::shared_ptr<exec::DirectFunction> Current() {
    const uint64_t generation = script_->generation;
    if (function_ && generation == generation_) return function_;
    const py::object value = GlobalOf(*script_, name_);
    if (PyCallable_Check(value.ptr()) == 0) {
      throw py::type_error("'" + name_ + "' is not a function, but of type " +
                           Py_TYPE(value.ptr())->tp_name);
    }
    py::object jitted =
        py::module_::import("seamjit._scripts")
            .attr("jit_for_handle")(value, signature_.parameters.items.size(), name_);
    auto function = std::make_shared<exec::DirectFunction>(std::move(jitted), signature_);
    generation_ = generation;
    return function_ = std::move(function);
  }

  // The arguments, with each text and list replaced by its object.
  std::vector<Word> WithObjects(const Word* arguments, std::vector<py::object>& objects) const {
    std::vector<Word> words(arguments, arguments + signature_.parameters.words);
    exec::ForEachLeaf(signature_.parameters, words.data(),
                      [&](const detail::Type& type, Word* leaf) {
                        if (exec::IsBoxedByCaller(type))
                          leaf->pointer = objects.emplace_back(ToPython(type, leaf)).ptr();
                        return true;
                      });
    return words;
  }

  void CallOnNewLane(HostThread& thread, const Word* arguments, detail::Receiver receiver) {
    if (thread.index < lanes_.size() && !lanes_[thread.index]) {
      WithPython([&] { lanes_[thread.index] = std::make_unique<Lane>(); });
      return CallOn(*lanes_[thread.index], thread, arguments, receiver);
    }
    const Gil gil;
    Lane passing;
    ++passing_calls_;
    CallOn(passing, thread, arguments, receiver);
  }

  void CallOn(Lane& lane, HostThread& thread, const Word* arguments, detail::Receiver receiver) {
    struct Busy {
      bool& flag;
      ~Busy() { flag = false; }
    } const busy{lane.is_busy = true};
    lane.calls.store(lane.calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    const bool is_current = lane.function && lane.version == Version();
    exec::DirectFunction::BareWords words;
    if (const Word* result =
            is_current ? lane.function->TryBare(lane.shortcut, *thread.python, arguments, words)
                       : nullptr) {
      return receiver(result);
    }
    exec::DirectCall call(thread.python, arguments, receiver);
    const DirectOutcome outcome =
        is_current ? lane.function->TryShortcut(lane.shortcut, call) : DirectOutcome::kNotRun;
    if (outcome != DirectOutcome::kReceived) Finish(lane, call, outcome);
  }

  [[gnu::noinline]] void Finish(Lane& lane, exec::DirectCall& call, DirectOutcome outcome) {
    call.gil.Hold();
    try {
      if (outcome == DirectOutcome::kNotRun) outcome = Start(lane, call);
      if (outcome == DirectOutcome::kReceived) return;
      if (!call.result) throw py::error_already_set();
      FromPython([&] {
        return "the result of " + name_ + "()";
      }).Deliver(signature_.result, call.result, call.receiver);
    } catch (...) {
      WithPython([] { throw; });
    }
  }

  DirectOutcome Start(Lane& lane, exec::DirectCall& call) {
    lane.shortcut.region = nullptr;
    lane.version = Version();
    if (const std::shared_ptr current = Current(); current != lane.function) {
      lane.shortcut.entries = 0;
      lane.function = current;
    }
    const Word* given = call.arguments;
    call.words = WithObjects(given, call.objects);
    call.arguments = call.words.data();
    const DirectOutcome outcome = lane.function->TryMachineCode(lane.shortcut, call);
    if (outcome != DirectOutcome::kNotRun) return outcome;
    exec::Loans& loans = call.loans.emplace(signature_.parameters, given, exec::ThisThread());
    size_t number = 0;
    const auto copy = [&](const detail::Type&, const Word*) { return loans.Copy(number++); };
    lane.function->CallBoxed(call, ToPython(signature_.parameters, given, copy));
    return DirectOutcome::kBoxed;
  }

  const std::shared_ptr<ScriptState> script_;
  const std::string name_;
  const detail::Signature signature_;
  std::shared_ptr<exec::DirectFunction> function_;
  uint64_t generation_ = 0;
  std::atomic<uint64_t> epoch_ = 0;  // Goes up when there is newer machine code.
  int64_t passing_calls_ = 0;        // Nested ones, and those of threads beyond the lanes.
  std::array<std::unique_ptr<Lane>, 256> lanes_;
};

void Call(Handle& handle, const Word* arguments, detail::Receiver result) {
  handle.Call(arguments, result);
}

void CompileAhead(Handle& handle, const Word* arguments) {
  WithPython([&] { handle.CompileAhead(arguments); });
}

Stats StatsOf(Handle& handle) {
  return WithPython([&] { return handle.Count(); });
}

}  // namespace host

std::shared_ptr<host::Handle> Script::NewHandle(const std::string& name,
                                                detail::Signature signature) const {
  const auto destroy = [](host::Handle* handle) {
    if (!host::IsRunning()) return;  // Its objects can no longer be freed.
    const host::Gil gil;
    delete handle;
  };
  return host::WithPython([&] {
    return std::shared_ptr<host::Handle>(
        new host::Handle(state_, name, host::WithDtypes(std::move(signature))), destroy);
  });
}

}  // namespace seamjit
