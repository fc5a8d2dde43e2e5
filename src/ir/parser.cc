#include "ir/parser.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

#include "ir/analysis/tokens.h"
#include "ir/printer.h"

namespace seamjit::ir {
namespace {

// Bounds the table that a snapshot's or a script's number makes the parser allocate.
constexpr uint32_t kMaxIndex = 1U << 20U;

[[noreturn]] void FailAt(int line, const std::string& fault) {
  throw std::invalid_argument("line " + std::to_string(line) + ": " + fault);
}

// The text that is left to read. A line break is a token; other space is skipped.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] int line() const { return line_; }
  [[noreturn]] void Fail(const std::string& fault) const { FailAt(line_, fault); }

  bool AtEnd() {
    SkipSpace();
    return rest_.empty();
  }

  bool Sees(std::string_view token) { return !AtEnd() && rest_.starts_with(token); }

  bool Take(std::string_view token) {
    if (!Sees(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool TakeWord(std::string_view word) { return NextWord() == word && Take(word); }

  void Expect(std::string_view token) {
    if (!Take(token)) Expected("'" + std::string(token) + "'");
  }

  void SkipBlankLines() {
    while (Take("\n")) ++line_;
  }

  void EndLine() {
    if (!AtEnd() && !Sees("\n")) Expected("the end of the line");
    SkipBlankLines();
  }

  std::string Name() {
    if (Sees("\"")) return Quoted();
    const std::string_view word = NextWord();
    if (word.empty()) Expected("a name");
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  std::string Quoted() {
    Expect("\"");
    std::string text;
    for (char c = NextQuoted(); c != '"'; c = NextQuoted()) {
      if (c == '\\') {
        c = NextQuoted();
        if (c == 'n') c = '\n';
      }
      text += c;
    }
    return text;
  }

  template <typename T>
  T Number() {
    SkipSpace();
    T number{};
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) Expected("a number");
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

 private:
  [[nodiscard]] std::string_view RestOfLine() const { return rest_.substr(0, rest_.find('\n')); }

  [[noreturn]] void Expected(const std::string& what) const {
    Fail("expected " + what +
         (RestOfLine().empty() ? " before the end of the line"
                               : ", not '" + std::string(RestOfLine()) + "'"));
  }

  void SkipSpace() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
    if (rest_.starts_with("//")) rest_.remove_prefix(RestOfLine().size());
  }

  std::string_view NextWord() {
    SkipSpace();
    return {rest_.begin(), std::ranges::find_if_not(rest_, IsNameCharacter)};
  }

  char NextQuoted() {
    if (rest_.empty() || rest_.front() == '\n') Fail("a string is not closed");
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::string_view rest_;
  int line_ = 1;
};

class Parser {
 public:
  explicit Parser(std::string_view text) : in_(text) {}

  Graph ReadGraph() && {
    in_.SkipBlankLines();
    in_.Expect("func");
    in_.Expect("@");
    graph_.name = in_.Name();
    if (in_.TakeWord("locals")) graph_.locals = ReadNames("(", ")");
    if (in_.TakeWord("chains")) {
      for (const std::string& name : ReadNames("(", ")")) {
        graph_.chains.push_back(Known(ChainNamed(name), "chain", name));
      }
    }
    in_.Expect("{");
    for (in_.EndLine(); !in_.Take("}"); in_.EndLine()) {
      if (in_.AtEnd()) in_.Fail("the graph is not closed with '}'");
      ReadLine();
    }
    in_.EndLine();
    if (!in_.AtEnd()) in_.Fail("there is text after the graph");
    for (const Symbols* symbols : {&values_, &blocks_}) {
      for (const auto& [name, symbol] : *symbols) {
        if (!symbol.defined) FailAt(symbol.line, name + " is never defined");
      }
    }
    return std::move(graph_);
  }

 private:
  // A name gets its id when it is first seen, which may be ahead of its definition.
  struct Symbol {
    int32_t id = kNone;
    int line = 0;
    bool defined = false;
  };
  using Symbols = std::map<std::string, Symbol>;
  enum class Role : uint8_t { kUse, kDefinition };

  Symbol& Mention(Symbols& symbols, const std::string& name, Role role) {
    Symbol& symbol = symbols.try_emplace(name, Symbol{.line = in_.line()}).first->second;
    if (role == Role::kDefinition && std::exchange(symbol.defined, true)) {
      in_.Fail(name + " is defined twice");
    }
    return symbol;
  }

  BlockId BlockNamed(const std::string& name, Role role) {
    Symbol& symbol = Mention(blocks_, name, role);
    if (symbol.id == kNone) symbol.id = graph_.AddBlock();
    return symbol.id;
  }

  ValueId ReadValue(Role role) {
    in_.Expect("%");
    Symbol& symbol = Mention(values_, "%" + in_.Name(), role);
    if (symbol.id == kNone) symbol.id = graph_.Add({});
    return symbol.id;
  }

  template <typename T>
  T Known(const std::optional<T>& found, const char* kind, const std::string& name) {
    if (!found) in_.Fail(std::string("unknown ") + kind + " '" + name + "'");
    return *found;
  }

  ValueId ReadDefinition() {
    const ValueId id = ReadValue(Role::kDefinition);
    in_.Expect(":");
    const std::string type = in_.Name();
    graph_.ops[id].type = Known(TypeNamed(type), "type", type);
    return id;
  }

  template <typename Read>
  void ReadList(std::string_view open, std::string_view close, Read read) {
    in_.Expect(open);
    if (in_.Take(close)) return;
    for (read(); in_.Take(",");) read();
    in_.Expect(close);
  }

  std::vector<std::string> ReadNames(std::string_view open, std::string_view close) {
    std::vector<std::string> names;
    ReadList(open, close, [&] { names.push_back(in_.Name()); });
    return names;
  }

  std::vector<ValueId> ReadValues() {
    std::vector<ValueId> values;
    ReadList("(", ")", [&] { values.push_back(ReadValue(Role::kUse)); });
    return values;
  }

  Token ReadToken() {
    for (int32_t chain = 0; chain < std::ssize(graph_.chains); ++chain) {
      if (in_.Take(NameOf(graph_.chains[chain]) + ".")) return {chain, in_.Number<int32_t>()};
    }
    in_.Fail("unknown token '" + in_.Name() + "'");
  }

  std::vector<Token> ReadTokens() {
    std::vector<Token> tokens;
    ReadList("(", ")", [&] { tokens.push_back(ReadToken()); });
    return tokens;
  }

  // Reads an index, and grows `table` to hold it.
  template <typename Table>
  int32_t ReadIndex(Table& table) {
    const auto index = in_.Number<uint32_t>();
    if (index > kMaxIndex) in_.Fail("the number is too large");
    if (index >= table.size()) table.resize(index + 1);
    return static_cast<int32_t>(index);
  }

  void ReadLine() {
    if (in_.Sees("%")) {
      const ValueId id = ReadDefinition();
      in_.Expect("=");
      ReadOp(id, in_.Name());
    } else if (in_.TakeWord("script")) {
      in_.Expect("#");
      const int32_t number = ReadIndex(graph_.script_reasons);
      graph_.script_reasons[number] = in_.Quoted();
    } else if (in_.TakeWord("fallback")) {
      FallbackRecord& record = graph_.fallbacks.emplace_back();
      record.op = ReadValue(Role::kUse);
      record.reason = in_.Quoted();
      if (in_.TakeWord("effects")) record.effects = in_.Number<Effects>();
      record.span = ReadSpan();
    } else {
      const std::string name = in_.Name();
      if (in_.Sees(":") || in_.Sees("(") || in_.Sees("handler")) {
        ReadLabel(name);
      } else if (name == "merge" && block_ != kNone) {
        graph_.blocks[block_].merges.push_back({ReadToken(), ReadTokens()});
      } else {
        ReadOp(graph_.Add({}), name);
      }
    }
  }

  void ReadLabel(const std::string& name) {
    block_ = BlockNamed(name, Role::kDefinition);
    if (in_.Sees("(")) {
      ReadList("(", ")", [&] { graph_.blocks[block_].params.push_back(ReadDefinition()); });
    }
    if (in_.TakeWord("handler")) {
      const BlockId handler = BlockNamed(in_.Name(), Role::kUse);
      graph_.blocks[block_].handler = handler;
    }
    in_.Expect(":");
  }

  void ReadOp(ValueId id, const std::string& name) {
    if (block_ == kNone) in_.Fail("an op comes before the first block's label");
    Op op{.code = Known(OpcodeNamed(name), "op", name), .type = graph_.ops[id].type};
    if (in_.Take("#")) {
      op.number = in_.Number<int64_t>();
    } else if (op.code == Opcode::kConst) {
      op.number = ReadLiteral(op.type);
    }
    if (in_.Sees("\"")) op.text = in_.Quoted();
    if (in_.Sees("{")) op.keys = ReadNames("{", "}");
    for (bool more = in_.Sees("%"); more; more = in_.Take(",")) {
      op.operands.push_back(ReadValue(Role::kUse));
    }
    for (bool more = in_.Take("->"); more; more = in_.Take(",")) {
      Edge& arm = op.arms.emplace_back();
      arm.target = BlockNamed(in_.Name(), Role::kUse);
      if (in_.Sees("(")) arm.arguments = ReadValues();
    }
    if (in_.TakeWord("exit") || in_.Sees("@s")) op.exit = ReadExit();
    if (in_.TakeWord("effects")) op.summary = in_.Number<Effects>();
    if (in_.TakeWord("after")) op.after = ReadTokens();
    if (in_.TakeWord("gives")) op.gives = ReadTokens();
    op.span = ReadSpan();
    graph_.ops[id] = std::move(op);
    graph_.blocks[block_].ops.push_back(id);
  }

  int64_t ReadLiteral(Type type) {
    if (IsFloat(type)) return std::bit_cast<int64_t>(in_.Number<double>());
    if (type != Type::kBool) return in_.Number<int64_t>();
    if (in_.TakeWord("true")) return 1;
    in_.Expect("false");
    return 0;
  }

  Exit ReadExit() {
    in_.Expect("@s");
    Exit exit{.snapshot = ReadIndex(graph_.snapshots)};
    const std::vector<ValueId> values = ReadValues();
    if (snapshots_.try_emplace(exit.snapshot, values).first->second != values) {
      in_.Fail("@s" + std::to_string(exit.snapshot) + " had other values before");
    }
    graph_.snapshots[exit.snapshot].values = values;
    const std::string reason = in_.Name();
    exit.reason = Known(ReasonNamed(reason), "reason", reason);
    if (in_.TakeWord("site")) exit.site = in_.Number<int32_t>();
    exit.may_hoist = !in_.TakeWord("pinned");
    if (in_.TakeWord("releases")) exit.releases = ReadValues();
    return exit;
  }

  Span ReadSpan() {
    Span span;
    if (!in_.TakeWord("at")) return span;
    span.line = span.end_line = in_.Number<int>();
    in_.Expect(":");
    span.column = in_.Number<int>();
    in_.Expect("-");
    span.end_column = in_.Number<int>();
    if (in_.Take(":")) span.end_line = std::exchange(span.end_column, in_.Number<int>());
    return span;
  }

  Scanner in_;
  Graph graph_;
  Symbols values_;
  Symbols blocks_;
  std::map<int32_t, std::vector<ValueId>> snapshots_;
  BlockId block_ = kNone;
};

}  // namespace

Graph Parse(std::string_view text) { return Parser(text).ReadGraph(); }

}  // namespace seamjit::ir
