#include "ir/passes/carry_stores.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/tokens.h"
#include "ir/loops/counted_loop.h"
#include "ir/loops/preheader.h"
#include "ir/splicer.h"

namespace seamjit::ir {
namespace {

constexpr int kMaxAddressOps = 64;
constexpr size_t kMaxAddressTerms = 16;
constexpr size_t kMaxCarryingAccesses = 64;
constexpr int64_t kWidestElement = 8;

// Products of values, each with a coefficient that is not zero. It wraps as addresses do.
using AddressFormula = std::map<std::vector<ValueId>, uint64_t>;

void AddTerm(AddressFormula& sum, const std::vector<ValueId>& factors, uint64_t coefficient) {
  sum[factors] += coefficient;
  if (sum[factors] == 0) sum.erase(factors);
}

AddressFormula Combined(char op, const AddressFormula& a, const AddressFormula& b) {
  AddressFormula result = op == '*' ? AddressFormula{} : a;
  for (const auto& [factors, coefficient] : b) {
    if (op != '*') {
      AddTerm(result, factors, op == '+' ? coefficient : -coefficient);
      continue;
    }
    for (const auto& [others, scale] : a) {
      std::vector<ValueId> product = factors;
      product.insert(product.end(), others.begin(), others.end());
      std::ranges::sort(product);
      AddTerm(result, product, coefficient * scale);
    }
  }
  return result;
}

char AddressOperatorOf(Opcode code) {
  switch (code) {
    case Opcode::kPtrAdd:
    case Opcode::kIntAdd:
    case Opcode::kIntAddExact:
    case Opcode::kIntAddChecked:
      return '+';
    case Opcode::kIntSub:
    case Opcode::kIntSubExact:
    case Opcode::kIntSubChecked:
      return '-';
    case Opcode::kIntMul:
    case Opcode::kIntMulExact:
    case Opcode::kIntMulChecked:
      return '*';
    default:
      return 0;
  }
}

struct CarriedLoad {
  ValueId last = kNone;
  Counter counter;
};

class StoreCarrier {
 public:
  StoreCarrier(Graph& graph, const Cfg& cfg, const std::vector<BlockId>& home, int loop,
               CountedLoop counted)
      : graph_(graph), cfg_(cfg), home_(home), loop_(loop), counted_(std::move(counted)) {}

  void Run(std::map<ValueId, CarriedLoad>& carried) {
    for (const BlockId block : cfg_.loops[loop_].blocks) {
      for (const ValueId id : graph_.blocks[block].ops) {
        const Op& op = graph_.ops[id];
        if (op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore) {
          accesses_.push_back({id, FormulaOf(op.operands[0], 0)});
        } else if ((AccessOf(op) & Writes(kArrays)) != 0) {
          return;
        }
      }
    }
    if (accesses_.size() > kMaxCarryingAccesses) return;
    for (size_t load = 0; load < accesses_.size(); ++load) {
      if (const ValueId store = StoreFor(load); store != kNone) {
        carried[accesses_[load].op] = {Carry(graph_.ops[store].operands[2]), counted_.counters[0]};
      }
    }
  }

 private:
  struct Access {
    ValueId op;
    std::optional<AddressFormula> address;
  };

  // In terms of the counters and invariants, that many passes later.
  [[nodiscard]] std::optional<AddressFormula> FormulaOf(ValueId address, uint64_t passes) const {
    int budget = kMaxAddressOps;
    return Expand(address, passes, budget);
  }

  std::optional<AddressFormula> Expand(ValueId value, uint64_t passes, int& budget) const {
    if (--budget < 0) return std::nullopt;
    const Op& op = graph_.ops[value];
    AddressFormula formula;
    if (const auto number = graph_.IntegerOf(value)) {
      AddTerm(formula, {}, *number);
    } else if (const char sign = AddressOperatorOf(op.code); sign != 0) {
      const auto left = Expand(op.operands[0], passes, budget);
      const auto right = Expand(op.operands[1], passes, budget);
      if (!left || !right) return std::nullopt;
      formula = Combined(sign, *left, *right);
    } else {
      const bool counts = std::ranges::count(counted_.counters, value, &Counter::param) != 0;
      if (!counts && cfg_.Contains(loop_, home_[value])) return std::nullopt;
      AddTerm(formula, {value}, 1);
      if (counts) AddTerm(formula, {}, passes);
    }
    return formula.size() <= kMaxAddressTerms ? std::optional(formula) : std::nullopt;
  }

