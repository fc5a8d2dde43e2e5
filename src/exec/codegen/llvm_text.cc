#include "exec/codegen/llvm_text.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "exec/codegen/abi.h"
#include "exec/codegen/branch_hints.h"
#include "exec/codegen/lanes/vector_loop.h"
#include "exec/codegen/llvm_syntax.h"
#include "exec/codegen/module_parts.h"
#include "exec/codegen/value_ops.h"
#include "exec/settings.h"
#include "interp/frontend.h"
#include "ir/analysis/cfg.h"
#include "ir/passes/hold_gil.h"

namespace seamjit::exec {
namespace {

using ir::BlockId;
using ir::Opcode;
using ir::Type;
using ir::ValueId;

// Several seconds' work, even for LLVM's quickest code generator.
constexpr size_t kMaxTextBytes = size_t{32} << 20U;

// Keeps the integer registers, so that a loop need not give any up for a call it seldom makes.
constexpr std::string_view kRefuelThunk = R"(
define internal preserve_mostcc i1 @refuel(ptr %context, i64 %site, i64 %frees) noinline nounwind optnone {
  %go_on = call zeroext i1 @seamjit_safepoint(ptr %context, i64 %site, i64 %frees)
  ret i1 %go_on
})";

// Calling a C++ function through the runtime would double the cost.
static_assert(offsetof(NativeContext, words) == 8 &&
              offsetof(NativeContext, foreign_targets) == 32 &&
              offsetof(NativeContext, reentries) == 40 &&
              offsetof(NativeContext, known_reentries) == 48);
constexpr std::string_view kForeignCall = R"(
define internal zeroext i1 @call_foreign(ptr %context, i64 %call) alwaysinline nounwind {
  %context.words = getelementptr i8, ptr %context, i64 8
  %context.targets = getelementptr i8, ptr %context, i64 32
  %context.reentries = getelementptr i8, ptr %context, i64 40
  %context.known = getelementptr i8, ptr %context, i64 48
  %words = load ptr, ptr %context.words
  %targets = load ptr, ptr %context.targets
  %target = getelementptr {ptr, ptr}, ptr %targets, i64 %call
  %thunk = load ptr, ptr %target
  %function.at = getelementptr i8, ptr %target, i64 8
  %function = load ptr, ptr %function.at
  %returned = call zeroext i1 %thunk(ptr %function, ptr %words, ptr null) nounwind
  %reentries.at = load ptr, ptr %context.reentries
  %reentries = load i64, ptr %reentries.at
  %known = load i64, ptr %context.known
  %is_quiet = icmp eq i64 %reentries, %known
  %is_usual = and i1 %returned, %is_quiet
  br i1 %is_usual, label %usual, label %other
usual:
  ret i1 true
other:
  %go_on = call zeroext i1 @seamjit_after_foreign(ptr %context, i64 %call, i1 zeroext %returned) cold
  ret i1 %go_on
})";

std::string FunctionName(size_t graph) {
  return graph == 0 ? kEntrySymbol : Concat("graph", graph);
}

size_t WordsOf(Type type) { return type == Type::kI128 ? 2 : 1; }

bool ComesFromHeapWrite(const ir::Graph& graph, const ir::Op& op, int depth = 4) {
  if (op.code == Opcode::kHeapWrite) return true;
  return depth > 0 && ir::IsPure(op) && std::ranges::any_of(op.operands, [&](ValueId id) {
           return ComesFromHeapWrite(graph, graph.ops[id], depth - 1);
         });
}

// A guard on the outcome of a call that changes things cannot fail once that call has succeeded.
bool CanBeForcedToExit(const ir::Graph& graph, const ir::Op& op) {
  if (op.code != Opcode::kGuard) {
    return (ir::EffectsOf(op.code) & ir::kExits) != 0 && op.code != Opcode::kExit &&
           op.code != Opcode::kLoopEntry;
  }
  const ir::Op& tested = graph.ops[op.operands[0]];
  return tested.code != Opcode::kUnbox && !ComesFromHeapWrite(graph, tested) &&
         !ir::HasEffect(tested, ir::kWritesAny & ~ir::Writes(ir::kWords));
}

