// Rewrites the ops of a graph that is not pinned, where one op may become several, or a diamond.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace seamjit::ir {

class Splicer {
 public:
  explicit Splicer(Graph& graph) : graph_(graph) {}

  // Calls `visit` for each op in turn. What it adds goes before the op, which stays if it says so.
  void Rewrite(const std::function<bool(ValueId)>& visit);

  ValueId Add(Op op);
  // For an op whose type the op table gives.
  ValueId Add(Opcode code, std::vector<ValueId> operands, std::string text = {});
  ValueId Integer(int64_t number) { return Constant(Type::kI64, number); }
  ValueId Float(double number);
  ValueId Constant(Type type, int64_t bits);

  enum class Odds : uint8_t { kUnknown = 0, kSecondIsRare = 2 };  // As a switch numbers them.
  // Makes `op` stand for `usual` where `is_usual` holds, and for what `rare` adds elsewhere.
  void Choose(ValueId op, ValueId is_usual, ValueId usual, const std::function<ValueId()>& rare,
              Odds odds = Odds::kSecondIsRare);

 private:
  Graph& graph_;
  BlockId block_ = kNone;
  Span span_;
};

}  // namespace seamjit::ir
