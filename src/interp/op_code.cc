// Each shape of op is compiled once. An op's own code is a copy with other names and positions,
// which costs a small part of compiling.
#include "interp/op_code.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "interp/call_pattern.h"
#include "interp/code_objects.h"
#include "interp/context_methods.h"
#include "interp/script_code.h"

namespace seamjit::interp {
namespace {

using ir::Opcode;

// A function's body over the parameters _0, _1 and so on.
struct Shape {
  std::string body;
  // The field of the code object whose last entry, `name`, stands for the op's text.
  const char* renamed = nullptr;
  py::tuple extra_arguments = py::tuple();
};

// "_first, ..., _(end - 1), "
std::string Names(size_t first, size_t end) {
  std::string names;
  for (size_t i = first; i < end; ++i) names += "_" + std::to_string(i) + ", ";
  return names;
}

std::string CallBody(const ir::Op& op) {
  std::string pattern = op.text;
  if (op.code == Opcode::kPyCall) {
    pattern.assign(op.operands.size() - 1 - op.keys.size(), kPositionalArgument);
    pattern.append(op.keys.size(), kKeywordArgument);
  }
  std::string body = "return _0(";
  auto key = op.keys.begin();
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == kStarredArgument) body += '*';
    if (pattern[i] == kMappingArgument) body += "**";
    if (pattern[i] == kKeywordArgument) body += *key++ + "=";
    body += Names(i + 1, i + 2);
  }
  return body + ")";
}

std::string DictBody(const ir::Op& op) {
  std::string body = "return {";
  for (size_t i = 0; i < op.operands.size(); i += 2) {
    body += "_" + std::to_string(i) + ": " + Names(i + 1, i + 2);
  }
  return body + "}";
}

std::string FormatBody(const ir::Op& op) {
  const std::string conversion =
      op.number < 0 ? "" : std::string{'!', static_cast<char>(op.number)};
  return "return f'{_0" + conversion + (op.operands.size() > 1 ? ":{_1}" : "") + "}'";
}

py::object Builtin(const char* name) { return py::module_::import("builtins").attr(name); }

Shape ShapeOf(const ir::Op& op, py::handle original) {
  switch (op.code) {
    case Opcode::kCellLoad:
    case Opcode::kLocalLoad:
      if (original.attr("co_freevars").contains(op.text)) {
        return {"name = None\n def inner(*_): return name", "co_freevars"};
      }
      return {"return name\n name = None", "co_varnames"};
    case Opcode::kGlobalLoad:
      return {"return name", "co_names"};
    case Opcode::kGlobalStore:
      return {"global name\n name = _0", "co_names"};
    case Opcode::kPyUnary:
      return {"return " + op.text + "_0"};
    case Opcode::kPyBinary:
    case Opcode::kPyCompare:
      return {"return _0 " + op.text + " _1"};
    case Opcode::kPyInPlace:
      return {"_0 " + op.text + "= _1\n return _0"};
    case Opcode::kMatMul:
      return {"return _0 @ _1"};
    case Opcode::kPyIn:
      return {"return _0 in _1"};
    case Opcode::kPyTruth:
      return {"return True if _0 else False"};
    case Opcode::kPyGetAttr:
      return {"return _0.name", "co_names"};
    case Opcode::kPySetAttr:
      return {"_0.name = _1", "co_names"};
    case Opcode::kPyGetItem:
      return {"return _0[_1]"};
    case Opcode::kPySetItem:
      return {"_0[_1] = _2"};
    case Opcode::kPyDelAttr:
      return {"del _0.name", "co_names"};
    case Opcode::kPyDelItem:
      return {"del _0[_1]"};
    case Opcode::kPyDict:
      return {DictBody(op)};
    case Opcode::kPySet:
      return {"return {" + Names(0, op.operands.size()) + "}"};
    case Opcode::kPyFormat:
      return {FormatBody(op)};
    case Opcode::kPySpread:
      return {"return (*_0,)"};
    case Opcode::kPyCall:
    case Opcode::kPyCallUnpacking:
      return {CallBody(op)};
    case Opcode::kPyUnpack: {
      const std::string items = "(" + Names(1, op.number + 1) + ")";
      return {items + " = _0\n return " + items};
    }
    case Opcode::kPyIter:
      return {"return _1(_0)", nullptr, py::make_tuple(Builtin("iter"))};
    case Opcode::kPyNext:
      return {"return _1(_0, _2)", nullptr, py::make_tuple(Builtin("next"), py::handle(Unbound()))};
    case Opcode::kExceptionMatch:
      return {"try: raise\n except _1: return True\n except: return False"};
    case Opcode::kContextMethods:
      // Where a method is missing, `with` raises before it calls either.
      return {"if _2 := _1(_0): return _2\n with _0: pass", nullptr,
              py::make_tuple(ContextMethodsFunction())};
    default:
      throw std::logic_error(std::string(ir::NameOf(op.code)) + " has no script");
  }
}