bool OnlyComputes(const ir::Graph& graph) {
  const auto is_repeatable = [&](ValueId id) {
    const ir::Op& op = graph.ops[id];
    switch (op.code) {
      case Opcode::kWord:
      case Opcode::kGilFree:
      case Opcode::kSpendFuel:
      case Opcode::kSafepoint:
      case Opcode::kKeep:
        return true;
      default:
        return !ir::HasEffect(op, ir::kWritesAny | ir::Reads(ir::kHeap) | ir::kAllocates);
    }
  };
  return std::ranges::all_of(ir::Cfg(graph).order, [&](BlockId block) {
    return std::ranges::all_of(graph.blocks[block].ops, is_repeatable);
  });
}

// Writes one graph as one function.
class FunctionWriter {
 public:
  FunctionWriter(const ir::Graph& graph, size_t number, ModuleParts& module)
      : graph_(graph),
        number_(number),
        module_(module),
        value_ops_(graph, number, module),
        cfg_(graph),
        hints_(graph, cfg_, module) {}

  std::string Write() {
    if (!graph_.blocks[0].params.empty()) throw std::logic_error("an entry block has parameters");
    spends_fuel_ = std::ranges::any_of(cfg_.order, [&](BlockId block) {
      return std::ranges::any_of(graph_.blocks[block].ops, [&](ValueId id) {
        return graph_.ops[id].code == Opcode::kSafepoint;
      });
    });

    PlanVectorLoops(cfg_);
    // A block's phis are known only once every block has been written.
    std::vector<std::string> bodies;
    for (const BlockId block : cfg_.order) {
      label_ = Concat("b", block);
      block_ = block;
      for (const ValueId id : graph_.blocks[block].ops) WriteOp(id);
      bodies.push_back(std::exchange(text_, ""));
    }

    const std::string vector_loops = WriteVectorLoops();
    WritePrologue();
    text_ += vector_loops;
    for (size_t i = 0; i < bodies.size(); ++i) {
      StartBlock(Concat("b", cfg_.order[i]));
      for (const ValueId param : graph_.blocks[cfg_.order[i]].params) {
        Line(Value(param), " = phi ", LlvmType(graph_.ops[param].type), " ", incoming_[param]);
      }
      text_ += bodies[i];
    }
    for (const auto& [state, block] : exits_) WriteExitBlock(state, block);
    return text_ + "}\n\n";
  }

 private:
  // Exits that restore the same snapshot and drop the same references share one block.
  using ExitState = std::pair<int32_t, std::vector<ValueId>>;
  struct ExitBlock {
    std::string label;
    std::string blames;
  };

  template <typename... Parts>
  void Line(const Parts&... parts) {
    text_ += Concat("  ", parts..., "\n");
  }

  // Writes an instruction that has a result, and returns that result's name.
  template <typename... Parts>
  std::string Compute(const Parts&... parts) {
    std::string name = Concat("%t", temporary_count_++);
    Line(name, " = ", parts...);
    return name;
  }

  void StartBlock(std::string label) {
    label_ = std::move(label);
    text_ += label_ + ":\n";
  }

  [[nodiscard]] std::string Value(ValueId id) const { return LlvmValue(graph_, id); }

  std::string Offset(std::string_view base, size_t bytes) {
    return Compute("getelementptr inbounds i8, ptr ", base, ", i64 ", bytes);
  }

  void PlanVectorLoops(const ir::Cfg& cfg) {
    const std::vector<BlockId> home = ir::DefiningBlocks(graph_, cfg);
    for (int loop = 0; loop < std::ssize(cfg.loops); ++loop) {
      std::optional<LanePlan> plan = PlanLanes(graph_, cfg, home, loop);
      if (!plan) continue;
      const BlockId header = cfg.loops[loop].header;
      vector_loops_.try_emplace(header, graph_, header, std::move(*plan), module_, value_ops_);
      for (const BlockId latch : cfg.loops[loop].latches) back_edges_.emplace(latch, header);
    }
  }

  std::string WriteVectorLoops() {
    std::string lines;
    for (auto& [header, loop] : vector_loops_) {
      const std::vector<std::string> results = loop.Write();
      for (size_t i = 0; i < results.size(); ++i) {
        AddIncoming(incoming_[graph_.blocks[header].params[i]], results[i], loop.text().label);
      }
      lines += loop.text().lines;
    }
    return lines;
  }

