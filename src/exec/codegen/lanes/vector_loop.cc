#include "exec/codegen/lanes/vector_loop.h"

#include "exec/codegen/lanes/lane_columns.h"
#include "exec/codegen/lanes/undo_log.h"
#include "exec/settings.h"

#include <algorithm>
#include <utility>

namespace seamjit::exec {
namespace {

using ir::Type;
using ir::ValueId;

// With steps that are bounded too, the span of an access cannot overflow.
constexpr int64_t kMaxVectorPasses = int64_t{1} << 34;
// The scalar loop's turn doubles up to this while the vector loop keeps giving up.
constexpr int64_t kLongestScalarTurn = 2048;
constexpr int kBlocksThatPay = 4;
constexpr int kNestBlocksThatPay = 8;

}  // namespace

VectorLoop::VectorLoop(const ir::Graph& graph, ir::BlockId header, LanePlan plan,
                       ModuleParts& module, ValueOps& value_ops)
    : graph_(graph),
      header_(header),
      plan_(std::move(plan)),
      module_(module),
      value_ops_(value_ops),
      text_{.prefix = Concat("lanes", header, ".")},
      incoming_(plan_.loop.param_count()),
      turn_(text_.Variable("i64")),
      window_(plan_.sifts ? text_.Variable("i64") : "") {}

std::string VectorLoop::Jump(const ir::Edge& edge, const std::string& from, bool is_back_edge) {
  for (size_t i = 0; i < incoming_.size(); ++i) {
    AddIncoming(incoming_[i], LlvmValue(graph_, edge.arguments[i]), from);
  }
  if (!is_back_edge && plan_.loop.skips_edges && !plan_.sifts) {
    // Giving up at the edge of one row says nothing about the next.
    return Concat("  store i64 ", plan_.tail_lanes != 0 ? plan_.tail_lanes : plan_.lanes, ", ptr ",
                  turn_, "\n  br label %", Name("gate"), "\n");
  }
  if (!is_back_edge) {
    return Concat(plan_.sifts ? Concat("  store i64 0, ptr ", window_, "\n") : "", "  br label %",
                  Name("gate"), "\n");
  }
  // Where sifting does not pay, the scalar loop runs alone, so it should get the registers.
  const std::string is_over = "%" + text_.NewName();
  return Concat("  ", is_over, " = icmp sge ",
                LlvmTypedValue(graph_, edge.arguments[plan_.loop.counter]), ", %",
                Name(plan_.tail_lanes != 0 ? "tail.resume" : "resume"), "\n  br i1 ", is_over,
                ", label %", Name("gate"), ", label %b", header_,
                plan_.sifts ? module_.RarelyTakes(0) : "", "\n");
}

// Whether no pass makes the first access to bytes that the store, in its own order, wrote before.
std::string VectorLoop::IsHarmless(const LaneHazard& hazard, LaneValues& first,
                                   const std::string& passes) {
  struct Access {
    std::string start;
    int64_t step;
    int64_t size;
  };
  const auto describe = [&](ValueId id) {
    const ir::Op& op = plan_.loop[id];
    return Access{text_.Compute("ptrtoint ptr ", first.Lane(op.operands[0], 0), " to i64"),
                  plan_.shapes[op.operands[0]].step, InMemory(op.text).bits / 8};
  };
  const Access other = describe(hazard.first);
  const Access store = describe(hazard.second);
  const std::string gap = text_.Compute("sub i64 ", other.start, ", ", store.start);
  // Whether the first access, moved by `shift`, lies wholly above the store, or wholly below.
  const auto clears = [&](bool above, const std::string& shift) {
    const std::string moved = text_.Compute("add i64 ", gap, ", ", shift);
    return above ? text_.Compute("icmp sge i64 ", moved, ", ", store.size)
                 : text_.Compute("icmp sle i64 ", moved, ", ", -other.size);
  };
  const auto either = [&](const std::string& a, const std::string& b) {
    return text_.Compute("or i1 ", a, ", ", b);
  };
  if (other.step != store.step) {
    const std::string last = text_.Compute("sub i64 ", passes, ", 1");
    const int64_t least = std::min<int64_t>(other.step, 0) - std::max<int64_t>(store.step, 0);
    const int64_t most = std::max<int64_t>(other.step, 0) - std::min<int64_t>(store.step, 0);
    const std::string above = clears(true, text_.Compute("mul i64 ", last, ", ", least));
    return either(above, clears(false, text_.Compute("mul i64 ", last, ", ", most)));
  }
  // It is ahead of the stores of earlier lanes, or so far behind that it meets none of them.
  const bool rises = store.step >= 0;
  const std::string ahead = clears(rises, Concat(store.step));
  std::string harmless = either(ahead, clears(!rises, Concat(store.step * (plan_.lanes - 1))));
  if (hazard.first < hazard.second) return harmless;
  const std::string above = clears(true, "0");
  return text_.Compute("and i1 ", harmless, ", ", either(above, clears(false, "0")));
}

// Whether a rising store may pass over an element that every pass loads first, as a pivot is.
bool VectorLoop::IsCrossing(const LaneHazard& hazard) const {
  const auto step = [&](ValueId id) { return plan_.shapes[plan_.loop[id].operands[0]].step; };
  return !plan_.sifts && plan_.loop.inner.empty() && hazard.first < hazard.second &&
         plan_.loop[hazard.first].code == ir::Opcode::kArrayLoad && step(hazard.first) == 0 &&
         step(hazard.second) > 0;
}

// How many of `passes` come before the first that stores to such an element.
std::string VectorLoop::PassesBeforeCrossing(LaneValues& first, std::string passes) {
  for (const LaneHazard& hazard : plan_.hazards) {
    if (!IsCrossing(hazard)) continue;
    const ir::Op& load = plan_.loop[hazard.first];
    const ir::Op& store = plan_.loop[hazard.second];
    const auto start = [&](const ir::Op& access) {
      return text_.Compute("ptrtoint ptr ", first.Lane(access.operands[0], 0), " to i64");
    };
    const std::string loaded = start(load);
    const std::string gap = text_.Compute("sub i64 ", loaded, ", ", start(store));
    const int64_t step =
        std::max<int64_t>(plan_.shapes[store.operands[0]].step, InMemory(store.text).bits / 8);
    const std::string clear = text_.Compute("sdiv i64 ", gap, ", ", step);
    const std::string is_ahead =
        text_.Compute("icmp sgt i64 ", gap, ", ", -InMemory(load.text).bits / 8);
    const std::string is_sooner = text_.Compute("icmp slt i64 ", clear, ", ", passes);
    const std::string crosses = text_.Compute("and i1 ", is_ahead, ", ", is_sooner);
    passes = text_.Compute("select i1 ", crosses, ", i64 ", clear, ", i64 ", passes);
  }
  return passes;
}

std::string VectorLoop::MayStart(LaneValues& first, const Values& params,
                                 const std::string& passes) {
  std::string all = text_.Compute("icmp ult i64 ", passes, ", ", kMaxVectorPasses);
  const auto require = [&](const std::string& condition) {
    all = text_.Compute("and i1 ", all, ", ", condition);
  };
  for (const ValueId condition : plan_.loop.assumed) require(first.Lane(condition, 0));
  if (!plan_.rows.empty() && !settings.always_vectorises)
    require(RowsCrowdTheCache(Context(), first));
  for (const LaneHazard& hazard : plan_.hazards) {
    if (IsCrossing(hazard)) continue;
    require(plan_.interchanges ? KeepToColumns(Context(), first, hazard)
                               : IsHarmless(hazard, first, passes));
  }
  for (ValueId id = 0; id < plan_.loop.size(); ++id) {
    // The lanes' shares are checked to be small, so a total that starts small cannot overflow.
    if (plan_.shapes[id].form != LaneShape::kSum || id >= plan_.loop.param_count()) continue;
    const std::string shifted = text_.Compute("add i64 ", params[id], ", ", int64_t{1} << 62);
    require(text_.Compute("icmp sge i64 ", shifted, ", 0"));
  }
  return all;
}

std::string VectorLoop::Combine(ValueId param, LaneValues& values, std::string total,
                                const std::string& shares) {
  const ir::FlatLoop& loop = plan_.loop;
  const std::string_view type = LlvmType(loop[param].type);
  for (int lane = 0; lane < plan_.lanes; ++lane) {
    const std::string share = values.Extract(loop[param].type, shares, lane);
    if (plan_.shapes[param].form == LaneShape::kSum) {
      total = text_.Compute("add i64 ", total, ", ", share);
      continue;
    }
    const bool is_max = loop[loop[loop.next[param]].operands[0]].operands[0] == param;
    const std::string wins = text_.Compute(ir::IsFloat(loop[param].type) ? "fcmp o" : "icmp s",
                                           is_max ? "gt " : "lt ", type, " ", share, ", ", total);
    total = text_.Compute("select i1 ", wins, ", ", type, " ", share, ", ", type, " ", total);
  }
  return total;
}

void VectorLoop::Branch(const std::string& condition, std::string_view yes, std::string_view no,
                        const std::string& suffix) {
  text_.Line("br i1 ", condition, ", label %", Name(yes), ", label %", Name(no), suffix);
}

std::vector<std::string> VectorLoop::StartGate() {
  text_.Start(Name("gate"));
  return ForEachParam([&](ValueId param) {
    return text_.Compute("phi ", LlvmType(plan_.loop[param].type), " ", incoming_[param]);
  });
}

// A bound that is a parameter moves on when the scalar loop reaches it.
std::string VectorLoop::Never(const std::string& bound) const {
  return plan_.loop.bound < plan_.loop.param_count() ? bound : Concat(INT64_MAX);
}

std::string VectorLoop::HasEnough(const std::string& counter, const std::string& bound) {
  const std::string has_any = text_.Compute("icmp slt i64 ", counter, ", ", bound);
  const std::string passes = text_.Compute("sub i64 ", bound, ", ", counter);
  return text_.Compute(
      "and i1 ", has_any, ", ",
      text_.Compute("icmp sge i64 ", passes, ", ", std::max(plan_.lanes, plan_.least_passes)));
}

// One scalar pass is enough to refuel.
std::string VectorLoop::OnePassIfDry(const std::string& passes) {
  if (std::ranges::count(plan_.loop.body.ops, ir::Opcode::kSafepoint, &ir::Op::code) == 0)
    return passes;
  const std::string debt = text_.Compute("sub i64 0, ", text_.Compute("load i64, ptr %fuel"));
  return text_.Compute("select i1 ", text_.Compute("icmp ult i64 ", debt, ", ", kFuelOverdraft),
                       ", i64 1, i64 ", passes);
}

std::vector<std::string> VectorLoop::Write() {
  Values results = plan_.sifts ? WriteSifting() : WriteWhole();
  if (plan_.tail_lanes != 0) results = WriteTail(results);
  text_.Line("br label %b", header_);
  return results;
}

std::vector<std::string> VectorLoop::WriteTail(const Values& reached) {
  incoming_ = ForEachParam([&](ValueId param) { return From(reached[param], "leave"); });
  copy_ = "tail.";
  plan_.lanes = plan_.tail_lanes;
  text_.Line("br label %", Name("gate"));
  return WriteWhole();
}

std::vector<std::string> VectorLoop::WriteWhole() {
  const ir::FlatLoop& loop = plan_.loop;
  // Only the last copy hands over to the scalar loop.
  const std::string turn =
      plan_.lanes == plan_.tail_lanes || plan_.tail_lanes == 0 ? turn_ : text_.Variable("i64");
  text_.variables += Concat("  store i64 ", plan_.lanes, ", ptr ", turn, "\n");

  const Values given = StartGate();
  LaneValues first(Context(), given, "");
  const std::string bound = first.Lane(loop.bound, 0);
  const std::string passes = text_.Compute("sub i64 ", bound, ", ", given[loop.counter]);

  const std::string never = Never(bound);
  Branch(HasEnough(given[loop.counter], bound), "test", "leave");

  text_.Start(Name("test"));
  const std::string clear = PassesBeforeCrossing(first, passes);
  const std::string end = text_.Compute("add i64 ", given[loop.counter], ", ", clear);
  const std::string last_start = text_.Compute("sub i64 ", end, ", ", plan_.lanes);
  const std::string is_cut = text_.Compute("icmp ne i64 ", clear, ", ", passes);
  const std::string after_end = text_.Compute("add i64 ", end, ", 1");
  const std::string again =
      text_.Compute("select i1 ", is_cut, ", i64 ", after_end, ", i64 ", never);
  const std::string fills_block = text_.Compute("icmp sge i64 ", clear, ", ", plan_.lanes);
  const Values starts = ForEachParam([&](ValueId param) -> std::string {
    if (plan_.shapes[param].form == LaneShape::kSum) return "zeroinitializer";
    return plan_.shapes[param].IsPrivate() ? first.Splat(loop[param].type, given[param])
                                           : given[param];
  });
  Branch(text_.Compute("and i1 ", fills_block, ", ", MayStart(first, given, passes)), "reserve",
         "leave");

  text_.Start(Name("reserve"));
  std::optional<UndoLog> log;
  if (plan_.interchanges) log.emplace(Context());
  const std::string has_room = log ? log->Reserve(first) : "true";
  text_.Line("br label %", Name("ready"));
  text_.Start(Name("ready"));
  Branch(has_room, "block", "leave");

  const auto carried = [&](ValueId param) {
    const std::string_view type = LlvmType(loop[param].type);
    return plan_.shapes[param].IsPrivate() ? first.VectorOf(type) : std::string(type);
  };
  const Values next = ForEachParam([&](ValueId param) { return Concat("%", Name("next"), param); });
  text_.Start(Name("block"));
  const Values current = ForEachParam([&](ValueId param) {
    return text_.Compute("phi ", carried(param), From(starts[param], "ready"), ",",
                         From(next[param], "stored"));
  });
  LaneValues values(Context(), current, Name("give_up"));
  if (log) {
    values.FinishInOrder(*log, Name("undo"));
  } else {
    values.Finish();
  }
  text_.Line("br label %", Name("stored"));
  text_.Start(Name("stored"));
  for (ValueId param = 0; param < loop.param_count(); ++param) {
    const std::string value = plan_.shapes[param].IsPrivate() ? values.Vector(loop.next[param])
                                                              : values.Lane(param, plan_.lanes);
    text_.Line(next[param], " = bitcast ", carried(param), " ", value, " to ", carried(param));
  }
  Branch(text_.Compute("icmp sle i64 ", next[loop.counter], ", ", last_start), "block", "stop",
         module_.StaysRolled());

  if (log) {
    text_.Start(Name("undo"));
    log->Undo();
    text_.Line("br label %", Name("give_up"));
  }
  text_.Start(Name("give_up"));
  const std::string done =
      text_.Compute("sub i64 ", current[loop.counter], ", ", given[loop.counter]);
  const std::string has_paid =
      text_.Compute("icmp sge i64 ", done, ", ",
                    (loop.inner.empty() ? kBlocksThatPay : kNestBlocksThatPay) * plan_.lanes);
  const std::string length = text_.Compute("select i1 ", has_paid, ", i64 ", plan_.lanes, ", i64 ",
                                           text_.Compute("load i64, ptr ", turn));
  const std::string may_grow = text_.Compute("icmp slt i64 ", length, ", ", kLongestScalarTurn);
  const std::string longer =
      text_.Compute("shl i64 ", length, ", ", text_.Compute("zext i1 ", may_grow, " to i64"));
  text_.Line("store i64 ", longer, ", ptr ", turn);
  const std::string soon =
      text_.Compute("add i64 ", current[loop.counter], ", ", OnePassIfDry(length));
  text_.Line("br label %", Name("stop"));

  text_.Start(Name("stop"));
  const std::string resume =
      text_.Compute("phi i64", From(again, "stored"), ",", From(soon, "give_up"));
  Values reached = ForEachParam([&](ValueId param) {
    return text_.Compute("phi ", carried(param), From(next[param], "stored"), ",",
                         From(current[param], "give_up"));
  });
  for (ValueId param = 0; param < loop.param_count(); ++param) {
    if (plan_.shapes[param].IsPrivate())
      reached[param] = Combine(param, values, given[param], reached[param]);
  }
  if (log) log->Free();
  text_.Line("br label %", Name("leave"));

  text_.Start(Name("leave"));
  text_.Line("%", Name("resume"), " = phi i64", From(never, "gate"), ",", From(again, "test"), ",",
             From(never, "ready"), ",", From(resume, "stop"));
  return ForEachParam([&](ValueId param) {
    return text_.Compute("phi ", LlvmType(loop[param].type), From(given[param], "gate"), ",",
                         From(given[param], "test"), ",", From(given[param], "ready"), ",",
                         From(reached[param], "stop"));
  });
}

}  // namespace seamjit::exec
