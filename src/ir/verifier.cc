#include "ir/verifier.h"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <string>

#include "ir/analysis/cfg.h"
#include "ir/analysis/tokens.h"
#include "ir/printer.h"

namespace seamjit::ir {
namespace {

template <typename Table>
bool InRange(int64_t index, const Table& table) {
  return index >= 0 && index < std::ssize(table);
}

[[noreturn]] void Fail(const Graph& graph, const std::string& fault) {
  throw std::logic_error("in graph '" + graph.name + "', " + fault);
}

// What a Cfg, and so the printer, takes for granted.
void CheckIds(const Graph& graph) {
  if (graph.blocks.empty()) Fail(graph, "there is no entry block");
  for (const Block& block : graph.blocks) {
    if (block.handler != kNone && !InRange(block.handler, graph.blocks)) {
      Fail(graph, "a handler is not a block");
    }
    for (const auto* ids : {&block.params, &block.ops}) {
      for (ValueId id : *ids) {
        if (!InRange(id, graph.ops)) Fail(graph, "a block lists an op that does not exist");
        for (const Edge& arm : graph.ops[id].arms) {
          if (!InRange(arm.target, graph.blocks)) Fail(graph, "an arm leads to no block");
        }
      }
    }
  }
}

bool Matches(char letter, Type type) {
  switch (letter) {
    case 'o':
      return type == Type::kObject;
    case 'b':
      return type == Type::kBool;
    case 'i':
      return type == Type::kI64;
    case 'p':
      return type == Type::kPtr;
    case 's':
      return type == Type::kScope;
    case 'n':
      return IsInteger(type);
    case 'f':
      return IsFloat(type);
    default:
      return type != Type::kVoid;
  }
}

bool HasRightArmCount(const Op& op) {
  switch (op.code) {
    case Opcode::kJump:
      return op.arms.size() == 1;
    case Opcode::kSwitch:
      return op.arms.size() == 2;
    case Opcode::kSwitchLayer:
      return op.keys.empty() ? !op.arms.empty() : op.arms.size() == op.keys.size() + 1;
    default:
      return op.arms.empty();
  }
}

class Verifier {
 public:
  explicit Verifier(const Graph& graph)
      : graph_(graph),
        cfg_(graph),
        home_(DefiningBlocks(graph, cfg_)),
        defined_(graph.ops.size()) {}

  void Run() {
    for (BlockId block : cfg_.order) CheckBlock(block);
    CheckTokens();
  }

 private:
  void Require(bool holds, std::string_view fault) const {
    if (holds) return;
    Fail(graph_, "block b" + std::to_string(cfg_.position[block_]) + ": " + std::string(fault) +
                     (op_ == kNone ? "" : "\n  " + PrintOp(graph_, op_)));
  }

  [[nodiscard]] Type TypeOf(ValueId value) const { return graph_.ops[value].type; }

  void Define(ValueId id) {
    Require(!defined_[id] && home_[id] == block_, "an op is listed twice");
    defined_[id] = true;
  }

  void CheckBlock(BlockId id) {
    block_ = id;
    op_ = kNone;
    const Block& block = graph_.blocks[id];
    Require(!block.ops.empty(), "the block is empty");
    for (BlockId from : cfg_.predecessors[id]) {
      Require(cfg_.position[from] < cfg_.position[id] || cfg_.Dominates(id, from),
              "a loop has a second entry");
    }
    if (block.handler != kNone) {
      const std::vector<ValueId>& params = graph_.blocks[block.handler].params;
      Require(params.size() == 1 && TypeOf(params[0]) == Type::kObject,
              "its handler must have one parameter, an object");
    }
    for (ValueId param : block.params) {
      Require(graph_.ops[param].code == Opcode::kParam && TypeOf(param) != Type::kVoid,
              "a parameter must be a param op with a type");
      Define(param);
    }
    for (ValueId current : block.ops) {
      op_ = current;
      const Op& op = graph_.ops[current];
      Require(op.code != Opcode::kParam, "a parameter is among the ops");
      Require(HasEffect(op, kTerminator) == (current == block.ops.back()),
              "the last op, and no other, must be a terminator");
      CheckUses(op);
      CheckSignature(op);
      CheckArms(op);
      CheckOwnRules(op);
      Define(current);
    }
  }

  void CheckUses(const Op& op) const {
    if (HasEffect(op, kExits)) {
      Require(InRange(op.exit.snapshot, graph_.snapshots), "an exit has no snapshot");
    } else {
      Require(op.exit.snapshot == kNone, "an op that cannot exit has a snapshot");
    }
    const auto check = [&](ValueId value) {
      Require(InRange(value, defined_) && defined_[value] && cfg_.Dominates(home_[value], block_),
              "a value's definition does not dominate its use");
      Require(TypeOf(value) != Type::kVoid, "an op with no result is used as a value");
    };
    graph_.ForEachUse(op, check);
    for (ValueId value : op.exit.releases) {
      check(value);
      Require(TypeOf(value) == Type::kObject, "an exit releases what is not an object");
    }
  }