  [[nodiscard]] bool MayOverwrite(const Access& writer, const Access& other) const {
    const Op& store = graph_.ops[writer.op];
    const int64_t set = AliasSetOf(graph_.ops[other.op]);
    if (store.code != Opcode::kArrayStore) return false;
    if (set != 0 && AliasSetOf(store) != 0 && AliasSetOf(store) != set) return false;
    if (!writer.address || !other.address) return true;
    const AddressFormula gap = Combined('-', *writer.address, *other.address);
    if (gap.size() != 1 || !gap.begin()->first.empty()) return true;
    const auto bytes = static_cast<int64_t>(gap.begin()->second);
    return bytes > -kWidestElement && bytes < kWidestElement;
  }

  // The store that, on the pass before, wrote what that access loads. Or kNone.
  [[nodiscard]] ValueId StoreFor(size_t index) const {
    const Op& load = graph_.ops[accesses_[index].op];
    if (load.code != Opcode::kArrayLoad || load.text != NameOf(load.type)) return kNone;
    const std::optional<AddressFormula> next = FormulaOf(load.operands[0], 1);
    // LLVM sees to an address that stays the same.
    if (!next || next == accesses_[index].address) return kNone;
    for (size_t i = 0; i < index; ++i) {
      if (MayOverwrite(accesses_[i], accesses_[index])) return kNone;
    }
    for (size_t i = index + 1; i < accesses_.size(); ++i) {
      const Op& store = graph_.ops[accesses_[i].op];
      if (store.code != Opcode::kArrayStore || accesses_[i].address != next ||
          store.text != load.text || graph_.ops[store.operands[2]].type != load.type ||
          !DominatesLatches(cfg_, loop_, home_[accesses_[i].op])) {
        continue;
      }
      bool is_last = true;
      for (size_t later = i + 1; later < accesses_.size(); ++later) {
        is_last &= !MayOverwrite(accesses_[later], accesses_[i]);
      }
      if (is_last) return accesses_[i].op;
    }
    return kNone;
  }

  // A new parameter of the header, which holds what `value` was on the pass before.
  ValueId Carry(ValueId value) {
    const BlockId header = cfg_.loops[loop_].header;
    const Type type = graph_.ops[value].type;
    const ValueId unused = Splicer(graph_).Constant(type, 0);
    for (const BlockId from : cfg_.predecessors[header]) {
      for (Edge& edge : graph_.Terminator(from).arms) {
        if (edge.target == header)
          edge.arguments.push_back(cfg_.Contains(loop_, from) ? value : unused);
      }
    }
    return graph_.AddParam(header, type);
  }

  Graph& graph_;
  const Cfg& cfg_;
  const std::vector<BlockId>& home_;
  int loop_;
  CountedLoop counted_;
  std::vector<Access> accesses_;  // In an order that every pass keeps to.
};

}  // namespace

void CarryStores(Graph& graph) {
  const Cfg cfg(graph);
  std::vector<BlockId> home = DefiningBlocks(graph, cfg);
  std::map<ValueId, CarriedLoad> carried;
  for (int loop = 0; loop < std::ssize(cfg.loops); ++loop) {
    if (std::ranges::count(cfg.loops, loop, &Loop::parent) != 0) continue;
    const std::optional<Preheader> preheader = Preheader::Of(graph, cfg, home, loop);
    if (!preheader) continue;
    if (auto counted = FindCountedLoop(graph, cfg, home, loop, preheader->entry())) {
      StoreCarrier(graph, cfg, home, loop, std::move(*counted)).Run(carried);
    }
  }
  if (carried.empty()) return;
  Splicer s(graph);
  s.Rewrite([&](ValueId id) {
    const auto found = carried.find(id);
    if (found == carried.end()) return true;
    const auto& [last, counter] = found->second;
    const Op load = graph.ops[id];
    graph.remarks.push_back({load.span, "what the last pass stored stays in a register"});
    s.Choose(id, s.Add(Opcode::kIntNe, {counter.param, counter.first}), last,
             [&] { return s.Add(load); });
    return false;
  });
}

}  // namespace seamjit::ir
