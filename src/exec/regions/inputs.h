// What a region assumes about the Python heap. Each input is a path to an object, such as a global
// or a module's attribute, and the type or the very value found there. They are read once on entry,
// and checked again whenever Python has run.
#pragma once

#include <span>
#include <vector>

#include "exec/executor/feedback.h"
#include "interp/signature.h"
#include "interp/value_type.h"
#include "interp/word.h"

namespace seamjit::exec {

enum class Source : uint8_t {
  kRegister,        // Register `index` on entry.
  kFixed,           // The object `name` itself.
  kGlobal,          // `name` in `dict`, or else in `builtins`.
  kModuleItem,      // `name` in the parent, a module.
  kClassAttribute,  // `name` in the parent, a class, or in its bases; or else the unbound value.
  kSuperAttribute,  // `name` in the bases of the parent that come after the class `dict`.
  kIsPlainData,     // Whether the parent, a class, has no descriptor under `name`.
  kLacksSharedKey,  // Whether no instance of the parent that has no dict has an attribute `name`.
  kMember,          // The object at offset `index` in the parent, which is fixed.
  kCellContent,     // From here on, the parent is a cell or a function.
  kCode,
  kGlobalsOf,
  kDefault,        // Of parameter `index`.
  kClosureCell,    // Number `index`.
  kOriginal,       // The function inside the parent, a jitted one.
  kIgnoresErrors,  // Whether np.errstate ignores the set of errors `index`.
};

struct Path {
  Source source = Source::kRegister;
  int parent = ir::kNone;  // An earlier input.
  int index = 0;
  PyObject* name = nullptr;
  PyObject* dict = nullptr;
  PyObject* builtins = nullptr;
  const interp::Signature* signature = nullptr;
  bool operator==(const Path&) const = default;
};

struct Input {
  Path path;
  interp::ValueType type = {};
  int first_word = 0;
  std::vector<Feedback*> readers = {};  // Blamed when it changes.

  // The object at the path, borrowed, or null. `values` are those of the earlier inputs.
  PyObject* Fetch(PyObject* const* values, PyObject* const* registers) const {
    return path.source == Source::kRegister ? registers[path.index] : Follow(values);
  }
  PyObject* Follow(PyObject* const* values) const;

  // The last lookup, good while the dicts keep these versions.
  mutable uint64_t dict_version = 0;
  mutable uint64_t builtins_version = 0;
  mutable PyObject* found = nullptr;
};

}  // namespace seamjit::exec