  // Out of fuel, or at a failed check, a worker just gives up.
  [[nodiscard]] bool IsWorker() const { return graph_.threading == ir::Threading::kWorker; }

  void WritePrologue() {
    text_ += Concat("define ", number_ == 0 ? "dso_local" : "internal", " zeroext i1 @",
                    FunctionName(number_), "(ptr %context) noinline nounwind {\n");
    StartBlock("start");
    static constexpr std::pair<std::string_view, size_t> kTables[] = {
        {"%words", offsetof(NativeContext, words)},
        {"%inputs", offsetof(NativeContext, inputs)},
        {"%constants", offsetof(NativeContext, constants)}};
    for (const auto& [name, offset] : kTables) {
      Line(name, " = load ptr, ptr ", Offset("%context", offset), module_.Invariant());
    }
    if (spends_fuel_) Line("%fuel = alloca i64");
    if (held_words_ != 0) Line("%held = alloca i64, i64 ", held_words_);
    for (const auto& [header, loop] : vector_loops_) text_ += loop.text().variables;
    LoadFuel();
    Line("br label %b0");
  }

  void WriteOp(ValueId id) {
    const ir::Op& op = graph_.ops[id];
    if (settings.checks_until_exit >= 0 && !IsWorker() && CanBeForcedToExit(graph_, op))
      WriteForcedExit(id);
    switch (op.code) {
      case Opcode::kConst:
      case Opcode::kLoopEntry:
      case Opcode::kGilFree:
        return;
      case Opcode::kUnbound:
        return LoadWord(id, "%constants", 0, module_.Invariant());
      case Opcode::kObject:
        return LoadWord(id, "%constants", op.number, module_.Invariant());
      case Opcode::kInput:
        return LoadWord(id, "%inputs", op.number, module_.Invariant());
      case Opcode::kWord:
        module_.UseWords(op.number + WordsOf(op.type));
        return LoadWord(id, "%words", op.number, module_.Accesses(Memory::kContext));
      case Opcode::kJump:
        return Jump(op.arms[0]);
      case Opcode::kSwitch:
      case Opcode::kSwitchLayer:
        return WriteSwitch(id);
      case Opcode::kReturn:
        StoreWords(op.operands);
        SaveFuel();
        return Line("ret i1 true");
      case Opcode::kUnreachable:
        return Line("unreachable");
      case Opcode::kExit:
        return Line("br label %", ExitLabel(op.exit));
      case Opcode::kGuard:
        return ExitUnless(Value(op.operands[0]), id);
      case Opcode::kSafepoint:
        return WriteSafepoint(id);
      case Opcode::kSpendFuel:
        return Line(Value(id), " = icmp sgt i64 ", SpendFuel(op), ", 0");
      case Opcode::kFinalise:
        ShowHeldObjects(id);
        break;
      case Opcode::kFused:
      case Opcode::kArrayKernel:
        if (!IsWorker()) ShowHeldObjectsIfDue(id);
        break;
      case Opcode::kThreads:
        ShowHeldObjects(id);
        SaveFuel();
        WriteRuntimeCall(id);
        return LoadFuel();
      case Opcode::kCallNative:
        StoreWords(op.operands);
        SaveFuel();
        Line(Value(id), " = call zeroext i1 @", FunctionName(op.number), "(ptr %context)");
        return LoadFuel();
      default:
        break;
    }
    const ir::Effects effects = ir::EffectsOf(op.code);
    if ((effects & ir::kCallsRuntime) != 0) return WriteRuntimeCall(id);
    text_ += value_ops_.Emit(id);
    if ((effects & ir::kExits) != 0) ExitUnless(Value(id) + ".fits", id);
  }

  void LoadWord(ValueId id, std::string_view table, size_t index, std::string_view suffix) {
    const Type type = graph_.ops[id].type;
    const std::string from = Concat(", ptr ", Offset(table, index * sizeof(Word)), ", align 8");
    if (type == Type::kBool) {
      Line(Value(id), " = icmp ne i64 ", Compute("load i64", from, suffix), ", 0");
    } else {
      Line(Value(id), " = load ", LlvmType(type), from, suffix);
    }
  }

