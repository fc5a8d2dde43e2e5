#include "exec/runtime/native_runtime.h"

#include <alloca.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <cstdarg>
#include <cstring>
#include <ctime>

#include "exec/executor/switch_dispatch.h"
#include "exec/foreign/foreign_runtime.h"
#include "exec/regions/activation.h"
#include "exec/runtime/array_pool.h"
#include "exec/runtime/array_runtime.h"
#include "exec/runtime/fallbacks.h"
#include "exec/runtime/number_theory.h"
#include "exec/runtime/numbers.h"
#include "exec/runtime/release.h"
#include "exec/settings.h"
#include "exec/threaded/private_memory.h"
#include "exec/threaded/shared_loop.h"
#include "interp/boxing.h"
#include "interp/interrupts.h"
#include "interp/layout/object_layout.h"
#include "interp/unboxing.h"

namespace seamjit::exec {
namespace {

PyObject** Objects(Word* words) { return reinterpret_cast<PyObject**>(words); }

// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions): machine code calls it.
void Exit(NativeContext* context, int64_t graph, int64_t snapshot, int64_t blame,
          int64_t release_count, ...) {
  if (context->is_bare) return;
  auto* activation = static_cast<Activation*>(context);
  const ResumePoint& point = activation->spec.resume_points[graph][snapshot];
  va_list words;
  va_start(words, release_count);
  for (int64_t i = 0; i < point.word_count + release_count; ++i) {
    activation->words[i].integer = va_arg(words, int64_t);
  }
  va_end(words);
  activation->HoldGil();
  Departure& departure = activation->departure;
  if (departure.frames.empty()) {
    departure.site = static_cast<int>(blame / kBlameSiteFactor);
    departure.reason = static_cast<ir::Reason>(blame % kBlameSiteFactor);
  }
  activation->Suspend(point);
  FinaliseDoomed();
  PyObject** held = Objects(activation->words + point.word_count);
  for (int64_t i = 0; i < release_count; ++i) Py_XDECREF(held[i]);
}

bool SparesCheck(Activation* activation) {
  if (settings.checks_until_exit <= 0) return true;
  if (--settings.checks_until_exit > 0) return true;
  activation->forced = true;
  return false;
}

bool SafepointUnlessBare(NativeContext* context, int64_t site_number, int64_t frees_gil) {
  return !context->is_bare && Safepoint(static_cast<Activation*>(context), site_number, frees_gil);
}

void HoldGil(Activation* activation, int64_t /*unused*/) { activation->HoldGil(); }

[[gnu::noinline]] PyObject* BoxTuple(Word* items, size_t count) {
  const NoCollection no_collection;
  PyObject* tuple = OrNoError(PyTuple_New(static_cast<Py_ssize_t>(count)));
  for (size_t i = 0; tuple != nullptr && i < count; ++i)
    PyTuple_SET_ITEM(tuple, i, Py_NewRef(Objects(items)[i]));
  return tuple;
}

[[gnu::noinline]] PyObject* BoxAnyForm(Activation* activation, const interp::ValueType& type) try {
  // Python must see a copy, which the exit makes.
  if (activation->lender.loans != nullptr && IsOnLoan(type, activation->words)) return nullptr;
  // Counting the words in general allocates.
  const bool is_display = interp::ShowsItems(type.form);
  const int own_words = is_display ? static_cast<int>(type.has_origin) : 0;
  PyObject** items =
      Objects(activation->words + (is_display || type.items.empty() ? own_words : WordCount(type)));
  const NoCollection no_collection;
  return OrNoError(interp::Box(type, activation->words, {items, type.items.size()}));
} catch (const std::bad_alloc&) {
  return nullptr;
}

PyObject* Box(Activation* activation, int64_t type_number) {
  const interp::ValueType& type = activation->spec.types[type_number];
  if (type.form == interp::Form::kScalar) {
    if (PyObject* number = BoxCommonNumber(type.kinds, activation->words)) return number;
    return OrNoError(interp::Box(type, activation->words, {}));
  }
  if (type.form == interp::Form::kTuple && !type.has_origin)
    return BoxTuple(activation->words, type.items.size());
  return BoxAnyForm(activation, type);
}

bool Unbox(Activation* activation, int64_t type_number) try {
  interp::Unboxer unboxer(activation->words);
  if (!unboxer.Read(activation->spec.types[type_number], Objects(activation->words)[0]) ||
      !SparesCheck(activation)) {
    return false;
  }
  unboxer.Commit();
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

// Calls a builtin that neither changes anything nor reaches user code. CPython repeats a failure.
PyObject* CallPure(Activation* activation, int64_t argument_count) {
  PyObject** callee = Objects(activation->words);
  PyObject* result = PyObject_Vectorcall(*callee, callee + 1, argument_count, nullptr);
  if (result == nullptr) interp::DiscardError();
  return result;
}

bool IsFresh(Activation* activation, int64_t /*unused*/) {
  if (activation->thread.doomed != nullptr && FinaliseDoomed()) activation->CheckInputs(true);
  return !activation->stale;
}

bool Finalise(Activation* activation, int64_t unused) {
  activation->WatchHeldArrays();
  IsFresh(activation, unused);
  activation->CheckHeldArrays();
  return !activation->stale;
}

bool IsSpare(Activation* activation, int64_t /*unused*/) {
  return IsSpareArray(Objects(activation->words)[0]);
}

int FramesAt(const Activation& activation, int site) {
  int frames = 0;
  for (; site != ir::kNone; site = activation.spec.sites[site].caller) ++frames;
  return frames;
}

// The words are the arrays whose headers the caller holds, then a null.
bool EnterCall(Activation* activation, int64_t site) try {
  // An exit rebuilds each call as a frame of the executor, which takes much more stack.
  constexpr uintptr_t kStackPerFrame = 4096;
  constexpr int kSpareFrames = 32;
  const int depth = activation->call_depth + FramesAt(*activation, static_cast<int>(site));
  if (depth + kSpareFrames > interp::RecursionHeadroom() ||
      !activation->thread.HasStack(depth * kStackPerFrame)) {
    return false;
  }
  activation->call_depth = depth;
  activation->call_sites.push_back(static_cast<int>(site));
  activation->caller_arrays.push_back(nullptr);
  for (PyObject** array = Objects(activation->words); *array != nullptr; ++array) {
    activation->caller_arrays.push_back(*array);
  }
  return true;
} catch (const std::bad_alloc&) {
  // The lists may be half filled, so no slow path may rejoin.
  activation->stale = true;
  return false;
}

void LeaveCall(Activation* activation, int64_t site) {
  activation->call_depth -= FramesAt(*activation, static_cast<int>(site));
  activation->call_sites.pop_back();
  while (activation->caller_arrays.back() != nullptr) activation->caller_arrays.pop_back();
  activation->caller_arrays.pop_back();
}

// Each operand has two words, and so has the result, which replaces the first. False if NumPy
// would report a floating-point error.
bool RunUfunc(Activation* activation, int64_t loop_number) {
  constexpr int kReported = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
  const auto [ufunc, index] = activation->spec.ufunc_loops[loop_number];
  Word* words = activation->words;
  std::array<char*, 4> data = {};
  const std::array<npy_intp, 4> strides = {};
  for (int i = 0; i <= ufunc->nin; ++i) data[i] = reinterpret_cast<char*>(words + (2L * i));
  const npy_intp count = 1;
  if (std::fetestexcept(kReported) != 0) std::feclearexcept(kReported);
  ufunc->functions[index](data.data(), &count, strides.data(),
                          ufunc->data != nullptr ? ufunc->data[index] : nullptr);
  std::memcpy(words, words + (2L * ufunc->nin), 2 * sizeof(Word));
  if (PyErr_Occurred() == nullptr) return std::fetestexcept(kReported) == 0;
  PyErr_Clear();
  return false;
}

// Whether arithmetic on a and b gave its NaN or infinity without raising a flag.
template <typename Float>
int64_t IsQuiet(Float a, Float b, Float result) {
  if (issignaling(a) || issignaling(b)) return 0;
  if (std::isnan(result)) return std::isnan(a) || std::isnan(b);
  return std::isinf(a) || std::isinf(b);
}

// The power, or INT64_MIN if the exponent is negative or the result does not fit.
int64_t IntPower(int64_t base, int64_t exponent) {
  int64_t result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) break;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) break;
  }
  return exponent == 0 ? result : INT64_MIN;
}

