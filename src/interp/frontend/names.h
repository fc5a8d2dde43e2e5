// Which names a piece of a function uses, and where each variable of the function lives.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "interp/python.h"
#include "interp/syntax.h"

namespace seamjit::interp {

// A private name as the compiler spells it inside that class.
std::string Mangle(const std::string& class_name, const std::string& name);

struct NameUse {
  int count = 0;
  bool direct = false;    // Somewhere outside the bodies of nested defs, classes and lambdas.
  bool enclosed = false;  // In such a body, or bound by a generator expression.
  bool deferred = false;  // Where it may be read later, as in a generator expression.
  // The rest tell of direct uses only.
  bool bound = false;  // Deleting counts.
  bool deleted = false;
  bool declared = false;  // As global or nonlocal.
};

// By mangled name. The variables of comprehensions are left out.
using NameUses = std::map<std::string, NameUse>;

// Throws Unsupported if the nodes nest too deeply for the recursive walks that follow this one.
NameUses FindNameUses(const std::vector<Node>& nodes, const std::string& class_name);

// A kCell is the function's own captured variable, and a kFree is one from its closure.
enum class Storage : uint8_t { kLocal, kCell, kFree, kGlobal };

struct Variable {
  std::string name;
  Storage storage = Storage::kGlobal;
  int slot = -1;  // In Graph::locals.
  bool is_parameter = false;
  bool is_ever_deleted = false;
  // A local that only comprehensions capture needs no cell while they are inlined. If one is not,
  // a cell is made, kept in the slot `mirror`, and from then on given each new value too.
  bool is_mirrored = false;
  int mirror = -1;
  bool is_outer = false;  // It belongs to a frame around this one.
};

class Variables {
 public:
  Variables(py::handle code, const NameUses& uses);

  // The variables of a comprehension in this scope, whose targets bind `targets`.
  [[nodiscard]] Variables Nested(const NameUses& targets, const NameUses& uses,
                                 bool has_frame) const;
  // Gives this scope's own variables the next slots.
  void Allot(std::vector<std::string>& locals);

  [[nodiscard]] Variable Find(const std::string& mangled) const;
  // This scope's own, parameters first.
  [[nodiscard]] const std::vector<Variable>& all() const { return all_; }

 private:
  Variables() = default;

  std::vector<Variable> all_;
  std::unordered_map<std::string, int> slots_;  // Places in all_.
  std::unordered_map<std::string, Variable> inherited_;
};

}  // namespace seamjit::interp
