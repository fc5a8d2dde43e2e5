#include "ir/threading/footprint.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

namespace seamjit::ir {
namespace {

using MaybePolynomial = std::optional<Polynomial>;

// These keep the work small, and every coefficient far from overflow.
constexpr size_t kMostTerms = 32;
constexpr size_t kMostFactors = 6;
constexpr int64_t kLargestCoefficient = int64_t{1} << 30;
constexpr int kDeepestExpansion = 64;

bool AddTerm(Polynomial& sum, const Monomial& term, int64_t coefficient) {
  const int64_t total = sum[term] += coefficient;
  if (total == 0) sum.erase(term);
  return std::abs(total) <= kLargestCoefficient && sum.size() <= kMostTerms;
}

MaybePolynomial SumOf(MaybePolynomial left, const MaybePolynomial& right, int64_t sign = 1) {
  if (!left || !right) return std::nullopt;
  for (const auto& [term, coefficient] : *right) {
    if (!AddTerm(*left, term, sign * coefficient)) return std::nullopt;
  }
  return left;
}

MaybePolynomial ProductOf(const MaybePolynomial& left, const MaybePolynomial& right) {
  if (!left || !right) return std::nullopt;
  Polynomial product;
  for (const auto& [a, a_coefficient] : *left) {
    for (const auto& [b, b_coefficient] : *right) {
      if (a.variable != kNone && b.variable != kNone) return std::nullopt;
      Monomial term{.variable = std::max(a.variable, b.variable)};
      std::ranges::merge(a.factors, b.factors, std::back_inserter(term.factors));
      if (term.factors.size() > kMostFactors ||
          !AddTerm(product, term, a_coefficient * b_coefficient)) {
        return std::nullopt;
      }
    }
  }
  return product;
}

Polynomial JustTerm(Monomial term) { return {{std::move(term), 1}}; }

class AddressExpander {
 public:
  AddressExpander(const LoopNest& nest, int loop, ValueId access)
      : nest_(nest), graph_(nest.graph), loop_(loop), access_(access), block_(nest.home[access]) {}

  std::optional<Footprint> Run(const Access& access) {
    MaybePolynomial address = Expand(access.address);
    for (size_t axis = 0; axis < access.extents.size(); ++axis) {
      const MaybePolynomial index = NewVariable(Expand(access.extents[axis]));
      address = SumOf(address, ProductOf(index, Expand(access.strides[axis])));
    }
    if (!address) return std::nullopt;
    return Footprint{.address = *std::move(address),
                     .ranges = std::move(ranges_),
                     .bytes = access.bytes,
                     .owner = access.owner,
                     .is_store = access.is_store};
  }

 private:
  [[nodiscard]] bool IsInvariant(ValueId value) const {
    return !nest_.cfg.Contains(loop_, nest_.home[value]);
  }

  MaybePolynomial Expand(ValueId value) {
    if (const auto known = expanded_.find(value); known != expanded_.end()) return known->second;
    const Type type = graph_.ops[value].type;
    if (type != Type::kI64 && type != Type::kPtr) return std::nullopt;
    MaybePolynomial result = ++depth_ < kDeepestExpansion ? Arithmetic(value) : std::nullopt;
    --depth_;
    if (!result) result = IsInvariant(value) ? JustTerm({.factors = {value}}) : CheckedIndex(value);
    return expanded_[value] = result;
  }

  MaybePolynomial Arithmetic(ValueId value) {
    const Op& op = graph_.ops[value];
    const auto both = [&](const auto& combine) {
      const MaybePolynomial left = Expand(op.operands[0]);
      return combine(left, Expand(op.operands[1]));
    };
    switch (op.code) {
      case Opcode::kConst:
        if (op.number < -kLargestCoefficient || op.number > kLargestCoefficient) break;
        return op.number == 0 ? Polynomial() : Polynomial{{Monomial(), op.number}};
      case Opcode::kPtrAdd:
      case Opcode::kIntAdd:
      case Opcode::kIntAddExact:
      case Opcode::kIntAddChecked:
        return both([](const auto& a, const auto& b) { return SumOf(a, b); });
      case Opcode::kIntSub:
      case Opcode::kIntSubExact:
      case Opcode::kIntSubChecked:
        return both([](const auto& a, const auto& b) { return SumOf(a, b, -1); });
      case Opcode::kIntMul:
      case Opcode::kIntMulExact:
      case Opcode::kIntMulChecked:
        return both(ProductOf);
      case Opcode::kParam:
        if (!IsInvariant(value)) return CounterValue(value);
        break;
      default:
        break;
    }
    return std::nullopt;
  }

  MaybePolynomial CounterValue(ValueId param) {
    const int loop = nest_.cfg.loop_of[nest_.home[param]];
    const std::optional<CountedLoop>& counted = nest_.loops[loop];
    // Only past the header's test is the counter below its bound.
    if (!counted || !nest_.cfg.Contains(loop, block_) || block_ == nest_.cfg.loops[loop].header) {
      return std::nullopt;
    }
    const auto counter = std::ranges::find(counted->counters, param, &Counter::param);
    if (counter == counted->counters.end()) return std::nullopt;
    if (!passes_.contains(loop)) {
      passes_[loop] = loop == loop_ ? JustTerm({.variable = Monomial::kPass})
                                    : NewVariable(Trips(counted->tests[0]));
    }
    return SumOf(Expand(counter->first), passes_[loop]);
  }

