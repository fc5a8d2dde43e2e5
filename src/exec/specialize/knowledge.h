// What specialising a region has found out so far. The graphs are built again and again until a
// round adds nothing here.
#pragma once

#include <map>
#include <set>
#include <string>

#include "exec/regions/region_spec.h"
#include "exec/specialize/value.h"

namespace seamjit::exec::specialize {

// A function that is called, not inlined, because it is recursive.
struct NativeCallee {
  Unit* unit = nullptr;
  PyObject* function = nullptr;     // If it is always this one. Otherwise its cells are passed.
  std::vector<ValueType> locals;    // On entry.
  std::optional<ValueType> result;  // Nothing while it is not known to return.
};

struct Knowledge {
  // Adds to one of the sets below.
  template <typename T>
  void Note(std::set<T>& set, const T& member) {
    changed |= set.insert(member).second;
  }
  void Widen(ValueType& type, const ValueType& other);
  int SiteNumber(Unit& unit, Position at, int caller);
  // The alias set for an array or record that exists on entry: that of those which it overlaps.
  int AliasSetOf(PyObject* array);
  int AliasSetOfAllocation(int site);
  void AssignAliasSets(ValueType& type, PyObject* value);

  bool changed = false;
  std::vector<Site> sites;
  // By graph and header site: the type of each register that varies, keyed by frame and register.
  using Slot = std::pair<size_t, Register>;
  std::map<std::pair<int, int>, std::map<Slot, ValueType>> loops;
  std::vector<NativeCallee> callees;   // Graph n + 1 is callee n.
  std::set<int> exact_sites;           // Whose integer result is needed in full.
  std::set<int> generic_sites;         // That turned out to have no native form.
  std::set<std::string> stored_names;  // Globals and cells that the region rebinds.
  std::set<int> escaped_alias_sets = {0};
  std::set<int> graphs_that_run_python;
  std::set<int> loops_that_read_heap;          // By header site: see LoopHeader.
  std::set<const Unit*> callees_drop_objects;  // As they return.
  py::list samples;  // Keeps alive what the inputs held while the region was specialised.

 private:
  std::map<std::tuple<Unit*, ir::ValueId, int>, int> site_numbers_;
  std::vector<std::pair<py::object, int>> entry_arrays_;
  std::map<int, int> allocations_;
  int alias_set_count_ = 0;
};

}  // namespace seamjit::exec::specialize