// The time in steps of about 4 ms, from a clock that is cheap to read.
int64_t Tick() {
  constexpr int64_t kNanosecondsPerTick = 4'000'000;
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return ((now.tv_sec * 1'000'000'000) + now.tv_nsec) / kNanosecondsPerTick;
}

template <typename Function>
void* Address(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

bool Safepoint(Activation* activation, int64_t site_number, int64_t frees_gil) {
  // Taking the GIL back from a busy thread takes 5 ms, so the stretches between are longer.
  constexpr int64_t kTicksWithoutGil = 5;
  constexpr int64_t kMostPassesPerLook = 256;
  // The clock decides when others are served, and never how much work is counted.
  const bool is_dry = activation->fuel < 0;
  activation->stale |= is_dry && activation->fuel_spent >= activation->most_fuel;
  if (activation->stale) return false;
  if (is_dry) activation->fuel_spent += kFuel - std::exchange(activation->fuel, kFuel);

  const int64_t now = Tick();
  if (!is_dry && activation->served_at == 0) activation->served_at = now;
  const int64_t waited = now - activation->served_at;
  activation->passes_per_look =
      waited == 0 ? std::min(2 * activation->passes_per_look, kMostPassesPerLook) : 1;
  activation->passes_until_look = activation->passes_per_look;
  const bool had_gil = activation->gil.IsHeld();
  if (had_gil ? !is_dry && waited == 0 : frees_gil != 0 && waited < kTicksWithoutGil) return true;

  activation->HoldGil();
  if (activation->stale || !activation->Serve(static_cast<int>(site_number))) return false;
  activation->served_at = Tick();
  if (frees_gil != 0 && (is_dry || !had_gil)) activation->ReleaseGil();
  return true;
}

std::span<const Symbol> RuntimeSymbols() {
  static const Symbol symbols[] = {
      {"seamjit_release_last", Address(DropLastReference)},
      {"seamjit_exit", Address(Exit)},
      {"seamjit_safepoint", Address(SafepointUnlessBare)},
      {"seamjit_spares_check", Address(SparesCheck)},
      {"seamjit_rt_box", Address(Box)},
      {"seamjit_rt_unbox", Address(Unbox)},
      {"seamjit_rt_finalise", Address(Finalise)},
      {"seamjit_rt_execute", Address(Execute)},
      {"seamjit_rt_pure", Address(CallPure)},
      {"seamjit_rt_call_c", Address(CallC)},
      {"seamjit_rt_harmless", Address(ExecuteHarmless)},
      {"seamjit_rt_call", Address(CallOpaquely)},
      {"seamjit_rt_is_fresh", Address(IsFresh)},
      {"seamjit_rt_is_spare", Address(IsSpare)},
      {"seamjit_rt_enter_call", Address(EnterCall)},
      {"seamjit_rt_leave_call", Address(LeaveCall)},
      {"seamjit_rt_hold_gil", Address(HoldGil)},
      {"seamjit_after_foreign", Address(AfterForeignCall)},
      {"seamjit_rt_array_new", Address(NewArray)},
      {"seamjit_rt_fused", Address(RunFused)},
      {"seamjit_rt_threads", Address(RunThreads)},
      {"seamjit_worker_rt_array_new", Address(NewWorkerArray)},
      {"seamjit_worker_rt_kernel", Address(RunWorkerKernel)},
      {"seamjit_rt_ufunc", Address(RunUfunc)},
      {"seamjit_rt_kernel", Address(RunKernel)},
      {"seamjit_int_power", Address(IntPower)},
      {"seamjit_product_modulo", Address(ProductModulo)},
      {"seamjit_power_modulo", Address(PowerModulo)},
      {"seamjit_gcd", Address(GreatestCommonDivisor)},
      {"seamjit_isqrt", Address(IntegerSquareRoot)},
      {"seamjit_is_quiet", Address(IsQuiet<double>)},
      {"seamjit_is_quietf", Address(IsQuiet<float>)},
  };
  return symbols;
}

}  // namespace seamjit::exec
