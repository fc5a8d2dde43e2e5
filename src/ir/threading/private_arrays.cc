#include "ir/threading/private_arrays.h"

#include <algorithm>
#include <utility>

#include "ir/rewrite.h"

namespace seamjit::ir {
namespace {

bool IsElementAccess(const Graph& graph, const Access& access) {
  return graph.ops[access.op].code != Opcode::kArrayKernel;
}

// The child of `loop` that holds `block`, or else `loop`.
int NestHolding(const Cfg& cfg, int loop, BlockId block) {
  int inner = cfg.loop_of[block];
  while (inner != loop && cfg.loops[inner].parent != loop) inner = cfg.loops[inner].parent;
  return inner;
}

// As with a stack or an insertion sort: the first read is in the same loop as a store that may
// well come before any.
bool MayWriteFirst(const LoopNest& nest, int loop, const Access& first,
                   const std::vector<Access>& accesses) {
  const Cfg& cfg = nest.cfg;
  return first.is_store || std::ranges::any_of(accesses, [&](const Access& store) {
           const BlockId block = nest.home[store.op];
           const auto reads_before = [&](const Access& load) {
             return load.owner == first.owner && !load.is_store && &load < &store &&
                    cfg.Dominates(nest.home[load.op], block);
           };
           const int inner = NestHolding(cfg, loop, block);
           return store.owner == first.owner && store.is_store && inner != loop &&
                  inner == NestHolding(cfg, loop, nest.home[first.op]) &&
                  std::ranges::none_of(accesses, reads_before);
         });
}

// `element` is one of the array's element accesses.
bool LooksLikeScratch(const LoopNest& nest, int loop, const Access& element,
                      const std::vector<Access>& accesses) {
  const Access& first = *std::ranges::find(accesses, element.owner, &Access::owner);
  const auto is_rewritten = [&](const Access& access) {
    if (access.owner != element.owner || !access.is_store) return false;
    const std::optional<Footprint> footprint = FootprintOf(nest, loop, access);
    return !footprint || !MovesWithPass(*footprint);
  };
  // Kernels are sent to the copy by their addresses, and elements by their alias set.
  const auto can_be_told_apart = [&](const Access& access) {
    if (access.owner == element.owner && access.bytes != element.bytes) return false;
    return !IsElementAccess(nest.graph, access) ||
           (access.alias_set != 0 &&
            (access.alias_set == element.alias_set) == (access.owner == element.owner));
  };
  return std::ranges::any_of(accesses, is_rewritten) &&
         std::ranges::all_of(accesses, can_be_told_apart) &&
         MayWriteFirst(nest, loop, first, accesses);
}

class PrivateArrayRewriter {
 public:
  PrivateArrayRewriter(const LoopNest& nest, int loop, ValueId stamp, ThreadedLoop& plan)
      : nest_(nest),
        loop_(loop),
        stamp_(stamp),
        plan_(plan),
        worker_(plan.worker),
        own_arrays_(ArraysMadeIn(nest, loop)) {}

  void Run() {
    std::vector<ValueId>& start = worker_.blocks[0].ops;
    for (size_t i = 0; i < 2 * plan_.scratches.size(); ++i) {
      const auto word = static_cast<int64_t>(ThreadedLoop::kFirstScratch + i);
      offsets_.push_back(worker_.Add({.code = Opcode::kWord, .type = Type::kI64, .number = word}));
    }
    start.insert(start.begin(), offsets_.begin(), offsets_.end());
    for (const Op& op : worker_.ops) {
      if (op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore)
        last_alias_set_ = std::max(last_alias_set_, op.number);
    }
    for (const BlockId block : nest_.cfg.loops[loop_].blocks) {
      block_ = block;
      for (const ValueId id : std::exchange(worker_.blocks[block].ops, {})) {
        Rewrite(id);
        worker_.blocks[block].ops.push_back(id);
      }
    }
  }

 private:
  ValueId Emit(Opcode code, Type type, std::vector<ValueId> operands, int64_t number = 0) {
    return worker_.Append(
        block_, {.code = code, .type = type, .operands = std::move(operands), .number = number});
  }

  void Rewrite(ValueId id) {
    Op& op = worker_.ops[id];
    if (op.code == Opcode::kArrayNew) {
      NumberAllocation(op);
    } else if (op.code == Opcode::kIsSpare) {
      op = {.code = Opcode::kConst, .type = Type::kBool, .number = 1};
    } else if (op.code == Opcode::kArrayKernel) {
      op.number = op.text == "fill" ? ThreadedLoop::kFill : ThreadedLoop::kCopy;
      op.operands.insert(op.operands.begin(), stamp_);
    } else if (op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore) {
      const auto scratch =
          std::ranges::find(plan_.scratches, op.operands[1], &ThreadedLoop::Scratch::owner);
      if (scratch != plan_.scratches.end()) Redirect(id, scratch - plan_.scratches.begin());
    }
  }

