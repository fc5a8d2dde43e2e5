#include "interp/script_code.h"

#include <opcode.h>

#include <algorithm>
#include <string>

#include "interp/code_objects.h"
#include "interp/syntax.h"

namespace seamjit::interp {
namespace {

// No identifier can clash with it.
constexpr const char* kScriptName = ".script";

py::object MakeArguments(const py::list& names, const ir::Span& span) {
  py::list parameters;
  for (const py::handle name : names) parameters.append(MakeNode("arg", span, name));
  return MakePart("arguments", py::list(), parameters, py::none(), py::list(), py::list(),
                  py::none(), py::list());
}

py::object MakeFunction(const char* name, const py::list& parameters, const py::list& body,
                        const ir::Span& span) {
  return MakeNode("FunctionDef", span, name, MakeArguments(parameters, span), body, py::list());
}

// `if False: lambda: (names...)`, which makes the compiler keep those variables in cells.
py::object MakeCapture(const py::list& names, const ir::Span& span) {
  py::list loads;
  for (const py::handle name : names)
    loads.append(MakeName(name.cast<std::string>(), "Load", span));
  const py::object lambda = MakeNode("Lambda", span, MakeArguments(py::list(), span),
                                     MakeNode("Tuple", span, loads, MakePart("Load")));
  return MakeNode("If", span, MakeNode("Constant", span, false),
                  ListOf(MakeNode("Expr", span, lambda)), py::list());
}

// The script as a function, in the same kinds of scope as the original:
//
//   class <class name>:                 # mangles private names
//     def .closure(<free variables>):
//       def .script(<parameters>):
//         global ...; nonlocal ...; del <unbound parameters>
//         <body>
py::object MakeModule(const Script& script, const py::list& parameters, const py::list& free,
                      const py::list& unbound, const ir::Span& span) {
  py::list body;
  if (!script.globals.empty()) body.append(MakeNode("Global", span, script.globals));
  if (!free.empty()) body.append(MakeNode("Nonlocal", span, free));
  for (const py::handle name : unbound) {
    body.append(MakeNode("Delete", span, ListOf(MakeName(name.cast<std::string>(), "Del", span))));
  }
  for (const py::handle statement : script.body) body.append(statement);
  if (!script.cells.empty()) body.append(MakeCapture(script.cells, span));

  py::object definition = MakeFunction(kScriptName, parameters, body, span);
  if (!free.empty()) definition = MakeFunction(".closure", free, ListOf(definition), span);
  if (py::len(script.class_name) != 0) {
    definition = MakeNode("ClassDef", span, script.class_name, py::list(), py::list(),
                          ListOf(definition), py::list());
  }
  return MakePart("Module", ListOf(definition), py::list());
}

// Captured parameters arrive as the cells that the graph shares, so the prologue must not wrap them
// again. In a closure they would raise NameError when empty, where Python raises UnboundLocalError.
py::bytes WithoutParameterCells(py::handle code, const py::list& parameters,
                                const py::list& cells) {
  auto bytes = code.attr("co_code").cast<std::string>();
  unsigned argument = 0;
  for (size_t i = 0; static_cast<uint8_t>(bytes[i]) != RESUME; i += 2) {
    const auto opcode = static_cast<uint8_t>(bytes[i]);
    argument = argument << 8U | static_cast<uint8_t>(bytes[i + 1]);
    if (opcode == MAKE_CELL && argument < parameters.size() &&
        cells.contains(parameters[argument])) {
      bytes[i] = static_cast<char>(NOP);
    }
    if (opcode != EXTENDED_ARG) argument = 0;
  }
  return {bytes};
}

py::object InFile(py::handle code, py::handle filename) {
  py::list constants;
  for (const py::handle constant : code.attr("co_consts")) {
    constants.append(PyCode_Check(constant.ptr()) ? InFile(constant, filename) : constant);
  }
  return code.attr("replace")(py::arg("co_filename") = filename,
                              py::arg("co_consts") = py::tuple(constants));
}

// The original's own code for a nested def, class, lambda or comprehension. It has the right
// qualified names, and is the object that users would see.
py::object OwnNestedCode(py::handle recompiled, py::handle original) {
  const auto positions = [](py::handle code) { return py::set(code.attr("co_positions")()); };
  std::vector<py::object> found = NestedCode(original);
  std::erase_if(found, [&](const py::object& own) {
    return std::ranges::any_of(
        std::initializer_list<const char*>{"co_firstlineno", "co_name", "co_freevars"},
        [&](const char* field) { return !own.attr(field).equal(recompiled.attr(field)); });
  });
  for (const py::object& own : found) {
    if (own.equal(recompiled)) return own;
  }
  // The same source compiles differently if it names a class, or calls into an imported module.
  const bool has_columns = !InstructionSpans(recompiled).empty();
  const bool is_named = PyUnicode_IsIdentifier(AsCode(recompiled)->co_name) == 1;
  std::erase_if(found, [&](const py::object& own) {
    return !is_named && !(has_columns && positions(own).equal(positions(recompiled)));
  });
  return found.size() == 1 ? found.front() : InFile(recompiled, AsCode(original)->co_filename);
}

py::tuple AdoptConstants(py::handle code, py::handle original) {
  const OwnConstants own(original);
  py::list constants;
  for (const py::handle constant : code.attr("co_consts")) {
    constants.append(PyCode_Check(constant.ptr()) ? OwnNestedCode(constant, original)
                                                  : own.Prefer(constant));
  }
  return {constants};
}

}  // namespace

ScriptCode CompileScript(const Script& script, const ir::Op& op, const std::vector<size_t>& unbound,
                         py::handle original) {
  const auto first_key = script.first_key.cast<std::string>();
  py::list parameters;
  py::list free;
  for (const std::string& key : op.keys) {
    if (script.free.contains(key)) {
      free.append(key);
    } else {
      parameters.insert(key == first_key ? 0 : parameters.size(), key);
    }
  }
  py::list unbound_names;
  for (const size_t index : unbound) unbound_names.append(op.keys[index]);

  py::object code =
      Compile(MakeModule(script, parameters, free, unbound_names, op.span), FutureFlags(original));
  while (code.attr("co_name").cast<std::string>() != kScriptName) code = NestedCode(code).front();

  const py::dict changes = IdentityOf(original);
  changes["co_consts"] = AdoptConstants(code, original);
  changes["co_code"] = WithoutParameterCells(code, parameters, script.cells);
  const auto operand_indices = [&](py::handle names) {
    std::vector<size_t> indices;
    for (const py::handle name : names) {
      indices.push_back(std::ranges::find(op.keys, name.cast<std::string>()) - op.keys.begin());
    }
    return indices;
  };
  return {code.attr("replace")(**changes), operand_indices(parameters),
          operand_indices(code.attr("co_freevars"))};
}

py::dict IdentityOf(py::handle original) {
  py::dict changes;
  for (const char* field : {"co_filename", "co_name", "co_qualname"}) {
    changes[field] = original.attr(field);
  }
  return changes;
}

}  // namespace seamjit::interp
