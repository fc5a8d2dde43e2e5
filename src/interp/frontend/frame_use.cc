#include "interp/frontend/frame_use.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "interp/frontend.h"

namespace seamjit::interp {
namespace {

// As a name or as an attribute.
constexpr auto kFrameReaders = std::to_array<std::string_view>(
    {"locals", "eval", "exec", "breakpoint", "_getframe", "currentframe", "f_locals", "tb_frame",
     "settrace", "query", "evaluate"});
// These read the frame unless they are given arguments.
constexpr auto kBareFrameReaders = std::to_array<std::string_view>({"vars", "dir"});

[[noreturn]] void Reject(const Node& node, const std::string& name, const char* need) {
  throw Unsupported("`" + name + "` on line " + std::to_string(node.span().line) + " may need " +
                    need);
}

void RejectForFrame(const Node& node, const std::string& name) {
  Reject(node, name, "the function's own frame");
}

void RejectForCounts(const Node& node, const std::string& name) {
  Reject(node, name, "exact reference counts");
}

void CheckIdentifier(const Node& node, const std::string& name) {
  if (std::ranges::count(kFrameReaders, name) != 0) RejectForFrame(node, name);
  if (name == "getrefcount") RejectForCounts(node, name);
}

// `call` is the call whose callee is `node`, or None.
void CheckName(const Node& node, const Node& call, const Variables& variables) {
  const std::string name = node.Text("id");
  // A variable that is never called is just data with an unlucky name.
  if (!call && variables.Find(name).storage != Storage::kGlobal) return;
  if (!node["ctx"].Is(Syntax::kLoad)) return;
  CheckIdentifier(node, name);
  const std::vector<Node> arguments = call ? call.List("args") : std::vector<Node>();
  const bool has_argument = !arguments.empty() && !arguments.front().Is(Syntax::kStarred);
  if (!has_argument && std::ranges::count(kBareFrameReaders, name) != 0) RejectForFrame(node, name);
  if (!call && name == "super") RejectForFrame(node, name);
}

void CheckAttribute(const Node& node, const Node& call, const Variables& variables) {
  const Node owner = node["value"];
  // A rewritten assert asks for locals() only inside a script that has the names in question.
  if (owner.IsName("@py_builtins")) return;
  const std::string name = node.Text("attr");
  // The one that reads frames is numexpr's, a module's. An object's own is a common method.
  const bool may_be_module =
      owner.Is(Syntax::kName) && (variables.Find(owner.Text("id")).storage == Storage::kGlobal ||
                                  owner.IsName("ne") || owner.IsName("numexpr"));
  if (name != "evaluate" || may_be_module) CheckIdentifier(node, name);
  if (call && name == "resize" && !owner.IsName("np") && !owner.IsName("numpy")) {
    RejectForCounts(node, name);
  }
}

void Check(const Node& node, const Node& call, const Variables& variables) {
  if (node.Is(Syntax::kName)) CheckName(node, call, variables);
  if (node.Is(Syntax::kAttribute)) CheckAttribute(node, call, variables);
  const Node callee = node.Is(Syntax::kCall) ? node["func"] : Node();
  for (const Node& child : node.Children()) {
    Check(child, child.object().is(callee.object()) ? node : Node(), variables);
  }
}

}  // namespace

void RejectFrameUse(const std::vector<Node>& body, const Variables& variables) {
  for (const Node& node : body) Check(node, Node(), variables);
}

}  // namespace seamjit::interp
