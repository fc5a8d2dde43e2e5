#include "exec/regions/region.h"

#include <alloca.h>

#include "exec/codegen/lanes/lane_plan.h"
#include "exec/faults.h"
#include "exec/memory_span.h"
#include "exec/report/profile.h"
#include "exec/runtime/array_pool.h"

#include "exec/fusion/fused_loop.h"
#include "exec/runtime/release.h"
#include "exec/settings.h"
#include "exec/threaded/shared_loop.h"
#include "interp/unboxing.h"
#include "ir/passes/pin_effects.h"

namespace seamjit::exec {
namespace {

// The most that one call of the runtime writes, beyond the words that the graph reads back.
size_t MostUnboxedWords(const RegionSpec& spec) {
  int most = 8;
  for (const interp::ValueType& type : spec.types) most = std::max(most, interp::TotalWords(type));
  for (const ForeignCall& call : spec.foreign_calls) {
    most = std::max(most, static_cast<int>(call.function->signature.result.words));
  }
  return most;
}

RegionSpec WithSharedLoops(RegionSpec spec, const LlvmModule& module) {
  for (const auto& loop : module.threaded_loops)
    spec.shared_loops.push_back(std::make_shared<SharedLoop>(loop));
  return spec;
}

}  // namespace

LlvmModule Optimise(const RegionSpec& spec, ir::PassContext context) {
  std::vector<ir::Graph> graphs = spec.graphs;
  context.verify = settings.testing;
  ir::SummariseCalls(graphs);
  for (ir::Graph& graph : graphs) graph.threading = ir::Threading::kNever;
  graphs[0].threading =
      settings.forces_threads ? ir::Threading::kAlways : ir::Threading::kWherePays;
  for (ir::Graph& graph : graphs) {
    if (context.observe) context.observe("specialise", graph);
    ir::RunPipeline(ir::Level::kSpecialised, graph, context);
    if (context.observe) {
      RemarkOnLanes(graph);
      context.observe("vectorise", graph);
    }
  }
  return EmitLlvm(graphs);
}

Region::Region(RegionSpec spec, const LlvmModule& module, StagedCode::Start start)
    : spec_(WithSharedLoops(std::move(spec), module)),
      fingerprint_(std::hash<std::string>{}(module.text)),
      code_(module.text, spec_.symbols, spec_.uses_cache, start),
      starts_without_gil_(module.starts_without_gil),
      // A bare run is not counted, so it would leave a draft as it is.
      only_computes_(module.only_computes && !code_.is_draft()) {
  for (const auto& loop : spec_.fused_loops) loop->uses_cache = spec_.uses_cache;

  int word = 0;
  for (size_t held = 0; held < spec_.entry_types.size(); ++held) {
    if (spec_.entry_types[held].form == interp::Form::kUntouched) continue;
    passed_.push_back(static_cast<Register>(held));
    FindArrays(spec_.entry_types[held], false, word);
  }
  word_count_ = std::max({module.word_count, static_cast<size_t>(word), MostUnboxedWords(spec_)});
  for (const Input& input : spec_.inputs) {
    word = input.first_word;
    FindArrays(input.type, true, word);
  }
  for (const ForeignCall& call : spec_.foreign_calls) {
    foreign_targets_[0].push_back(call.function->Target(false));
    foreign_targets_[1].push_back(call.function->Target(true));
  }
  if (std::ranges::none_of(arrays_, &EntryArray::written)) arrays_.clear();
}

void Region::FindArrays(const interp::ValueType& type, bool is_input, int& word) {
  if (interp::ViewsMemory(type.form) && type.alias_set != 0) {
    const auto& written = spec_.written_alias_sets;
    arrays_.push_back({is_input, word, type.rank(), ItemSize(type), type.alias_set,
                       written.contains(type.alias_set)});
  }
  word += WordCount(type);
  for (const interp::ValueType& item : type.items) FindArrays(item, is_input, word);
}

bool Region::SpansAreApart(const Word* words, const Word* inputs) const {
  auto* spans = static_cast<MemorySpan*>(alloca((arrays_.size() + 1) * sizeof(MemorySpan)));
  for (size_t i = 0; i < arrays_.size(); ++i) {
    const EntryArray& array = arrays_[i];
    const Word* parts = (array.is_input ? inputs : words) + array.first_word;
    const int64_t* extents = &parts[interp::kFirstExtent].integer;
    spans[i] = SpanOf(parts[interp::kData].pointer, array.rank, extents, extents + array.rank,
                      array.item_size);
    for (size_t j = 0; j < i; ++j) {
      if ((array.written || arrays_[j].written) && array.alias_set != arrays_[j].alias_set &&
          spans[i].Overlaps(spans[j])) {
        return false;
      }
    }
  }
  return true;
}

void Region::Free(Region& retired) {
  const std::shared_ptr<Region> last = std::move(retired.retired_self_);
}

bool Region::ReadInputs(PyObject* const* registers, Word* inputs, PyObject** values) const {
  return reader_.ReadInputs(registers, inputs, values);
}

bool Region::ReadUsual(PyObject* const* registers, Word* words, Word* inputs, PyObject** values,
                       bool commit) const {
  if (!reader_.ReadUsual(registers, words) || !reader_.ReadInputs(registers, inputs, values) ||
      !ArraysAreApart(words, inputs))
    return false;
  if (commit) reader_.Hold(registers, values);
  return true;
}

bool Region::Read(PyObject* const* registers, Word* words, Word* inputs, PyObject** values,
                  bool commit) const {
  interp::Unboxer unboxer(words);
  if (!reader_.ReadRest(registers, words, unboxer) ||
      !ReadUsual(registers, words, inputs, values, commit))
    return false;
  if (commit) unboxer.Commit();
  return true;
}

bool Region::Accepts(PyObject* const* registers) const {
  std::vector<Word> words(word_count_ + spec_.input_words);
  std::vector<PyObject*> values(spec_.inputs.size());
  return Read(registers, words.data(), words.data() + word_count_, values.data(), false);
}

bool Region::Execute(Activation& activation, Word* words, const Word* inputs, PyObject** values) {
  ThreadState& thread = activation.thread;
  static_cast<NativeContext&>(activation) = {
      kFuel,
      words,
      inputs,
      reinterpret_cast<void* const*>(spec_.constants.data()),
      foreign_targets_[thread.loans != nullptr ? 1 : 0].data(),
      &thread.reentries,
      thread.reentries,
      &thread.doomed,
      false};
  activation.input_values = values;
  const bool is_draft = code_.is_draft();
  if (is_draft) activation.most_fuel = code_.longest_run();
  const bool returned = code_.entry()(&activation);
  const int64_t fuel = activation.fuel_spent + kFuel - activation.fuel;
  (spec_.gain > 0 ? thread.native_work : thread.generic_work) += fuel + activation.array_work;
  if (activation.array_work != 0 || activation.fuel_spent != 0 || activation.witnesses ||
      activation.watches_held_arrays) {
    activation.gil.Hold();
    activation.witnesses = nullptr;
    activation.former_dtypes.clear();
  }
  if (thread.doomed != nullptr) {
    activation.gil.Hold();
    FinaliseDoomed();
  }
  if (activation.gil.IsHeld()) TrimArrayPool();
  if (!returned && !activation.forced) Learn(activation);
  if (is_draft && code_.CountRun(fuel)) FinishDraft(activation);
  return returned;
}

void Region::FinishDraft(Activation& activation) try {
  activation.gil.Hold();
  const py::error_scope pending_error;
  const Stopwatch watch(CompilerAccount);
  spec_.sites.front().unit->program.NoteFault(AttemptToCompile([&] { code_.Finish(); }));
} catch (const std::bad_alloc&) {
  // The run has had its effects, so its outcome must not be lost.
  return;
}

bool Region::Enter(Activation& activation, Word* words, const Word* inputs, PyObject** values) {
  return Execute(activation, words, inputs, values);
}

Region::Outcome Region::RunAndEmpty(PyObject* const* registers, PyObject** emptied,
                                    ThreadState& thread, PyObject*& result, Departure& departure) {
  auto* words =
      static_cast<Word*>(alloca((word_count_ + spec_.input_words + input_count_) * sizeof(Word)));
  Word* inputs = words + word_count_;
  auto** values = reinterpret_cast<PyObject**>(inputs + spec_.input_words);
  if (!(reader_.has_rest() ? Read(registers, words, inputs, values, true)
                           : ReadUsual(registers, words, inputs, values, true)))
    return Outcome::kMismatch;

  if (emptied != nullptr) {
    for (const Register held : passed_) Py_CLEAR(emptied[held]);
  }

  GilState gil;
  Activation activation(spec_, thread, departure, gil);
  const bool returned = Execute(activation, words, inputs, values);
  gil.Hold();
  if (returned) result = static_cast<PyObject*>(words[0].pointer);
  reader_.ReleaseInputs(values);
  return returned ? Outcome::kReturned : Outcome::kLeft;
}

void Region::Learn(const Activation& activation) try {
  const auto blame = [&](Feedback* feedback, ir::Reason reason) {
    if (blamed_.emplace(feedback, reason).second) feedback->Blame(reason);
  };
  const Departure& departure = activation.departure;
  if (activation.changed_input != nullptr) {
    for (Feedback* reader : activation.changed_input->readers) blame(reader, ir::Reason::kChanged);
  }
  if (activation.stale || departure.site == ir::kNone) return;
  const Site& site = spec_.sites[departure.site];
  if (departure.reason == ir::Reason::kNotFinite) {
    for (const Site& any : spec_.sites) any.unit->sees_non_finite = true;
  }
  if (!blamed_.contains({&site.feedback(), departure.reason})) {
    for (const Site* inlined = &site; inlined->caller != ir::kNone;
         inlined = &spec_.sites[inlined->caller])
      inlined->unit->skips_machine_code_once = true;
  }
  blame(&site.feedback(), departure.reason);
} catch (const std::bad_alloc&) {
  // The exit must go on. The next one may teach the same.
  return;
}

}  // namespace seamjit::exec
