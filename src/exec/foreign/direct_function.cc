#include "exec/foreign/direct_function.h"

#include "exec/executor/frame.h"
#include "exec/regions/tiering.h"
#include "exec/spare_stack.h"
#include "exec/specialize/specialize.h"
#include "interp/layout/object_layout.h"
#include "interp/unboxing.h"

namespace seamjit::exec {
namespace {

// After this many, the arrays are copied on entry, so that machine code need not stop for it.
constexpr int kEscapesToGiveUp = 16;
constexpr int64_t kDirectExitWork = 100;
// A run that lasts until its first safepoint is done twice.
constexpr int kBareChances = 4;

// Only the specialiser sees this, so it can view lent memory.
py::object SampleOf(const ForeignType& type, const Word* words) {
  return type.shape == Shape::kArray ? ViewOfForeign(type, words, py::none()) : py::object();
}

interp::ValueType EntryTypeOf(const ForeignType& type, const Word* words, py::handle sample) {
  if (IsBoxedByCaller(type)) return interp::TypeOf(static_cast<PyObject*>(words->pointer));
  if (type.shape == Shape::kNumber) {
    return interp::ScalarType(interp::Only(PythonKindOf(type.number)));
  }
  interp::ValueType array = interp::TypeOf(sample.ptr());
  if (!interp::ViewsMemory(array.form)) throw interp::Unsupported("an array is not aligned");
  array.boxed = false;
  if (type.record != nullptr) array.alignment = std::min(array.alignment, type.alignment);
  array.read_only = !type.writable;
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (type.extents[axis] == detail::kAny) array.extents[axis] = interp::kAnyExtent;
  }
  return array;
}

}  // namespace

DirectFunction::DirectFunction(py::object jitted, detail::Signature signature)
    : jitted_(std::move(jitted)), signature_(std::move(signature)) {
  size_t loans = 0;
  ForEachLeaf(signature_.parameters, size_t{0}, [&](const ForeignType& type, size_t offset) {
    leaves_.push_back({&type, offset, 2 * type.extents.size()});
    loans += type.shape == Shape::kArray ? 1 : 0;
    has_objects_ |= IsBoxedByCaller(type);
    return true;
  });
  has_loans_ = loans != 0;
  const JitFunction& function = *AsJitFunction(jitted_.ptr());
  if (loans <= kMaxLoans && PyFunction_Check(function.original) && IsEnabled(function)) {
    unit_ = function.program->UnitFor(function.original);
  }
}

bool DirectFunction::HasLayoutOf(const interp::ValueType& entered, const ForeignType& type,
                                 const Word* words) {
  PyArrayObject_fields header =
      interp::HeaderOnly(static_cast<PyArray_Descr*>(type.dtype), words->pointer, type.rank(),
                         &words[detail::kArrayExtents].integer, type.writable);
  // Structs always lie side by side.
  return type.record != nullptr || interp::Matches(entered, reinterpret_cast<PyObject*>(&header));
}

DirectOutcome DirectFunction::TryShortcut(Shortcut& shortcut, DirectCall& call) {
  if (!shortcut.region || has_objects_) return DirectOutcome::kNotRun;
  if (!shortcut.region->starts_without_gil()) call.gil.Hold();
  return shortcut.witnesses.Agree(call.gil.python()) ? Run(shortcut, call) : DirectOutcome::kNotRun;
}

DirectOutcome DirectFunction::Run(Shortcut& shortcut, DirectCall& call) {
  Region& region = *shortcut.region;
  ThreadState& thread = ThisThread();
  if (!thread.HasStack()) [[unlikely]] {
    DirectOutcome outcome = DirectOutcome::kNotRun;
    call.gil.Hold();
    // Other threads may have run meanwhile.
    if (Choose(shortcut, call.arguments)) TryOnSpareStack([&] { outcome = Run(shortcut, call); });
    return outcome;
  }
  auto* words = static_cast<Word*>(alloca(region.word_count() * sizeof(Word)));
  if (!ReadArguments(shortcut, call.arguments, words)) return DirectOutcome::kNotRun;
  for (const py::object& object : call.objects) object.inc_ref();
  shortcut.CountEntry();
  if (region.starts_without_gil() && !call.had_gil && call.gil.IsHeld()) call.gil.Release();
  Departure departure;
  Activation activation(region.spec(), thread, departure, call.gil);
  if (has_loans_) activation.lender = {&signature_.parameters, call.arguments, &call.loans};
  const bool returned =
      region.Enter(activation, words, shortcut.inputs.data(), shortcut.input_values.data());
  if (call.had_gil) call.gil.Hold();
  if (returned && words->pointer == nullptr) {
    call.receiver(words + 1);
    return DirectOutcome::kReceived;
  }
  call.gil.Hold();
  if (returned) {
    call.result = Steal(static_cast<PyObject*>(words->pointer));
  } else {
    // The next call chooses again, and may compile a better version.
    shortcut.witnesses.Dismiss();
    Resume(call, departure);
  }
  return DirectOutcome::kBoxed;
}