// The code of the innermost function in `source`.
py::object Template(const std::string& source) {
  constexpr size_t kMaxTemplates = 256;  // Calls with other keywords have other sources.
  // Never destroyed: at exit, the interpreter may be gone first.
  static auto& templates = *new std::unordered_map<std::string, py::object>();
  if (const auto found = templates.find(source); found != templates.end()) return found->second;
  py::object code = Compile(py::str(source), 0);
  while (!NestedCode(code).empty()) code = NestedCode(code).front();
  if (templates.size() >= kMaxTemplates) templates.clear();
  return templates.emplace(source, code).first->second;
}

void AppendVarint(std::string& table, unsigned value) {
  constexpr unsigned kMore = 64;
  for (; value >= kMore; value /= kMore) table += static_cast<char>(kMore | value % kMore);
  table += static_cast<char>(value);
}

// A co_linetable that puts every instruction at `span`, in the long form of CPython's format.
py::bytes LineTable(size_t code_units, int first_line, const ir::Span& span) {
  constexpr unsigned kLongEntry = 0x80U | 14U << 3U;
  constexpr size_t kMaxUnitsInEntry = 8;
  std::string table;
  int line_step = span.line - first_line;
  while (code_units > 0) {
    const size_t units = std::min(code_units, kMaxUnitsInEntry);
    table += static_cast<char>(kLongEntry | (units - 1));
    AppendVarint(table, line_step < 0 ? 1 - 2 * line_step : 2 * line_step);
    AppendVarint(table, span.end_line - span.line);
    AppendVarint(table, span.column + 1);
    AppendVarint(table, span.end_column + 1);
    code_units -= units;
    line_step = 0;
  }
  return {table};
}

py::dict ChangesToStandAt(const ir::Span& span, py::handle code, py::handle original) {
  const int first_line = AsCode(original)->co_firstlineno;
  py::dict changes = IdentityOf(original);
  changes["co_firstlineno"] = first_line;
  changes["co_flags"] = AsCode(code)->co_flags | FutureFlags(original);
  changes["co_linetable"] = LineTable(py::len(code.attr("co_code")) / 2, first_line, span);
  return changes;
}

}  // namespace

FramedOp CodeForOp(const ir::Op& op, py::handle original) {
  const Shape shape = ShapeOf(op, original);
  const size_t count = op.operands.size() + shape.extra_arguments.size();
  const py::object code = Template("def op(" + Names(0, count) + "):\n " + shape.body);
  const py::dict changes = ChangesToStandAt(op.span, code, original);
  if (shape.renamed != nullptr) {
    const py::list names(code.attr(shape.renamed));
    names[names.size() - 1] = op.text;
    changes[shape.renamed] = py::tuple(names);
  }
  return {code.attr("replace")(**changes), shape.extra_arguments};
}

py::object CodeForCaller(const ir::Span& span, py::handle original) {
  const py::object code = Template("def call(_0, *_1): return _0(*_1)");
  return code.attr("replace")(**ChangesToStandAt(span, code, original));
}

}  // namespace seamjit::interp
