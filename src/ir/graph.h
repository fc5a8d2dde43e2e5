// The graph: SSA ops in basic blocks with parameters. A generic graph comes from the frontend and
// is run by the executor. A specialised graph is made from it for one region, and is compiled.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/effects.h"

namespace seamjit::ir {

using ValueId = int32_t;  // An op and its result share an id: the index in Graph::ops.
using BlockId = int32_t;
constexpr int32_t kNone = -1;

enum class Type : uint8_t { kVoid, kObject, kScope, kBool, kI64, kI128, kF32, kF64, kPtr };

enum class Opcode : uint8_t {
#define OP(name, text, operands, result, effects) k##name,
#include "ir/ops.def"
#undef OP
};

enum class Reason : uint8_t {
#define REASON(name, text, protects) k##name,
#include "ir/reasons.def"
#undef REASON
};

std::string_view NameOf(Opcode code);
std::string_view NameOf(Reason reason);
std::string_view NameOf(Type type);
Effects EffectsOf(Opcode code);
// The operand letters that ops.def explains.
std::string_view SignatureOf(Opcode code);
// Whether a guard with this reason may be what makes a later load or division safe.
bool Protects(Reason reason);
std::optional<Opcode> OpcodeNamed(std::string_view name);
std::optional<Reason> ReasonNamed(std::string_view name);
std::optional<Type> TypeNamed(std::string_view name);
// The type that the op table gives `code`, or `declared` where the table leaves it open.
Type ResultType(Opcode code, const std::vector<Type>& operands, Type declared);

// Where an op came from in the user's source.
struct Span {
  int line = 0;
  int column = 0;
  int end_line = 0;
  int end_column = 0;

  bool operator==(const Span&) const = default;
};

struct Edge {
  BlockId target = kNone;
  std::vector<ValueId> arguments = {};
};

// The executor's state at some point before an exit, with no visible effect in between. The graph's
// owner knows, by the snapshot's index, how to rebuild that state from these values.
struct Snapshot {
  std::vector<ValueId> values;
  int32_t original = kNone;  // Of a copy that a pass made: the index that the owner knows.
};

struct Exit {
  int32_t snapshot = kNone;
  Reason reason = Reason::kType;
  // Whom the graph's owner blames. A hoisted check keeps its site and takes Reason::kPretest.
  int32_t site = kNone;
  // False once testing ahead of a loop has failed here.
  bool may_hoist = true;
  // The references held at this op, which leaving must drop. Set by insert-releases.
  std::vector<ValueId> releases = {};
};

// A resource whose reads and writes are ordered among themselves. See passes/pin_effects.h.
struct Chain {
  Resource resource = kHeap;
  int64_t alias_set = 0;
  auto operator<=>(const Chain&) const = default;
};

// A control token: one state of a chain's resource.
struct Token {
  int32_t chain = kNone;  // Index in Graph::chains.
  int32_t version = 0;    // 0 on entry to the graph.
  auto operator<=>(const Token&) const = default;
};

// The token that a block starts with, where its edges bring different ones.
struct Merge {
  Token token;
  std::vector<Token> incoming = {};  // Each once, in order.
};

// The text of a safepoint that also watches the clock, and so must be reached on every pass.
constexpr std::string_view kTimedSafepoint = "timed";

struct Op {
  Opcode code = Opcode::kParam;
  Type type = Type::kVoid;
  std::vector<ValueId> operands = {};
  int64_t number = 0;
  std::string text = {};
  std::vector<std::string> keys = {};
  std::vector<Edge> arms = {};  // Of a terminator.
  Exit exit = {};               // Of an op with kExits.
  Span span = {};
  // Of a call.native: what its callee reads and writes, if that is known.
  std::optional<Effects> summary = {};
  // In a pinned graph: the token of each chain that it touches, and a new one for each it writes.
  std::vector<Token> after = {};
  std::vector<Token> gives = {};
};

struct Block {
  std::vector<ValueId> params;
  std::vector<ValueId> ops;  // The last one, and no other, is a terminator.
  // Where an exception raised in this block goes, as that block's only parameter. Generic only.
  BlockId handler = kNone;
  std::vector<Merge> merges = {};
};

// A script that CPython runs: why it has no op of its own, and what it may do.
struct FallbackRecord {
  ValueId op = kNone;
  Span span;
  std::string reason;
  Effects effects = kRunsPython;
};

// What a pass has to tell the user about a piece of source, such as why a loop is not threaded.
struct Remark {
  Span span;
  std::string text;
};

struct ThreadedLoop;

// Which loops thread-loops may offer to the pool. A worker is the copy of one that threads run.
enum class Threading : uint8_t { kWherePays, kAlways, kNever, kWorker };

struct Graph {
  std::string name;
  std::vector<std::string> locals;  // Of a generic graph: the parameters come first.
  std::vector<Op> ops;              // Those that are in no block are dead.
  std::vector<Block> blocks;  // Block 0 is the entry. Unreachable blocks are empty or ignored.
  std::vector<Snapshot> snapshots;
  std::vector<std::string> script_reasons;  // By script number.
  std::vector<FallbackRecord> fallbacks;    // Set by interpret-to-execute.
  std::vector<Chain> chains;                // Set by pin-effects.
  std::vector<Remark> remarks;  // Any pass may add to them. A report shows each on its line.
  Threading threading = Threading::kWherePays;
  std::vector<std::shared_ptr<const ThreadedLoop>> threaded_loops;  // Set by thread-loops.

  [[nodiscard]] bool IsPinned() const { return !chains.empty(); }
  [[nodiscard]] int32_t ResumePointOf(int32_t snapshot) const {
    return snapshots[snapshot].original != kNone ? snapshots[snapshot].original : snapshot;
  }
  BlockId AddBlock();
  ValueId AddParam(BlockId block, Type type);
  // Adds an op that is in no block yet. References into `ops` do not survive this.
  ValueId Add(Op op);
  ValueId Append(BlockId block, Op op);
  [[nodiscard]] const Op& Terminator(BlockId block) const { return ops[blocks[block].ops.back()]; }
  [[nodiscard]] Op& Terminator(BlockId block) { return ops[blocks[block].ops.back()]; }
  // The value of an integer or bool `const`.
  [[nodiscard]] std::optional<int64_t> IntegerOf(ValueId value) const;

  // Visits the operands, then the edge arguments, then the snapshot's values.
  template <typename Visit>
  void ForEachUse(const Op& op, Visit visit) const {
    for (ValueId value : op.operands) visit(value);
    for (const Edge& arm : op.arms) {
      for (ValueId value : arm.arguments) visit(value);
    }
    if (op.exit.snapshot == kNone) return;
    for (ValueId value : snapshots[op.exit.snapshot].values) visit(value);
  }
};

// The float32 that `value` was widened from, or kNone.
ValueId SingleBehind(const Graph& graph, ValueId value);

inline bool HasEffect(const Op& op, Effects any) { return (EffectsOf(op.code) & any) != 0; }
// Whether the op's result depends on its operands alone, and computing it anywhere is harmless.
inline bool IsPure(const Op& op) { return !HasEffect(op, ~kBorrowed); }
inline bool IsInteger(Type type) {
  return type == Type::kBool || type == Type::kI64 || type == Type::kI128;
}
inline bool IsFloat(Type type) { return type == Type::kF32 || type == Type::kF64; }

}  // namespace seamjit::ir