void DirectFunction::Resume(DirectCall& call, Departure& departure) {
  ThreadState& thread = ThisThread();
  ++stats().exits;
  const bool escaped = has_loans_ && departure.reason == ir::Reason::kResources;
  escapes_ = escaped ? escapes_ + 1 : 0;
  const int64_t work_before = thread.generic_work;
  call.result = Steal(ResumeOutermost(departure));
  entry_.heat += kDirectExitWork + thread.generic_work - std::max(work_before, thread.settled_work);
  ++entry_.slow_calls;
}

bool DirectFunction::Choose(Shortcut& shortcut, const Word* arguments) const {
  for (const std::shared_ptr<Region>& region : std::vector(entry_.versions)) {
    const RegionSpec& spec = region->spec();
    shortcut.region = region;
    shortcut.accepted_headers.assign(signature_.parameters.words + 1, {-1});
    shortcut.inputs.assign(spec.input_words, {});
    shortcut.input_values.resize(spec.inputs.size());
    auto* words = static_cast<Word*>(alloca(region->word_count() * sizeof(Word)));
    if (!region->ReadInputs(nullptr, shortcut.inputs.data(), shortcut.input_values.data()) ||
        !ReadArguments(shortcut, arguments, words)) {
      continue;
    }
    shortcut.witnesses.Take(spec.inputs, shortcut.input_values.data());
    const bool runs_bare = region->only_computes() && region->starts_without_gil() &&
                           !has_objects_ && region->word_count() <= std::tuple_size_v<BareWords>;
    shortcut.bare_chances = runs_bare ? kBareChances : 0;
    return true;
  }
  shortcut.region = nullptr;
  return false;
}

void DirectFunction::Compile(const Word* arguments, bool whatever_it_gains) {
  const auto specialise = [&]() -> std::optional<RegionSpec> {
    DirectSample sample{AsJitFunction(jitted_.ptr())->original, &signature_, {}, {}};
    for (const auto [type, offset, header_words] : leaves_) {
      sample.arrays.push_back(SampleOf(*type, arguments + offset));
      sample.types.push_back(EntryTypeOf(*type, arguments + offset, sample.arrays.back()));
    }
    RegionSpec spec = SpecialiseDirect(*unit_, sample);
    if (whatever_it_gains || IsWorthCompiling(entry_, spec)) return spec;
    entry_.versions.clear();
    return std::nullopt;
  };
  const auto takes_arguments = [&](const std::shared_ptr<Region>& region) {
    Shortcut trial;
    return Choose(trial, arguments) && trial.region == region;
  };
  AddVersion(*unit_, entry_, nullptr, specialise, takes_arguments, ThisThread());
}

DirectOutcome DirectFunction::TryMachineCode(Shortcut& shortcut, DirectCall& call) {
  shortcut.bare_chances = 0;
  shortcut.region = nullptr;
  if (unit_ == nullptr || escapes_ >= kEscapesToGiveUp) return DirectOutcome::kNotRun;
  if (IsHot(*unit_, entry_, ThisThread())) Compile(call.arguments, false);
  if (Choose(shortcut, call.arguments)) return Run(shortcut, call);
  // Only machine code can use a lent array in place, so there is no warm-up.
  if (!has_loans_ || entry_.fruitless_attempts != 0 || !MayCompile(*unit_, entry_)) {
    return DirectOutcome::kNotRun;
  }
  Compile(call.arguments, true);
  return Choose(shortcut, call.arguments) ? Run(shortcut, call) : DirectOutcome::kNotRun;
}

void DirectFunction::CallBoxed(DirectCall& call, const py::tuple& arguments) {
  const ThreadState& thread = ThisThread();
  const int64_t work_before = thread.generic_work;
  call.result = Steal(PyObject_Call(jitted_.ptr(), arguments.ptr(), nullptr));
  --stats().calls;  // The caller counts them all.
  entry_.heat += thread.generic_work - work_before;
  ++entry_.slow_calls;
}

int DirectFunction::Traverse(const Shortcut& shortcut, visitproc visit, void* arg) const {
  Py_VISIT(jitted_.ptr());
  for (const auto& region : entry_.versions) Py_VISIT(region->spec().kept_alive.ptr());
  if (shortcut.region && std::ranges::count(entry_.versions, shortcut.region) == 0) {
    Py_VISIT(shortcut.region->spec().kept_alive.ptr());
  }
  for (const py::object& held : shortcut.witnesses.held()) Py_VISIT(held.ptr());
  return 0;
}

void DirectFunction::CompileAhead(const Word* arguments) {
  if (unit_ == nullptr) return;
  unit_->program.is_frozen = true;
  escapes_ = 0;
  if (!entry_.compiling) Compile(arguments, true);
}

}  // namespace seamjit::exec