  void StoreWords(const std::vector<ValueId>& values) {
    size_t index = 0;
    for (const ValueId id : values) {
      const Type type = graph_.ops[id].type;
      std::string value = LlvmTypedValue(graph_, id);
      if (type == Type::kBool) value = "i64 " + Compute("zext ", value, " to i64");
      Line("store ", value, ", ptr ", Offset("%words", index * sizeof(Word)), ", align 8",
           module_.Accesses(Memory::kContext));
      index += WordsOf(type);
    }
    module_.UseWords(index);
  }

  void WriteRuntimeCall(ValueId id) {
    const ir::Op& op = graph_.ops[id];
    std::string name = Concat(IsWorker() ? "seamjit_worker_" : "seamjit_", ir::NameOf(op.code));
    std::ranges::replace(name, '.', '_');
    if (op.code == Opcode::kForeign || op.code == Opcode::kForeignPure) {
      name = "call_foreign";
      module_.Define(name, kForeignCall);
      module_.Declare("zeroext i1", "seamjit_after_foreign", "ptr, i64, i1 zeroext");
    }
    module_.Declare(LlvmResultType(op.type), name, "ptr, i64");
    StoreWords(op.operands);
    Line(op.type == Type::kVoid ? "" : Value(id) + " = ", "call ", LlvmResultType(op.type), " @",
         name, "(ptr %context, i64 ", op.number, ")");
  }

  void Jump(const ir::Edge& edge) {
    const auto vector_loop = vector_loops_.find(edge.target);
    if (vector_loop != vector_loops_.end()) {
      const bool is_back_edge = back_edges_.contains({block_, edge.target});
      text_ += vector_loop->second.Jump(edge, label_, is_back_edge);
      if (!is_back_edge) return;
    }
    const std::vector<ValueId>& params = graph_.blocks[edge.target].params;
    for (size_t i = 0; i < params.size(); ++i) {
      AddIncoming(incoming_[params[i]], Value(edge.arguments.at(i)), label_);
    }
    if (vector_loop == vector_loops_.end()) Line("br label %b", edge.target);
  }

  // An arm with arguments gets a block of its own, since two arms may share a target.
  void WriteSwitch(ValueId id) {
    const ir::Op& op = graph_.ops[id];
    const auto label = [&](size_t arm) {
      const ir::Edge& edge = op.arms[arm];
      return edge.arguments.empty() ? Concat("b", edge.target) : Concat("arm", id, ".", arm);
    };
    const std::string selector = LlvmTypedValue(graph_, op.operands[0]);
    if (op.code == Opcode::kSwitch) {
      Line("br ", selector, ", label %", label(0), ", label %", label(1), hints_.ForSwitch(block_));
    } else {
      const size_t last = op.arms.size() - 1;
      Line("switch ", selector, ", label %", label(last), " [");
      for (size_t arm = 0; arm < last; ++arm) {
        Line("  i64 ", op.keys.empty() ? std::to_string(arm) : op.keys[arm], ", label %",
             label(arm));
      }
      Line("]");
    }
    for (size_t arm = 0; arm < op.arms.size(); ++arm) {
      if (op.arms[arm].arguments.empty()) continue;
      StartBlock(label(arm));
      Jump(op.arms[arm]);
    }
  }

  // Fuel lives in a register between the points at which the context's copy must be right.
  static_assert(offsetof(NativeContext, fuel) == 0);

  void LoadFuel() {
    if (!spends_fuel_) return;
    const std::string fuel = Compute("load i64, ptr %context", module_.Accesses(Memory::kContext));
    Line("store i64 ", fuel, ", ptr %fuel");
  }

  void SaveFuel() {
    if (!spends_fuel_) return;
    const std::string fuel = Compute("load i64, ptr %fuel");
    Line("store i64 ", fuel, ", ptr %context", module_.Accesses(Memory::kContext));
  }

  // Gives what is left.
  std::string SpendFuel(const ir::Op& op) {
    const std::string fuel = Compute("load i64, ptr %fuel");
    std::string left = Compute("sub i64 ", fuel, ", ", Value(op.operands[0]));
    Line("store i64 ", left, ", ptr %fuel");
    return left;
  }

