#include "ir/printer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <sstream>

#include "ir/analysis/cfg.h"
#include "ir/analysis/tokens.h"

namespace seamjit::ir {
namespace {

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '\n' ? 'n' : c;
  }
  return quoted + '"';
}

std::string Name(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, IsNameCharacter) ? name : Quoted(name);
}

// The shortest text that reads back as the same bits. A NaN has none, so it shows its bits.
std::string Literal(const Op& op) {
  if (op.type == Type::kBool) return op.number != 0 ? "true" : "false";
  if (!IsFloat(op.type)) return std::to_string(op.number);
  const auto real = std::bit_cast<double>(op.number);
  if (std::isnan(real)) return "#" + std::to_string(op.number);
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), real).ptr};
}

class Printer {
 public:
  explicit Printer(const Graph& graph)
      : graph_(graph), cfg_(graph), numbers_(graph.ops.size(), kNone) {
    int next = 0;
    for (BlockId block : cfg_.order) {
      for (ValueId param : graph.blocks[block].params) numbers_[param] = next++;
      for (ValueId op : graph.blocks[block].ops) {
        if (graph.ops[op].type != Type::kVoid) numbers_[op] = next++;
      }
    }
  }

  void WriteGraph() {
    out_ << "func @" << Name(graph_.name);
    if (!graph_.locals.empty()) WriteNames(" locals(", graph_.locals, ")");
    if (graph_.IsPinned()) {
      WriteList(" chains(", graph_.chains, ")", [&](const Chain& chain) { out_ << NameOf(chain); });
    }
    out_ << " {\n";
    for (BlockId block : cfg_.order) WriteBlock(block);
    for (size_t number = 0; number < graph_.script_reasons.size(); ++number) {
      out_ << "script #" << number << ' ' << Quoted(graph_.script_reasons[number]) << '\n';
    }
    for (const FallbackRecord& record : graph_.fallbacks) WriteFallback(record);
    out_ << "}\n";
  }

  void WriteOp(ValueId id) {
    const Op& op = graph_.ops[id];
    if (op.type != Type::kVoid) out_ << Definition(id) << " = ";
    out_ << NameOf(op.code);
    if (op.code == Opcode::kConst) {
      out_ << ' ' << Literal(op);
    } else if (op.number != 0) {
      out_ << " #" << op.number;
    }
    if (!op.text.empty()) out_ << ' ' << Quoted(op.text);
    if (!op.keys.empty()) WriteNames(" {", op.keys, "}");
    if (!op.operands.empty()) WriteValues(" ", op.operands, "");
    WriteList(op.arms.empty() ? "" : " -> ", op.arms, "", [&](const Edge& arm) {
      out_ << Label(arm.target);
      if (!arm.arguments.empty()) WriteValues("(", arm.arguments, ")");
    });
    if (op.exit.snapshot != kNone) WriteExit(op);
    if (op.summary) out_ << " effects " << *op.summary;
    if (!op.after.empty()) WriteTokens(" after(", op.after);
    if (!op.gives.empty()) WriteTokens(" gives(", op.gives);
    WriteSpan(op.span);
  }

  [[nodiscard]] std::string Text() const { return out_.str(); }

 private:
  // A value that is defined nowhere shows its id, so that a faulty graph still prints.
  [[nodiscard]] std::string Value(ValueId id) const {
    const bool defined = id >= 0 && id < std::ssize(numbers_) && numbers_[id] != kNone;
    return defined ? "%" + std::to_string(numbers_[id]) : "%undefined." + std::to_string(id);
  }

  [[nodiscard]] std::string Definition(ValueId id) const {
    return Value(id) + ": " + std::string(NameOf(graph_.ops[id].type));
  }

  [[nodiscard]] std::string Label(BlockId block) const {
    return "b" + std::to_string(cfg_.position[block]);
  }

  template <typename Item, typename Write>
  void WriteList(const char* open, const std::vector<Item>& items, const char* close, Write write) {
    out_ << open;
    for (const Item& item : items) {
      if (&item != items.data()) out_ << ", ";
      write(item);
    }
    out_ << close;
  }

  void WriteValues(const char* open, const std::vector<ValueId>& values, const char* close) {
    WriteList(open, values, close, [&](ValueId value) { out_ << Value(value); });
  }

  void WriteNames(const char* open, const std::vector<std::string>& names, const char* close) {
    WriteList(open, names, close, [&](const std::string& name) { out_ << Name(name); });
  }

  void WriteToken(Token token) {
    const bool defined = token.chain >= 0 && token.chain < std::ssize(graph_.chains);
    out_ << (defined ? NameOf(graph_.chains[token.chain]) : "undefined") << '.' << token.version;
  }

  void WriteTokens(const char* open, const std::vector<Token>& tokens) {
    WriteList(open, tokens, ")", [&](Token token) { WriteToken(token); });
  }

  void WriteBlock(BlockId id) {
    const Block& block = graph_.blocks[id];
    out_ << Label(id);
    if (!block.params.empty()) {
      WriteList("(", block.params, ")", [&](ValueId param) { out_ << Definition(param); });
    }
    if (block.handler != kNone) out_ << " handler " << Label(block.handler);
    out_ << ":\n";
    for (const Merge& merge : block.merges) {
      out_ << "  merge ";
      WriteToken(merge.token);
      WriteTokens("(", merge.incoming);
      out_ << '\n';
    }
    for (ValueId op : block.ops) {
      out_ << "  ";
      WriteOp(op);
      out_ << '\n';
    }
  }

  void WriteExit(const Op& op) {
    const Exit& exit = op.exit;
    out_ << (op.code == Opcode::kExit ? " @s" : " exit @s") << exit.snapshot;
    if (exit.snapshot >= 0 && exit.snapshot < std::ssize(graph_.snapshots)) {
      WriteValues("(", graph_.snapshots[exit.snapshot].values, ")");
    }
    out_ << ' ' << NameOf(exit.reason);
    if (exit.site != kNone) out_ << " site " << exit.site;
    if (!exit.may_hoist) out_ << " pinned";
    if (!exit.releases.empty()) WriteValues(" releases(", exit.releases, ")");
  }

  void WriteSpan(const Span& span) {
    if (span.line == 0) return;
    out_ << " at " << span.line << ':' << span.column << '-';
    if (span.end_line != span.line) out_ << span.end_line << ':';
    out_ << span.end_column;
  }

  void WriteFallback(const FallbackRecord& record) {
    out_ << "fallback " << Value(record.op) << ' ' << Quoted(record.reason);
    if (record.effects != kRunsPython) out_ << " effects " << record.effects;
    WriteSpan(record.span);
    out_ << '\n';
  }

  const Graph& graph_;
  Cfg cfg_;
  std::vector<int> numbers_;
  std::ostringstream out_;
};

}  // namespace

bool IsNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '.' || c == '-' || c == '+';
}

std::string Print(const Graph& graph) {
  Printer printer(graph);
  printer.WriteGraph();
  return printer.Text();
}

std::string PrintOp(const Graph& graph, ValueId op) {
  Printer printer(graph);
  printer.WriteOp(op);
  return printer.Text();
}

}  // namespace seamjit::ir