  // In a loop that runs at all, from 0, a bound of max(n, 0) is n.
  MaybePolynomial Trips(const CountedTest& test) {
    ValueId bound = test.bound;
    const Op& op = graph_.ops[bound];
    if (op.code == Opcode::kSelect && graph_.IntegerOf(test.first) == 0 &&
        graph_.IntegerOf(op.operands[1]) == 0) {
      bound = op.operands[2];
    }
    const MaybePolynomial end = Expand(bound);
    return SumOf(end, Expand(test.first), -1);
  }

  MaybePolynomial NewVariable(MaybePolynomial end) {
    if (!end) return std::nullopt;
    ranges_.push_back(*std::move(end));
    return JustTerm({.variable = static_cast<int>(ranges_.size())});
  }

  // Whatever an index is, it is within its extent once it has been checked.
  MaybePolynomial CheckedIndex(ValueId index) {
    for (BlockId block = block_; nest_.cfg.Contains(loop_, block);
         block = nest_.cfg.dominator[block]) {
      for (const ValueId id : graph_.blocks[block].ops) {
        if (id == access_) break;
        const Op& guard = graph_.ops[id];
        if (guard.code != Opcode::kGuard || guard.exit.reason != Reason::kBounds) continue;
        const Op& test = graph_.ops[guard.operands[0]];
        if (test.code == Opcode::kUintLt && test.operands[0] == index &&
            IsInvariant(test.operands[1])) {
          return NewVariable(Expand(test.operands[1]));
        }
      }
    }
    return std::nullopt;
  }

  const LoopNest& nest_;
  const Graph& graph_;
  int loop_;
  ValueId access_;
  BlockId block_;
  int depth_ = 0;
  std::vector<Polynomial> ranges_;
  std::map<ValueId, MaybePolynomial> expanded_;
  std::map<int, MaybePolynomial> passes_;  // By loop.
};

Polynomial TermsIn(const Polynomial& whole, int variable) {
  Polynomial part = whole;
  std::erase_if(part, [&](const auto& term) { return term.first.variable != variable; });
  return part;
}

}  // namespace

std::vector<Access> AccessesOf(const Graph& graph, ValueId id) {
  const Op& op = graph.ops[id];
  const std::vector<ValueId>& words = op.operands;
  if (op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore) {
    const int64_t bytes = op.text == "ptr" ? 8 : std::stoi(op.text.substr(1)) / 8;
    return {{id, words[0], words[1], bytes, op.number, op.code == Opcode::kArrayStore}};
  }
  if (op.code != Opcode::kArrayKernel || (op.text != "fill" && op.text != "copy")) return {};
  // The words are as exec/kernels/array_kernels.h says, and then the owners.
  const std::optional<int64_t> bytes = graph.IntegerOf(words[0]);
  const std::optional<int64_t> rank = graph.IntegerOf(words[1]);
  if (!bytes || !rank) return {};
  const auto axes = [&](int64_t table) {
    const auto first = words.begin() + (op.text == "fill" ? 5 : 4) + (table * *rank);
    return std::vector(first, first + *rank);
  };
  const Access target{id, words[2], words.back(), *bytes, 0, true, axes(0), axes(1)};
  if (op.text == "fill") return {target};
  return {{id, words[3], words.end()[-2], *bytes, 0, false, axes(0), axes(2)}, target};
}

std::optional<Footprint> FootprintOf(const LoopNest& nest, int loop, const Access& access) {
  return AddressExpander(nest, loop, access.op).Run(access);
}

bool MovesWithPass(const Footprint& footprint) {
  return !TermsIn(footprint.address, Monomial::kPass).empty();
}

bool PassesCollide(const Graph& graph, const Footprint& store, const Footprint& other,
                   ValueId step) {
  const Polynomial stride = TermsIn(store.address, Monomial::kPass);
  if (stride.empty()) return true;
  const MaybePolynomial distance =
      SumOf(TermsIn(store.address, kNone), TermsIn(other.address, kNone), -1);
  const auto is_base = [&](const auto& term) {
    const std::vector<ValueId>& factors = term.first.factors;
    return factors.size() == 1 && graph.ops[factors[0]].type == Type::kPtr;
  };
  if (!distance || std::ranges::any_of(*distance, is_base)) return false;
  // Either may be in a part of the array that the other never reaches, but that is rare.
  if (stride != TermsIn(other.address, Monomial::kPass)) return true;
  return std::ranges::all_of(stride, [&](const auto& term) {
    Monomial unit{.factors = term.first.factors};
    std::erase(unit.factors, step);
    const auto apart = distance->find(unit);
    // A term with more factors is a move along a coarser axis, as from u[t, i - 1] to u[t + 1, i].
    const bool is_other_row = std::ranges::any_of(*distance, [&](const auto& part) {
      return part.first.factors.size() > unit.factors.size();
    });
    return !is_other_row && apart != distance->end() &&
           std::abs(apart->second) >= std::abs(term.second);
  });
}

}  // namespace seamjit::ir
