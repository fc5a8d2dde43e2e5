#include "exec/runtime/fallbacks.h"

#include <array>

#include "exec/executor/generic_op.h"
#include "exec/executor/temporary_reuse.h"
#include "exec/runtime/array_pool.h"
#include "exec/runtime/ctypes_functions.h"
#include "exec/runtime/release.h"
#include "interp/linked_frames.h"

namespace seamjit::exec {
namespace {

// Deeper callers than this get no frame of their own while a fallback runs.
constexpr size_t kMaxCallerFrames = 16;

// Fills `frames` from its end, and returns the filled part.
interp::Operands CallerFrames(const Activation& activation, const Site& site,
                              std::span<PyObject*> frames) {
  size_t first = frames.size();
  const auto add_chain = [&](int caller) {
    for (; caller != ir::kNone && first > 0; caller = activation.spec.sites[caller].caller) {
      const Site& call = activation.spec.sites[caller];
      if (PyObject* frame = call.unit->runtime.FrameAt(call.step().op)) {
        frames[--first] = frame;
      } else {
        PyErr_Clear();
      }
    }
  };
  add_chain(site.caller);
  for (size_t i = activation.call_sites.size(); i > 0 && first > 0; --i) {
    add_chain(activation.call_sites[i - 1]);
  }
  return frames.subspan(first);
}

// `arrays` ends with a null.
void WatchHeaders(Activation& activation, PyObject* const* arrays, int lasting_watch) {
  activation.headers.Clear();
  for (; *arrays != nullptr; ++arrays) activation.headers.Add(*arrays, activation.former_dtypes);
  for (PyObject* array : activation.caller_arrays) {
    if (array != nullptr) activation.headers.Add(array, activation.former_dtypes);
  }
  activation.lasting_watch = activation.former_dtypes.empty() ? lasting_watch : ir::kNone;
}

[[gnu::always_inline]] inline PyObject* AfterPython(Activation& activation, PyObject* result) {
  activation.stale |= result == nullptr || !activation.headers.SeesNoChange();
  if (!activation.stale) activation.former_dtypes.clear();
  activation.CheckInputs(true);
  return result;
}

PyObject* OutOfMemory(Activation& activation) {
  activation.stale = true;
  return PyErr_NoMemory();
}

PyObject* ExecuteOn(Activation& activation, const Site& site, PyObject* const* words) try {
  const Step& step = site.step();
  const interp::Operands operands(words, step.operands.size());
  // An interrupt may have stopped the native form of this op.
  if (activation.stale && PyErr_Occurred() != nullptr) return nullptr;
  const Stopwatch watch([&]() -> Account& { return ProfileOf(*site.unit, step.op).as_fallback; });
  if (activation.thread.doomed != nullptr) FinaliseDoomed();
  if (PyObject* result = TryWithoutFrame(*site.unit, step, operands)) {
    activation.CheckInputs(false);
    return result;
  }
  TrimArrayPool();
  WatchHeaders(activation, words + operands.size(), ir::kNone);
  std::array<PyObject*, kMaxCallerFrames> frames;
  const int reused = ReusedOperand(*site.unit, step, operands);
  return AfterPython(activation, reused != ir::kNone && !site.is_held_elsewhere[reused]
                                     ? RunInPlace(*site.unit, step, operands, reused)
                                     : RunUnderFrame(*site.unit, step, operands,
                                                     CallerFrames(activation, site, frames)));
} catch (const std::bad_alloc&) {
  return OutOfMemory(activation);
}

// Makes the call as any other op.
[[gnu::noinline]] PyObject* ExecuteCall(Activation& activation, const OpaqueCall& call,
                                        PyObject** words) {
  const Site& site = activation.spec.sites[call.site];
  if (!call.passes_receiver) return ExecuteOn(activation, site, words);
  auto* type = reinterpret_cast<PyObject*>(Py_TYPE(words[1]));
  const py::object method = Steal(Py_TYPE(words[0])->tp_descr_get(words[0], words[1], type));
  words[1] = method.ptr();
  activation.stale |= !method;
  return ExecuteOn(activation, site, words + 1);
}

[[gnu::always_inline]] inline PyObject* CallUnderFrames(interp::LinkedFrames& frames,
                                                        const OpaqueCall& call, PyObject** words) {
  for (PyObject* frame : call.frames) {
    if (!frames.Push(frame)) return nullptr;
  }
  PyObject* result = PyObject_Vectorcall(
      words[0], words + 1, call.positional_count | PY_VECTORCALL_ARGUMENTS_OFFSET, call.keywords);
  if (result == nullptr) frames.AddToTraceback(interp::LinkedFrames::CountIn(call.frames.back()));
  return result;
}

}  // namespace

PyObject* Execute(Activation* activation, int64_t site_number) {
  return ExecuteOn(*activation, activation->spec.sites[site_number],
                   reinterpret_cast<PyObject**>(activation->words));
}

PyObject* CallOpaquely(Activation* activation, int64_t call_number) try {
  const OpaqueCall& call = activation->spec.opaque_calls[call_number];
  auto** words = reinterpret_cast<PyObject**>(activation->words);
  PyObject* result = nullptr;
  {
    interp::LinkedFrames frames(activation->Python());
    if (!(call.passes_receiver || call.feedback->CallsOpaquely()) || activation->stale ||
        activation->thread.doomed != nullptr || !activation->call_sites.empty() ||
        !frames.CanLink(call.frame_count)) {
      return ExecuteCall(*activation, call, words);
    }
    const Stopwatch watch(
        [&]() -> Account& { return ProfileOf(activation->spec, call.site).as_fallback; });
    ++call.feedback->opaque_calls_in_a_row;
    ++call.stats->fallback_calls;
    TrimArrayPool();
    if (call.lasting_watch == ir::kNone || call.lasting_watch != activation->lasting_watch) {
      WatchHeaders(*activation, words + call.operand_count, call.lasting_watch);
    }
    result = CallUnderFrames(frames, call, words);
  }
  return AfterPython(*activation, result);
} catch (const std::bad_alloc&) {
  return OutOfMemory(*activation);
}

bool CallC(Activation* activation, int64_t site_number) try {
  const Site& site = activation->spec.sites[site_number];
  Word* words = activation->words;
  const int64_t signature = words[1].integer;
  PyObject* const* arrays = reinterpret_cast<PyObject**>(words + 2 + CParameterCount(signature));
  WatchHeaders(*activation, arrays, ir::kNone);
  {
    // For a callback to find above it.
    interp::LinkedFrames frames(*PyThreadState_Get());
    std::array<PyObject*, kMaxCallerFrames> room;
    const interp::Operands callers = CallerFrames(*activation, site, room);
    const auto push = [&](PyObject* frame) { return frames.Push(frame); };
    if (frames.CanLink(callers.size() + 1) &&
        !(std::ranges::all_of(callers, push) && push(site.unit->runtime.FrameAt(site.step().op)))) {
      PyErr_Clear();
    }
    words[0] = CallCFunction(static_cast<PyObject*>(words->pointer), signature, words + 2);
  }
  if (activation->thread.doomed != nullptr) FinaliseDoomed();
  AfterPython(*activation, Py_None);
  return !activation->stale;
} catch (const std::bad_alloc&) {
  OutOfMemory(*activation);
  return false;
}

PyObject* ExecuteHarmless(Activation* activation, int64_t site_number) try {
  const Site& site = activation->spec.sites[site_number];
  const Step& step = site.step();
  const Stopwatch watch([&]() -> Account& { return ProfileOf(*site.unit, step.op).as_fallback; });
  const NoCollection no_collection;
  return site.unit->runtime.TryHarmless(
      step.op, {reinterpret_cast<PyObject**>(activation->words), step.operands.size()});
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace seamjit::exec
