#include "interp/frontend/names.h"

#include <algorithm>
#include <utility>

#include "interp/code_objects.h"
#include "interp/frontend.h"

namespace seamjit::interp {
namespace {

constexpr int kMaxNesting = 500;

class NameFinder {
 public:
  explicit NameFinder(std::string class_name) : class_name_(std::move(class_name)) {}

  void Visit(const Node& node) {
    if (++depth_ > kMaxNesting) throw Unsupported("its code is nested too deeply");
    if (node.IsComprehension()) {
      VisitComprehension(node);
    } else if (!IsBareAnnotation(node)) {
      NoteOwnNames(node);
      // Annotations and type aliases are evaluated on demand.
      const bool defers =
          node.Is(Syntax::kTypeAlias) || (node.OpensScope() && !node.Is(Syntax::kLambda));
      const bool was_deferred = std::exchange(deferred_, deferred_ || defers);
      for (const Node& child : node.Children()) Visit(child);
      deferred_ = was_deferred;
      if (node.OpensScope()) VisitBody(node);
    }
    --depth_;
  }

  NameUses Take() { return std::move(uses_); }

 private:
  // `(x): int` neither reads nor binds x.
  static bool IsBareAnnotation(const Node& node) {
    return node.Is(Syntax::kAnnAssign) && node["target"].Is(Syntax::kName) && !node["value"] &&
           node.Field("simple").cast<int>() == 0;
  }

  void Note(const std::string& name, const NameUse& how) {
    if (name.empty()) return;
    const std::string mangled = Mangle(class_name_, name);
    if (std::ranges::count(hidden_, mangled) != 0) return;
    NameUse& use = uses_[mangled];
    ++use.count;
    use.enclosed |= nested_ || (deferred_ && how.bound);
    use.deferred |= deferred_;
    if (nested_) return;
    use.direct = true;
    use.bound |= how.bound;
    use.deleted |= how.deleted;
    use.declared |= how.declared;
  }

  void NoteOwnNames(const Node& node) {
    switch (node.kind()) {
      case Syntax::kName: {
        const Node context = node["ctx"];
        if (node.IsName("super")) Note("__class__", {});
        return Note(node.Text("id"),
                    {.bound = !context.Is(Syntax::kLoad), .deleted = context.Is(Syntax::kDel)});
      }
      case Syntax::kFunctionDef:
      case Syntax::kAsyncFunctionDef:
      case Syntax::kClassDef:
      case Syntax::kMatchAs:
      case Syntax::kMatchStar:
        return Note(node.Text("name"), {.bound = true});
      case Syntax::kExceptHandler:
        return Note(node.Text("name"), {.bound = true, .deleted = true});
      case Syntax::kMatchMapping:
        return Note(node.Text("rest"), {.bound = true});
      case Syntax::kImport:
      case Syntax::kImportFrom:
        for (const Node& alias : node.List("names")) {
          const std::string name = alias.Text(alias["asname"] ? "asname" : "name");
          Note(name.substr(0, name.find('.')), {.bound = true});
        }
        return;
      case Syntax::kGlobal:
      case Syntax::kNonlocal:
        for (const py::handle name : node.Field("names")) {
          Note(name.cast<std::string>(), {.declared = true});
        }
        return;
      default:
        return;
    }
  }

  void VisitBody(const Node& node) {
    const bool was_nested = std::exchange(nested_, true);
    const std::string outer_class = class_name_;
    if (node.Is(Syntax::kClassDef)) class_name_ = node.Text("name");
    for (const Node& child : node.Body()) Visit(child);
    class_name_ = outer_class;
    nested_ = was_nested;
  }

  void Hide(const Node& target) {
    if (target.Is(Syntax::kName)) {
      hidden_.push_back(Mangle(class_name_, target.Text("id")));
    } else if (!target.Is(Syntax::kAttribute) && !target.Is(Syntax::kSubscript)) {
      for (const Node& part : target.Children()) Hide(part);
    }
  }

