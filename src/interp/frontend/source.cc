#include "interp/frontend/source.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "interp/code_objects.h"
#include "interp/frontend.h"

namespace seamjit::interp {
namespace {

constexpr size_t kMaxCachedFiles = 32;
constexpr int kMaxSearchDepth = 1000;

// A module's tree, and the code it compiles to: None if it does not compile as a whole.
struct Compiled {
  Node tree;
  py::object code = py::none();
};

struct File {
  py::str text;
  int flags = 0;
  Compiled plain;
  std::optional<Compiled> rewritten;  // By pytest.
};

py::object CompileOrNone(py::handle source, int flags) {
  try {
    return Compile(source, flags);
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_SyntaxError)) throw;
    return py::none();
  }
}

// Files are known by their content, so no entry can go stale.
std::shared_ptr<File> LoadFile(const py::str& text, int flags) {
  // Never destroyed: at exit, the interpreter may be gone first.
  static auto& recent = *new std::vector<std::shared_ptr<File>>();
  const auto found = std::ranges::find_if(
      recent, [&](const auto& file) { return file->flags == flags && file->text.equal(text); });
  if (found != recent.end()) {
    std::rotate(found, found + 1, recent.end());
    return recent.back();
  }
  const Node tree(CompileOrNone(text, flags | PyCF_ONLY_AST));
  const py::object code = tree ? CompileOrNone(tree.object(), flags) : py::none();
  auto file = std::make_shared<File>(File{text, flags, {tree, code}, std::nullopt});
  recent.push_back(file);
  if (recent.size() > kMaxCachedFiles) recent.erase(recent.begin());
  return file;
}

Compiled RewriteAsserts(const File& file, py::handle rewriter, const py::dict& globals) {
  const Node tree(Compile(file.text, file.flags | PyCF_ONLY_AST));
  const py::object config = py::getattr(globals.attr("get")("__loader__"), "config", py::none());
  const QuietWarnings quiet;
  rewriter.attr("rewrite_asserts")(tree.object(), file.text.attr("encode")(), kQuietFile, config);
  return {tree, CompileOrNone(tree.object(), file.flags)};
}

bool Holds(py::handle outer, py::handle code) {
  if (outer.is_none()) return false;
  return std::ranges::any_of(NestedCode(outer), [&](const py::object& nested) {
    const int line = AsCode(nested)->co_firstlineno;
    const int wanted = AsCode(code)->co_firstlineno;
    return (line == wanted && nested.equal(code)) || (line <= wanted && Holds(nested, code));
  });
}

// What co_firstlineno is for a definition: the line of its first decorator.
int FirstLine(const Node& node) {
  if (node.OpensScope() && !node.Is(Syntax::kLambda)) {
    const std::vector<Node> decorators = node.List("decorator_list");
    if (!decorators.empty()) return decorators.front().span().line;
  }
  return node.span().line;
}

bool CoversLine(const Node& node, int line) {
  if (!py::hasattr(node.object(), "lineno")) return true;
  return line <= node.span().end_line && FirstLine(node) <= line;
}

bool Contains(const ir::Span& outer, const ir::Span& inner) {
  return std::tie(outer.line, outer.column) <= std::tie(inner.line, inner.column) &&
         std::tie(inner.end_line, inner.end_column) <= std::tie(outer.end_line, outer.end_column);
}

struct Candidate {
  Node definition;
  std::string class_name;
};

// The definitions with the name and first line of `code`, each before those inside it.
void Search(const Node& node, py::handle code, const std::string& class_name, int depth,
            std::vector<Candidate>& found) {
  const int line = AsCode(code)->co_firstlineno;
  if (depth > kMaxSearchDepth) throw Unsupported("it is nested too deeply");
  if (!CoversLine(node, line)) return;
  for (const Node& child : node.Children()) Search(child, code, class_name, depth + 1, found);
  if (!node.OpensScope()) return;
  const std::string name = node.Is(Syntax::kLambda) ? "<lambda>" : node.Text("name");
  const bool is_class = node.Is(Syntax::kClassDef);
  if (!is_class && FirstLine(node) == line && name == code.attr("co_name").cast<std::string>()) {
    found.push_back({node, class_name});
  }
  for (const Node& child : node.Body()) {
    Search(child, code, is_class ? name : class_name, depth + 1, found);
  }
}