  void CheckSignature(const Op& op) const {
    std::string_view letters = SignatureOf(op.code);
    const bool repeats = letters.ends_with('*');
    if (repeats) letters.remove_suffix(1);
    const size_t count = op.operands.size();
    Require(repeats ? count + 1 >= letters.size() : count == letters.size(),
            "wrong number of operands");

    std::vector<Type> types;
    Type shared = Type::kVoid;
    for (ValueId operand : op.operands) {
      const char letter = letters[std::min(types.size(), letters.size() - 1)];
      const Type type = types.emplace_back(TypeOf(operand));
      Require(Matches(letter, type), "an operand has the wrong type");
      if (letter != 'n' && letter != 'f') continue;
      Require(shared == Type::kVoid || shared == type, "the operands differ in type");
      shared = type;
    }
    Require(op.type == ResultType(op.code, types, op.type), "the result has the wrong type");
  }

  void CheckArms(const Op& op) const {
    Require(HasRightArmCount(op), "wrong number of arms");
    const auto type_of = [&](ValueId value) { return TypeOf(value); };
    for (const Edge& arm : op.arms) {
      Require(
          std::ranges::equal(arm.arguments, graph_.blocks[arm.target].params, {}, type_of, type_of),
          "an arm's arguments do not match its target's parameters");
    }
  }

  // What the op table cannot say.
  void CheckOwnRules(const Op& op) const {
    switch (op.code) {
      case Opcode::kSwitch:
      case Opcode::kSwitchLayer: {
        const Type type = TypeOf(op.operands[0]);
        const Type unboxed = op.code == Opcode::kSwitch ? Type::kBool : Type::kI64;
        Require(type == unboxed || type == Type::kObject, "the selector has the wrong type");
        break;
      }
      case Opcode::kSelect:
        Require(TypeOf(op.operands[1]) == TypeOf(op.operands[2]), "the choices differ in type");
        break;
      case Opcode::kLocalLoad:
      case Opcode::kLocalPeek:
      case Opcode::kLocalRelease:
      case Opcode::kLocalStore:
        Require(InRange(op.number, graph_.locals), "there is no such local");
        break;
      case Opcode::kPyCall:
        Require(op.keys.size() < op.operands.size(), "there are more keywords than arguments");
        break;
      case Opcode::kScope:
      case Opcode::kPyExecute:
        Require(op.keys.size() == op.operands.size(), "keys and operands differ in number");
        Require(std::set<std::string_view>(op.keys.begin(), op.keys.end()).size() == op.keys.size(),
                "a key appears twice");
        break;
      case Opcode::kPyInterpret:
        for (ValueId operand : op.operands) {
          Require(graph_.ops[operand].code == Opcode::kScope, "an operand is not a scope op");
        }
        Require(InRange(op.number, graph_.script_reasons), "the script has no reason");
        break;
      default:
        break;
    }
  }

  // Replays each chain. A graph that is not pinned has none, and so may have no token.
  void CheckTokens() {
    std::vector<ChainState> at_start(graph_.blocks.size());
    std::vector<ChainState> at_end(graph_.blocks.size());
    for (BlockId block : cfg_.order) {
      block_ = block;
      op_ = kNone;
      ChainState state = StateOnEntry(graph_);
      for (Token& token : state) token = IncomingTokens(cfg_, at_end, block, token.chain)[0];
      for (const Merge& merge : graph_.blocks[block].merges) Give(merge.token, state);
      at_start[block] = state;
      for (ValueId id : graph_.blocks[block].ops) CheckTokensOf(id, state);
      at_end[block] = std::move(state);
    }
    op_ = kNone;
    for (BlockId block : cfg_.order) {
      block_ = block;
      const std::vector<Merge>& merges = graph_.blocks[block].merges;
      for (Token token : at_start[block]) {
        const auto merge = std::ranges::find(merges, token, &Merge::token);
        Require(IncomingTokens(cfg_, at_end, block, token.chain) ==
                    (merge == merges.end() ? std::vector{token} : merge->incoming),
                "its merges do not match the tokens that reach it");
      }
    }
  }

  void CheckTokensOf(ValueId id, ChainState& state) {
    op_ = id;
    const Op& op = graph_.ops[id];
    const TouchedChains touched = ChainsTouchedBy(graph_, op);
    Require(std::ranges::equal(op.after, touched.all, {}, {},
                               [&](int32_t chain) { return state[chain]; }),
            "an op must come after the latest token of each chain that it touches");
    Require(std::ranges::equal(op.gives, touched.written, {}, &Token::chain),
            "an op must give a token for each chain that it writes");
    for (Token token : op.gives) Give(token, state);
  }

  void Give(Token token, ChainState& state) {
    Require(InRange(token.chain, state), "a token is on no chain");
    Require(token.version > 0 && given_.insert(token).second, "a token is given twice");
    state[token.chain] = token;
  }

  const Graph& graph_;
  Cfg cfg_;
  std::vector<BlockId> home_;
  std::vector<bool> defined_;  // So far, walking in order.
  std::set<Token> given_;
  BlockId block_ = kNone;
  ValueId op_ = kNone;
};

}  // namespace

void Verify(const Graph& graph) {
  CheckIds(graph);
  Verifier(graph).Run();
}

}  // namespace seamjit::ir