  // Gives the passes that are left until the next look at the clock.
  std::string CountPass() {
    const std::string address = Offset("%context", offsetof(NativeContext, passes_until_look));
    const std::string before =
        Compute("load i64, ptr ", address, module_.Accesses(Memory::kContext));
    std::string left = Compute("sub i64 ", before, ", 1");
    Line("store i64 ", left, ", ptr ", address, module_.Accesses(Memory::kContext));
    return left;
  }

  // Those of the exit that is the op's own or follows it, if they exist before the op.
  [[nodiscard]] std::vector<ValueId> HeldObjects(ValueId id) const {
    const std::vector<ValueId>& ops = graph_.blocks[block_].ops;
    const std::span<const ValueId> rest(std::ranges::find(ops, id), ops.end());
    const auto exiting = std::ranges::find_if(
        rest, [&](ValueId other) { return ir::HasEffect(graph_.ops[other], ir::kExits); });
    if (exiting == rest.end() || graph_.ops[*exiting].exit.snapshot == ir::kNone) return {};
    std::vector<ValueId> objects;
    for (const ValueId value : graph_.snapshots[graph_.ops[*exiting].exit.snapshot].values) {
      const ir::Op& source = graph_.ops[value];
      if (source.type == Type::kObject && !ir::HasEffect(source, ir::kBorrowed) &&
          std::ranges::count(rest, value) == 0 && std::ranges::count(objects, value) == 0)
        objects.push_back(value);
    }
    return objects;
  }

  void ShowHeldObjects(ValueId id) {
    const std::vector<ValueId> objects = HeldObjects(id);
    held_words_ = std::max(held_words_, objects.size() + 1);
    Line("store i64 ", objects.size(), ", ptr %held");
    for (size_t i = 0; i < objects.size(); ++i)
      Line("store ptr ", Value(objects[i]), ", ptr ", Offset("%held", (i + 1) * sizeof(Word)));
    Line("store ptr %held, ptr ", Offset("%context", offsetof(NativeContext, held)),
         module_.Accesses(Memory::kContext));
  }

  void ShowHeldObjectsIfDue(ValueId id) {
    const std::string work =
        Compute("load i64, ptr ", Offset("%context", offsetof(NativeContext, array_work)),
                module_.Accesses(Memory::kContext));
    Line("br i1 ", Compute("icmp slt i64 ", work, ", ", kArrayWorkPerSafepoint), ", label %kernel",
         id, ", label %due", id, module_.RarelyTakes(1));
    StartBlock(Concat("due", id));
    ShowHeldObjects(id);
    Line("br label %kernel", id);
    StartBlock(Concat("kernel", id));
  }

  void WriteSafepoint(ValueId id) {
    const ir::Op& op = graph_.ops[id];
    if (IsWorker()) return ExitUnless(Compute("icmp sgt i64 ", SpendFuel(op), ", 0"), id);
    module_.Declare("zeroext i1", "seamjit_safepoint", "ptr, i64, i64");
    module_.Define("refuel", kRefuelThunk);
    const std::string left = SpendFuel(op);
    const std::string least =
        op.text == ir::kTimedSafepoint ? Compute("or i64 ", left, ", ", CountPass()) : left;
    Line("br i1 ", Compute("icmp sge i64 ", least, ", 0"), ", label %after", id, ", label %refuel",
         id, module_.RarelyTakes(1));
    StartBlock(Concat("refuel", id));
    SaveFuel();
    ShowHeldObjects(id);
    const std::string go_on = Compute("call preserve_mostcc i1 @refuel(ptr %context, i64 ",
                                      op.exit.site, ", i64 ", op.number, ")");
    LoadFuel();
    ExitUnless(go_on, id);
  }

  void ExitUnless(std::string_view condition, ValueId id) {
    const std::string exit = ExitLabel(graph_.ops[id].exit);
    Line("br i1 ", condition, ", label %after", id, ", label %", exit, module_.RarelyTakes(1));
    StartBlock(Concat("after", id));
  }