// Only lambdas can share a name and a line. The instructions of one lie inside it, and none of
// them in the body of a lambda that it holds.
Candidate Locate(const Node& tree, py::handle code) {
  std::vector<Candidate> found;
  Search(tree, code, "", 0, found);
  if (found.size() == 1) return found.front();
  const std::vector<ir::Span> spans = InstructionSpans(code);
  for (auto candidate = found.rbegin(); candidate != found.rend(); ++candidate) {
    const ir::Span whole = candidate->definition.span();
    const ir::Span body = candidate->definition.Body().front().span();
    if (std::ranges::all_of(spans, [&](const ir::Span& span) { return Contains(whole, span); }) &&
        std::ranges::any_of(spans, [&](const ir::Span& span) { return Contains(body, span); })) {
      return *candidate;
    }
  }
  throw Unsupported("it cannot be told from the other lambdas on its line");
}

// The tree, of the file or of a part of it, that compiles to `code`. Otherwise None.
Node MatchingTree(File& file, py::handle code, const py::dict& globals) {
  if (!file.plain.tree || Holds(file.plain.code, code)) return file.plain.tree;
  // A notebook compiles each statement of a cell alone.
  for (const Node& statement : file.plain.tree.List("body")) {
    if (!CoversLine(statement, AsCode(code)->co_firstlineno)) continue;
    const py::object alone = MakePart("Module", ListOf(statement.object()), py::list());
    const int flags = file.flags | PyCF_ALLOW_TOP_LEVEL_AWAIT;
    if (Holds(CompileOrNone(alone, flags), code)) return statement;
  }
  constexpr const char* kPytestRewriter = "@pytest_ar";
  if (!globals.contains(kPytestRewriter)) return Node();
  if (!file.rewritten) {
    Compiled rewritten = RewriteAsserts(file, globals[kPytestRewriter], globals);
    if (!file.rewritten) file.rewritten = std::move(rewritten);  // Another thread may have won.
  }
  return Holds(file.rewritten->code, code) ? file.rewritten->tree : Node();
}

std::optional<TrustedSource> Trust(const py::list& lines, py::handle code, py::handle globals) {
  if (lines.empty()) return std::nullopt;
  const std::shared_ptr<File> file = LoadFile(py::str("").attr("join")(lines), FutureFlags(code));
  const Node tree = MatchingTree(*file, code, py::reinterpret_borrow<py::dict>(globals));
  if (!tree) return std::nullopt;
  Candidate found = Locate(tree, code);
  return TrustedSource{std::move(found.definition), std::move(found.class_name), lines};
}

}  // namespace

std::string TrustedSource::TextAt(const ir::Span& span) const {
  std::string text;
  const int last = std::min(span.end_line, static_cast<int>(lines.size()));
  for (int number = std::max(span.line, 1); number <= last; ++number) {
    auto line = lines[number - 1].cast<std::string>();
    if (number == span.end_line) line.resize(std::min<size_t>(line.size(), span.end_column));
    if (number == span.line) line.erase(0, span.column);
    text += line;
  }
  return text;
}

TrustedSource FindTrustedSource(py::handle code, py::handle globals) {
  // A host's script carries its own source.
  const py::object own = globals.attr("get")("__seamjit_lines__");
  if (py::isinstance<py::list>(own)) {
    if (auto source = Trust(own, code, globals)) return *std::move(source);
  }

  const py::object filename = code.attr("co_filename");
  // cloudpickle gives all code the second name.
  if (filename.equal(py::str("<string>")) || filename.equal(py::str("<dynamic-code>"))) {
    const py::list lines = py::module_::import("seamjit._generated").attr("source_lines")(code);
    if (!lines.empty()) {
      const Node tree(Compile(py::str("").attr("join")(lines), PyCF_ONLY_AST));
      return {Locate(tree, code).definition, "", lines};
    }
  }
  const py::module_ sources = py::module_::import("seamjit._sources");
  sources.attr("load_from_archive")(filename, globals);
  const py::module_ linecache = py::module_::import("linecache");
  const py::list cached = linecache.attr("getlines")(filename, globals);
  if (auto source = Trust(cached, code, globals)) return *std::move(source);

  // The file may have been edited and run again since linecache read it.
  linecache.attr("checkcache")(filename);
  const py::list current = linecache.attr("getlines")(filename, globals);
  if (!current.is(cached)) {
    if (auto source = Trust(current, code, globals)) return *std::move(source);
  }
  for (const py::handle lines : sources.attr("candidates")(code)) {
    if (auto source = Trust(py::reinterpret_borrow<py::list>(lines), code, globals)) {
      return *std::move(source);
    }
  }
  if (current.empty()) throw Unsupported("its source is not available");
  throw Unsupported("its source does not match its code; the file may have changed since import");
}

}  // namespace seamjit::interp
