#include "exec/specialize/arrays/loop_builder.h"

#include <algorithm>
#include <numeric>

#include "exec/fusion/element_text.h"
#include "exec/fusion/inner_loops.h"
#include "exec/fusion/launch.h"
#include "exec/specialize/arrays/pending.h"

namespace seamjit::exec::specialize {
namespace {

using Role = fusion::Node::Role;

// Equal for two views of the same elements, whether or not either has been boxed.
Ids HeaderOf(const Value& array) {
  Ids header(array.parts.begin() + kData, array.parts.end());
  header.push_back(static_cast<Id>(array.kinds));
  return header;
}

}  // namespace

Expression::Expression(const Tracer& t, const Refs& roots) {
  for (Refs waiting = roots; !waiting.empty();) {
    const Ref value = Resolved(t, waiting.back());
    waiting.pop_back();
    if (value->Is(Form::kArray)) leaves.insert(HeaderOf(*value));
    if (value->Is(Form::kPending) && steps.emplace(value->serial, value).second) {
      waiting.insert(waiting.end(), value->items.begin(), value->items.end());
    }
  }
}

int Expression::Cost() const {
  int cost = 0;
  for (const auto& [serial, step] : steps) cost += fusion::CostOf(step->operation, step->dtype());
  return cost;
}

LoopBuilder::LoopBuilder(Tracer& t, Ids shape, const std::vector<int>& paces)
    : t_(t),
      shape_(std::move(shape)),
      axes_(shape_.size()),
      loop_(std::make_shared<fusion::FusedLoop>()) {
  std::iota(axes_.begin(), axes_.end(), 0);
  if (paces.size() == shape_.size())
    std::ranges::stable_sort(axes_, [&](int a, int b) { return paces[a] > paces[b]; });
  std::erase_if(axes_, [&](int axis) { return t.KnownInt(shape_[axis]) == 1; });
  if (axes_.empty()) axes_ = {0};
  loop_->rank = static_cast<int>(axes_.size());
  loop_->site = t.site;
}

bool LoopBuilder::HasRoomFor(const Ref& pending) const {
  Refs roots = roots_;
  roots.push_back(pending);
  const Expression whole(t_, roots);
  // Each step may bring two scalars of its own.
  return whole.leaves.size() + stored_.size() < fusion::kMaxArrays &&
         (3 * whole.steps.size()) + whole.leaves.size() < fusion::kMaxNodes;
}

int LoopBuilder::AddArray(Kind dtype, Id data, Ids strides) {
  strides.insert(strides.begin(), shape_.size() - strides.size(), t_.Int(0));
  array_words_.push_back(data);
  for (const int axis : axes_) array_words_.push_back(strides[axis]);
  loop_->arrays.push_back(dtype);
  return static_cast<int>(loop_->arrays.size()) - 1;
}

int LoopBuilder::AddArray(const Value& array) {
  Ids strides = array.strides();
  for (int axis = 0; axis < array.rank(); ++axis) {
    const Id length = shape_[shape_.size() - array.rank() + axis];
    if (array.extents[axis] == 1 && t_.KnownInt(length) != 1) strides[axis] = t_.Int(0);
  }
  owners_.push_back(array.object());
  return AddArray(array.dtype(), array.parts[kData], strides);
}

void LoopBuilder::Reduce(const std::string& reduction, const Value* target, const Ids& strides,
                         const Ref& source) {
  AddArray(source->dtype(), target != nullptr ? target->parts[kData] : t_.Int(0), strides);
  if (target != nullptr) owners_.push_back(target->object());
  loop_->outputs.push_back({kNone, reduction});
  stored_.push_back(source);
  roots_.push_back(source);
}

void LoopBuilder::Store(const Value& target, const Ref& source) {
  AddArray(target);
  t_.spec.written_alias_sets.insert(target.alias_set);
  loop_->outputs.emplace_back();
  stored_.push_back(source);
  roots_.push_back(source);
}

int LoopBuilder::AddNode(fusion::Node node) {
  loop_->nodes.push_back(std::move(node));
  return static_cast<int>(loop_->nodes.size()) - 1;
}

int LoopBuilder::NodeOf(const Ref& given) {
  const Ref value = Resolved(t_, given);
  if (value->Is(Form::kPending)) return step_nodes_.at(value->serial);
  const Kind dtype = value->dtype();
  const Id scalar =
      value->Is(Form::kScalar) ? value->parts[In(dtype, kIntegers) ? kInteger : kReal] : kNone;
  const auto [found, added] =
      leaf_nodes_.try_emplace(scalar != kNone ? Ids{scalar, dtype} : HeaderOf(*value));
  if (!added) return found->second;
  if (scalar == kNone) return found->second = AddNode({Role::kArray, dtype, AddArray(*value)});
  if (const auto known = t_.KnownInt(scalar))
    return found->second = AddNode({Role::kInteger, dtype, *known});
  scalar_words_.push_back(scalar);
  return found->second = AddNode({Role::kScalar, dtype, std::ssize(scalar_words_) - 1});
}

void LoopBuilder::AddStep(const Value& step) {
  fusion::Node node{.dtype = step.dtype(), .operation = step.operation, .site = step.site};
  for (const Ref& operand : step.items) node.operands.push_back(NodeOf(operand));
  const Kind operand = loop_->nodes[node.operands.back()].dtype;
  const bool may_warn = fusion::MayWarn(node.operation, operand, node.dtype);
  loop_->may_warn |= may_warn;
  loop_->calls_scipy |= fusion::IsSpecialLoop(node.operation);
  loop_->needs_buffer |=
      fusion::MayRefuse(node.operation, operand, node.dtype) || node.operation == "gather" ||
      (may_warn && (node.operation == "cast" || t_.sites_with_other_names.contains(step.site)));
  // A loop that gives its own warnings must give one for each op, even if two ops are the same.
  const auto same = std::ranges::find_if(loop_->nodes, [&](const fusion::Node& other) {
    return other.operation == node.operation && other.operands == node.operands &&
           other.dtype == node.dtype;
  });
  if (same != loop_->nodes.end() && !loop_->stores_visibly) {
    step_nodes_[step.serial] = static_cast<int>(same - loop_->nodes.begin());
    return;
  }
  loop_->cost += fusion::CostOf(node.operation, node.dtype);
  step_nodes_[step.serial] = AddNode(std::move(node));
}

bool LoopBuilder::Finish() {
  for (const auto& [serial, step] : Expression(t_, roots_).steps) AddStep(*step);
  for (size_t i = 0; i < stored_.size(); ++i) loop_->outputs[i].node = NodeOf(stored_[i]);
  loop_->cost += std::ssize(loop_->arrays);
  return !stored_.empty() || loop_->may_warn || loop_->needs_buffer;
}

void LoopBuilder::Run(bool stores_visibly) {
  loop_->stores_visibly = stores_visibly;
  if (Finish()) Launch(Words());
}

void LoopBuilder::RunTogether(std::span<LoopBuilder> loops) {
  LoopBuilder* first = nullptr;
  Ids words;
  for (LoopBuilder& loop : loops) {
    if (!loop.Finish()) continue;
    std::ranges::copy(loop.Words(), std::back_inserter(words));
    if (first == nullptr) {
      first = &loop;
    } else {
      first->loop_->companions.push_back(loop.loop_);
    }
  }
  if (first != nullptr) first->Launch(words);
}

void LoopBuilder::RunUfunc(PyUFuncObject* ufunc, int index, const Value& target,
                           const Refs& operands) {
  constexpr int kUfuncCost = 16;
  loop_->ufunc = ufunc;
  loop_->ufunc_loop = index;
  loop_->cost = kUfuncCost;
  loop_->outputs.emplace_back();
  AddArray(target);
  for (const Ref& operand : operands) AddArray(*operand);
  Launch(Words());
}

Ids LoopBuilder::Words() {
  Ids words;
  for (const int axis : axes_) words.push_back(shape_[axis]);
  std::ranges::sort(owners_);
  owners_.erase(std::ranges::unique(owners_).begin(), owners_.end());
  for (const Ids& more : {array_words_, scalar_words_, owners_})
    words.insert(words.end(), more.begin(), more.end());
  loop_->word_count = words.size();
  return words;
}

void LoopBuilder::Launch(const Ids& words) {
  t_.spec.fused_loops.push_back(loop_);
  t_.spec.has_numeric_work = true;
  const Id done = t_.Emit(Opcode::kFused, words, Type::kVoid, std::ssize(t_.spec.fused_loops) - 1,
                          fusion::Summary(*loop_));
  // The launcher itself blames the op that NumPy must do.
  t_.Guard(done, Reason::kResources);
}

}  // namespace seamjit::exec::specialize
