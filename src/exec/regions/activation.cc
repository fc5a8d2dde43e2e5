#include "exec/regions/activation.h"

#include <cstring>

#include "exec/executor/generic_op.h"
#include "exec/runtime/release.h"
#include "exec/spare_memory.h"
#include "interp/boxing.h"
#include "interp/raised.h"
#include "interp/unboxing.h"

namespace seamjit::exec {
namespace {

constexpr int64_t kChecksBeforeWitnesses = 16;
// More than rebuilding the frames takes.
constexpr size_t kBytesPerExit = 8192;
constexpr size_t kBytesPerRecipe = 256;

bool HoldsArray(const interp::ValueType& type) {
  return interp::ViewsMemory(type.form) || std::ranges::any_of(type.items, HoldsArray);
}

bool HasSameWords(const Input& input, PyObject* value, const Word* inputs) {
  // Starting from a copy keeps the unwritten half of a float32's word equal.
  const Word* before = inputs + input.first_word;
  const size_t bytes = interp::TotalWords(input.type) * sizeof(Word);
  auto* now = static_cast<Word*>(std::memcpy(alloca(bytes), before, bytes));
  return interp::Unboxer(now).Read(input.type, value) && std::memcmp(now, before, bytes) == 0;
}

bool MoveIntoCopy(const Activation& activation, const Recipe& recipe) try {
  const auto [parameters, arguments, loans] = activation.lender;
  if (!*loans) loans->emplace(*parameters, arguments, activation.thread);
  (*loans)->MoveIntoCopy(recipe.type, activation.words + recipe.first_word);
  return true;
} catch (const std::exception&) {
  PyErr_NoMemory();
  return false;
}

}  // namespace

void Activation::CheckEachInput(bool with_headers) try {
  // What they hold must not outlive its place.
  witnesses = nullptr;
  for (size_t i = 0; i < spec.inputs.size() && !stale; ++i) {
    const Input& input = spec.inputs[i];
    if (input.path.source == Source::kRegister) continue;
    stale =
        input.Follow(input_values) != input_values[i] ||
        (with_headers && HoldsArray(input.type) && !HasSameWords(input, input_values[i], inputs));
    if (stale) changed_input = &input;
  }
  if (stale || !with_headers) return;
  ++input_checks;
  // Each time they fail, twice as many checks pass before the next are taken.
  if (input_checks < kChecksBeforeWitnesses ||
      !std::has_single_bit(static_cast<uint64_t>(input_checks)))
    return;
  // No word shows that a record's fields have been renamed.
  if (std::ranges::any_of(spec.inputs, interp::HoldsRecords, &Input::type)) return;
  witnesses = std::make_unique<Witnesses>();
  witnesses->Take(spec.inputs, input_values);
  python = PyThreadState_Get();
} catch (const std::bad_alloc&) {
  witnesses = nullptr;
  stale = true;
}

void Activation::WatchHeldArrays() try {
  headers.Clear();
  lasting_watch = ir::kNone;
  watches_held_arrays = true;
  const auto watch = [&](void* held_object) {
    auto* object = static_cast<PyObject*>(held_object);
    if (object != nullptr && PyArray_Check(object)) headers.Add(object, former_dtypes);
  };
  for (int64_t i = 1; i <= held->integer; ++i) watch(held[i].pointer);
  std::ranges::for_each(caller_arrays, watch);
} catch (const std::exception&) {
  headers.Clear();
  stale = true;
}

void Activation::CheckHeldArrays() {
  if (!std::exchange(watches_held_arrays, false)) return;
  stale |= !headers.SeesNoChange();
  if (!stale) former_dtypes.clear();
}

bool Activation::Serve(int site_number) {
  fuel_spent += std::exchange(array_work, 0);
  const Site& site = spec.sites[site_number];
  WatchHeldArrays();
  FinaliseDoomed();
  CollectIfDue();
  stale |= !ServeInterrupts(*site.unit, site.step());
  CheckInputs(true);
  CheckHeldArrays();
  return !stale;
}

void Activation::Suspend(const ResumePoint& point) try {
  const auto keep_first_exception = [&] {
    if (PyErr_Occurred() == nullptr) return;
    py::object raised = interp::TakeException();
    if (!departure.exception) departure.exception = std::move(raised);
  };
  keep_first_exception();
  if (!HasMemoryToSpare(kBytesPerExit + (kBytesPerRecipe * point.recipes.size()))) {
    PyErr_NoMemory();
    keep_first_exception();
  }
  std::vector<py::object> made;
  made.reserve(point.recipes.size());
  std::vector<PyObject*> items;
  for (const Recipe& recipe : point.recipes) {
    if (lender.loans != nullptr && IsOnLoan(recipe.type, words + recipe.first_word)) {
      if (!MoveIntoCopy(*this, recipe)) {
        made.emplace_back();
        keep_first_exception();
        continue;
      }
    }
    items.clear();
    for (const int item : recipe.items) items.push_back(made[item] ? made[item].ptr() : Py_None);
    made.push_back(
        Steal(interp::Box(recipe.type, words + recipe.first_word, items, former_dtypes)));
    keep_first_exception();
  }
  if (departure.frames.empty()) departure.op_has_run = point.op_has_run;
  for (auto frame = point.frames.rbegin(); frame != point.frames.rend(); ++frame) {
    SuspendedFrame suspended{frame->unit, frame->at, {}};
    suspended.registers.reserve(frame->recipes.size());
    for (const int recipe : frame->recipes) {
      suspended.registers.push_back(recipe == ir::kNone ? py::object() : made[recipe]);
    }
    departure.frames.push_back(std::move(suspended));
  }
} catch (const std::bad_alloc&) {
  departure.is_lost = true;
}

}  // namespace seamjit::exec