  // An array that this op made before, and that is still in use, came round an inner loop.
  void NumberAllocation(Op& op) {
    const size_t usual = op.operands.size();
    const Cfg& cfg = nest_.cfg;
    for (int inner = cfg.loop_of[block_]; inner != loop_; inner = cfg.loops[inner].parent) {
      for (const ValueId param : worker_.blocks[cfg.loops[inner].header].params) {
        if (own_arrays_.contains(param)) op.operands.push_back(param);
      }
    }
    op.number = std::ssize(plan_.allocations);
    plan_.allocations.push_back({.rank = usual / 2, .held = op.operands.size() - usual});
  }

  void Redirect(ValueId id, int64_t index) {
    const ThreadedLoop::Scratch& scratch = plan_.scratches[index];
    const ValueId address = worker_.ops[id].operands[0];
    ValueId offset = offsets_[(2 * index) + 1];
    if (scratch.Spread() > 1) {
      const ValueId more = Emit(Opcode::kIntMul, Type::kI64,
                                {Emit(Opcode::kBitcast, Type::kI64, {address}),
                                 Emit(Opcode::kConst, Type::kI64, {}, scratch.Spread() - 1)});
      offset = Emit(Opcode::kIntAdd, Type::kI64, {offset, more});
    }
    Op mark{.code = worker_.ops[id].code,
            .operands = {Emit(Opcode::kPtrAdd, Type::kPtr, {address, offset}), scratch.owner},
            .number = last_alias_set_ + 1 + index,
            .text = scratch.StampSize() == 8 ? "i64" : "i32"};
    if (mark.code == Opcode::kArrayStore) {
      mark.operands.push_back(stamp_);
      worker_.Append(block_, std::move(mark));
    } else {
      mark.type = Type::kI64;
      const ValueId found = worker_.Append(block_, std::move(mark));
      const ValueId is_own = Emit(Opcode::kIntEq, Type::kBool, {found, stamp_});
      worker_.Append(block_,
                     {.code = Opcode::kGuard, .operands = {is_own}, .exit = {.snapshot = 0}});
    }
    const ValueId copy = Emit(Opcode::kPtrAdd, Type::kPtr, {address, offsets_[2 * index]});
    worker_.ops[id].operands[0] = copy;
    plan_.can_fail = true;
  }

  const LoopNest& nest_;
  int loop_;
  ValueId stamp_;
  ThreadedLoop& plan_;
  Graph& worker_;
  const std::set<ValueId> own_arrays_;
  std::vector<ValueId> offsets_;
  int64_t last_alias_set_ = 0;
  BlockId block_ = kNone;  // The one being rewritten.
};

}  // namespace

std::set<ValueId> ArraysMadeIn(const LoopNest& nest, int loop) {
  const Graph& graph = nest.graph;
  const Loop& shape = nest.cfg.loops[loop];
  std::set<ValueId> arrays;
  for (const BlockId block : shape.blocks) {
    for (const ValueId id : graph.blocks[block].ops) {
      if (graph.ops[id].code == Opcode::kArrayNew) arrays.insert(id);
    }
  }
  if (arrays.empty()) return arrays;
  for (const BlockId block : shape.blocks) {
    for (const ValueId param : graph.blocks[block].params) {
      if (block != shape.header && graph.ops[param].type == Type::kObject) arrays.insert(param);
    }
  }
  const std::vector<std::vector<ValueId>> sources = IncomingArguments(graph, nest.cfg);
  const auto is_own = [&](ValueId value) { return arrays.contains(value); };
  const auto is_mixed = [&](ValueId value) { return !std::ranges::all_of(sources[value], is_own); };
  for (size_t removed = 1; removed != 0;) removed = std::erase_if(arrays, is_mixed);
  return arrays;
}

std::vector<ThreadedLoop::Scratch> TakeScratchArrays(const LoopNest& nest, int loop,
                                                     std::vector<Access>& accesses) {
  std::vector<ThreadedLoop::Scratch> scratches;
  std::set<ValueId> seen;
  for (const Access& access : accesses) {
    if (IsElementAccess(nest.graph, access) && seen.insert(access.owner).second &&
        LooksLikeScratch(nest, loop, access, accesses)) {
      scratches.push_back({access.owner, access.bytes});
    }
  }
  std::erase_if(accesses, [&](const Access& access) {
    return std::ranges::count(scratches, access.owner, &ThreadedLoop::Scratch::owner) != 0;
  });
  return scratches;
}

void UsePrivateArrays(const LoopNest& nest, int loop, ValueId stamp, ThreadedLoop& plan) {
  PrivateArrayRewriter(nest, loop, stamp, plan).Run();
}

}  // namespace seamjit::ir
