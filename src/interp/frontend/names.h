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
  bool direct = false;  // Somewhere outside the bodies of nested defs, classes and lambdas.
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
};

class Variables {
 public:
  Variables(py::handle code, const NameUses& uses);

  [[nodiscard]] Variable Find(const std::string& mangled) const;
  // By slot.
  [[nodiscard]] const std::vector<Variable>& all() const { return all_; }

 private:
  std::vector<Variable> all_;
  std::unordered_map<std::string, int> slots_;
};

}  // namespace seamjit::interp
