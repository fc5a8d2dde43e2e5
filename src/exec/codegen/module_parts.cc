#include "exec/codegen/module_parts.h"

#include <array>

#include "exec/codegen/llvm_syntax.h"

namespace seamjit::exec {

void ModuleParts::Declare(std::string_view result, std::string_view name,
                          std::string_view parameters, std::string_view attributes) {
  // With nonlazybind, a call goes through the address table and needs no stub.
  const std::string_view linkage = name.starts_with("llvm.") ? "" : " nounwind nonlazybind ";
  Define(name, Concat("declare ", result, " @", name, "(", parameters, ")", linkage, attributes));
}

void ModuleParts::Define(std::string_view name, std::string_view text) {
  functions_.emplace(name, text);
}

std::string ModuleParts::Accesses(Memory memory) {
  static constexpr std::array kNames = {"context", "arrays", "heap", "counts", "reals"};
  const std::string root = Node("!\"memory\"");
  const std::string type = Node(Concat("!\"", kNames[static_cast<size_t>(memory)], "\", ", root));
  return ", !tbaa " + Node(Concat(type, ", ", type, ", i64 0"));
}

std::string ModuleParts::AccessesAliasSet(size_t graph, int64_t set,
                                          const std::set<int64_t>& all_sets) {
  std::string suffix = Accesses(Memory::kArrays);
  if (set == 0 || all_sets.size() < 2) return suffix;
  const std::string domain = Node(Concat("!\"graph ", graph, "\""));
  const auto scope = [&](int64_t number) {
    return Node(Concat("!\"set ", number, "\", ", domain));
  };
  std::string others;
  for (const int64_t other : all_sets) {
    if (other != set) others += Concat(others.empty() ? "" : ", ", scope(other));
  }
  suffix += ", !alias.scope " + Node(scope(set));
  return suffix + ", !noalias " + Node(others);
}

std::string ModuleParts::Invariant() { return ", !invariant.load " + Node(""); }

std::string ModuleParts::Weighs(int first, int second) {
  return ", !prof " + Node(Concat("!\"branch_weights\", i32 ", first, ", i32 ", second));
}

std::string ModuleParts::RarelyTakes(int arm) {
  constexpr int kOdds = 1048575;
  return arm == 0 ? Weighs(1, kOdds) : Weighs(kOdds, 1);
}

std::string ModuleParts::Unpredictable() { return Weighs(1, 1) + ", !unpredictable " + Node(""); }

std::string ModuleParts::StaysRolled() {
  const std::string hints = Concat(Node("!\"llvm.loop.unroll.disable\""), ", ",
                                   Node("!\"llvm.loop.isvectorized\", i32 1"));
  // A loop's node starts with itself.
  return ", !llvm.loop " + Node(Concat("!", nodes_.size(), ", ", hints));
}

std::string ModuleParts::Text() {
  // Like nonlazybind, for the calls that the code generator adds.
  const std::string flag = Node("i32 7, !\"RtLibUseGOT\", i32 1");
  std::string text;
  for (const auto& [name, function] : functions_) text += function + "\n";
  if (!kept_.empty()) {
    std::string names;
    for (const std::string& name : kept_) names += Concat(names.empty() ? "" : ", ", "ptr @", name);
    text += Concat("@llvm.compiler.used = appending global [", kept_.size(), " x ptr] [", names,
                   "], section \"llvm.metadata\"\n");
  }
  text += Concat("\n!llvm.module.flags = !{", flag, "}\n");
  for (const auto& [fields, number] : nodes_) text += Concat("!", number, " = !{", fields, "}\n");
  return text;
}

std::string ModuleParts::Node(const std::string& fields) {
  return Concat("!", nodes_.emplace(fields, nodes_.size()).first->second);
}

}  // namespace seamjit::exec