  void WriteForcedExit(ValueId id) {
    module_.Declare("zeroext i1", "seamjit_spares_check", "ptr");
    const std::string spared = Compute("call zeroext i1 @seamjit_spares_check(ptr %context)");
    Line("br i1 ", spared, ", label %spared", id, ", label %", ExitLabel(graph_.ops[id].exit));
    StartBlock(Concat("spared", id));
  }

  // The block that leaves through `exit`. The current block must branch to it, once.
  std::string ExitLabel(const ir::Exit& exit) {
    ExitBlock& block = exits_[{exit.snapshot, exit.releases}];
    if (block.label.empty()) block.label = Concat("exit", exits_.size());
    const int64_t blame = (exit.site * kBlameSiteFactor) + static_cast<int64_t>(exit.reason);
    AddIncoming(block.blames, Concat(blame), label_);
    return block.label;
  }

  // One word each. As stores they would cost LLVM's analyses of memory more than all other code.
  std::string ExitArguments(const std::vector<ValueId>& values) {
    std::string arguments;
    size_t count = 0;
    for (const ValueId id : values) {
      const Type type = graph_.ops[id].type;
      const std::string value = LlvmTypedValue(graph_, id);
      const auto add = [&](const std::string& instruction) {
        arguments += ", i64 " + Compute(instruction, " to i64");
      };
      if (type == Type::kI128) {
        add("trunc " + value);
        add("trunc i128 " + Compute("lshr ", value, ", 64"));
      } else if (type == Type::kF32) {
        add("zext i32 " + Compute("bitcast ", value, " to i32"));
      } else if (type == Type::kF64) {
        add("bitcast " + value);
      } else if (type == Type::kBool) {
        add("zext " + value);
      } else {
        arguments += ", " + value;
      }
      count += WordsOf(type);
    }
    module_.UseWords(count);
    return arguments;
  }

  void WriteExitBlock(const ExitState& state, const ExitBlock& block) {
    const auto& [snapshot, releases] = state;
    StartBlock(block.label);
    const std::string blame = Compute("phi i64 ", block.blames);
    std::vector<ValueId> values;
    if (snapshot != ir::kNone) values = graph_.snapshots[snapshot].values;
    values.insert(values.end(), releases.begin(), releases.end());
    SaveFuel();
    if (IsWorker()) {
      StoreWords(values);
      return Line("ret i1 false");
    }
    const std::string arguments = ExitArguments(values);
    module_.Declare("void", "seamjit_exit", "ptr, i64, i64, i64, i64, ...");
    Line("call void (ptr, i64, i64, i64, i64, ...) @seamjit_exit(ptr %context, i64 ", number_,
         ", i64 ", snapshot != ir::kNone ? graph_.ResumePointOf(snapshot) : snapshot, ", i64 ",
         blame, ", i64 ", releases.size(), arguments, ")");
    Line("ret i1 false");
  }

  const ir::Graph& graph_;
  size_t number_;
  ModuleParts& module_;
  ValueOps value_ops_;
  const ir::Cfg cfg_;
  BranchHints hints_;
  bool spends_fuel_ = false;
  size_t held_words_ = 0;
  std::string text_;
  std::string label_;  // Of the LLVM block being written.
  BlockId block_ = 0;
  std::map<BlockId, VectorLoop> vector_loops_;        // By header.
  std::set<std::pair<BlockId, BlockId>> back_edges_;  // Of those loops.
  int temporary_count_ = 0;
  std::map<ValueId, std::string> incoming_;  // By block parameter.
  std::map<ExitState, ExitBlock> exits_;
};

}  // namespace

LlvmModule EmitLlvm(std::span<const ir::Graph> graphs) {
  ModuleParts module;
  std::string text = Concat("; ", graphs[0].name, "\n");
  for (size_t number = 0; number < graphs.size(); ++number) {
    text += FunctionWriter(graphs[number], number, module).Write();
  }
  text += module.Text();
  if (text.size() > kMaxTextBytes) throw interp::Unsupported("it is too large to compile");
  return {.text = std::move(text),
          .word_count = module.word_count(),
          .starts_without_gil = ir::StartsWithoutGil(graphs[0]),
          .threaded_loops = graphs[0].threaded_loops,
          .only_computes = settings.checks_until_exit < 0 && OnlyComputes(graphs[0])};
}

}  // namespace seamjit::exec
