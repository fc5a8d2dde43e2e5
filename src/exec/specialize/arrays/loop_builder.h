// Turns pending arrays into one fused loop, and the op that launches it.
#pragma once

#include "exec/fusion/fused_loop.h"
#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The steps of some pending arrays that are still to be computed, and the arrays that they read.
struct Expression {
  Expression(const Tracer& t, const Refs& roots);
  [[nodiscard]] int Cost() const;

  std::map<int, Ref> steps;  // By serial number, which is the order in which NumPy would do them.
  std::set<Ids> leaves;
};

class LoopBuilder {
 public:
  LoopBuilder(Tracer& t, Ids shape, const std::vector<int>& paces);

  [[nodiscard]] bool HasRoomFor(const Ref& pending) const;
  // Must come first. `target` is null for a scalar, which is then left in the first word.
  void Reduce(const std::string& reduction, const Value* target, const Ids& strides,
              const Ref& source);
  void Store(const Value& target, const Ref& source);
  // Computes it only to see whether NumPy would warn.
  void Check(const Ref& source) { roots_.push_back(source); }
  void Run(bool stores_visibly = false);
  // Loops that only write new arrays, and need nothing from each other, as one op.
  static void RunTogether(std::span<LoopBuilder> loops);

  void RunUfunc(PyUFuncObject* ufunc, int index, const Value& target, const Refs& operands);

 private:
  int AddArray(Kind dtype, Id data, Ids strides);
  int AddArray(const Value& array);
  int NodeOf(const Ref& value);
  int AddNode(fusion::Node node);
  void AddStep(const Value& step);
  // False if the loop has nothing to do.
  bool Finish();
  Ids Words();
  void Launch(const Ids& words);

  Tracer& t_;
  Ids shape_;
  std::vector<int> axes_;  // Outermost first, less those of length 1.
  std::shared_ptr<fusion::FusedLoop> loop_;
  Refs stored_;  // By output.
  Refs roots_;
  Ids array_words_;
  Ids scalar_words_;
  Ids owners_;
  std::map<int, int> step_nodes_;
  std::map<Ids, int> leaf_nodes_;
};

}  // namespace seamjit::exec::specialize