  // Only the first iterable is evaluated outside the comprehension's scope.
  void VisitComprehension(const Node& node) {
    const std::vector<Node> clauses = node.List("generators");
    const Node first_iterable = clauses.front()["iter"];
    Visit(first_iterable);
    const size_t outer_count = hidden_.size();
    const bool was_deferred = std::exchange(deferred_, deferred_ || node.Is(Syntax::kGeneratorExp));
    for (const Node& clause : clauses) Hide(clause["target"]);
    for (const Node& child : node.Children()) {
      if (!child.object().is(clauses.front().object())) Visit(child);
    }
    for (const Node& part : clauses.front().Children()) {
      if (!part.object().is(first_iterable.object())) Visit(part);
    }
    hidden_.resize(outer_count);
    deferred_ = was_deferred;
  }

  std::string class_name_;
  NameUses uses_;
  std::vector<std::string> hidden_;
  bool nested_ = false;
  bool deferred_ = false;
  int depth_ = 0;
};

size_t ParameterCount(const PyCodeObject& code) {
  return code.co_argcount + code.co_kwonlyargcount + ((code.co_flags & CO_VARARGS) != 0 ? 1 : 0) +
         ((code.co_flags & CO_VARKEYWORDS) != 0 ? 1 : 0);
}

}  // namespace

std::string Mangle(const std::string& class_name, const std::string& name) {
  if (!name.starts_with("__") || name.ends_with("__")) return name;
  const size_t start = class_name.find_first_not_of('_');
  return start == std::string::npos ? name : "_" + class_name.substr(start) + name;
}

NameUses FindNameUses(const std::vector<Node>& nodes, const std::string& class_name) {
  NameFinder finder(class_name);
  for (const Node& node : nodes) finder.Visit(node);
  return finder.Take();
}

Variables::Variables(py::handle code, const NameUses& uses) {
  const std::vector<std::string> cells = VariableNames(code, "co_cellvars");
  const auto add = [&](const std::string& name, bool is_parameter) {
    const auto found = uses.find(name);
    const NameUse use = found == uses.end() ? NameUse() : found->second;
    // From Python 3.12, a code object also lists the variables of its comprehensions.
    if (!is_parameter && (!use.bound || use.declared)) return;
    const int slot = static_cast<int>(all_.size());
    if (!slots_.emplace(name, slot).second) return;
    const bool is_captured = std::ranges::count(cells, name) != 0;
    const Storage storage = is_captured && use.enclosed ? Storage::kCell : Storage::kLocal;
    all_.push_back({name, storage, slot, is_parameter, use.deleted,
                    is_captured && use.deferred && !use.enclosed});
  };
  const std::vector<std::string> locals = VariableNames(code, "co_varnames");
  for (size_t i = 0; i < locals.size(); ++i) add(locals[i], i < ParameterCount(*AsCode(code)));
  for (const std::string& name : cells) add(name, false);
  // The compiler leaves out those that no instruction mentions.
  for (const auto& [name, use] : uses) add(name, false);
  for (const std::string& name : VariableNames(code, "co_freevars")) {
    const int slot = static_cast<int>(all_.size());
    slots_.emplace(name, slot);
    all_.push_back({name, Storage::kFree, slot});
  }
}

Variables Variables::Nested(const NameUses& targets, const NameUses& uses, bool has_frame) const {
  Variables nested;
  nested.inherited_ = inherited_;
  for (const Variable& variable : all_) nested.inherited_[variable.name] = variable;
  for (auto& [name, variable] : nested.inherited_) variable.is_outer |= has_frame;
  for (const auto& [name, target] : targets) {
    if (!target.bound) continue;
    const NameUse& use = uses.at(name);
    nested.slots_.emplace(name, nested.all_.size());
    nested.all_.push_back({.name = name,
                           .storage = use.enclosed ? Storage::kCell : Storage::kLocal,
                           .is_mirrored = use.deferred && !use.enclosed});
  }
  return nested;
}

void Variables::Allot(std::vector<std::string>& locals) {
  const auto add = [&](const std::string& name) {
    locals.push_back(name);
    return static_cast<int>(locals.size()) - 1;
  };
  for (Variable& variable : all_) variable.slot = add(variable.name);
  for (Variable& variable : all_) {
    if (variable.is_mirrored) variable.mirror = add(variable.name + ".cell");
  }
}

Variable Variables::Find(const std::string& mangled) const {
  if (const auto own = slots_.find(mangled); own != slots_.end()) return all_[own->second];
  const auto found = inherited_.find(mangled);
  return found == inherited_.end() ? Variable{mangled} : found->second;
}

}  // namespace seamjit::interp
