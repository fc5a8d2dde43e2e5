#include "exec/specialize/knowledge.h"

#include "exec/memory_span.h"
#include "interp/layout/memory_header.h"

namespace seamjit::exec::specialize {
namespace {

MemorySpan SpanOf(PyObject* viewer) {
  const MemoryHeader header = MemoryHeaderOf(viewer);
  return exec::SpanOf(header.data, header.rank, header.extents, header.strides, header.item_size());
}

}  // namespace

void Knowledge::Widen(ValueType& type, const ValueType& other) {
  ValueType joined = Join(type, other);
  changed |= joined != type;
  type = std::move(joined);
}

int Knowledge::SiteNumber(Unit& unit, Position at, int caller) {
  const auto [found, added] = site_numbers_.try_emplace({&unit, unit.plan.StepAt(at).op, caller},
                                                        static_cast<int>(sites.size()));
  if (added) sites.push_back({&unit, at, caller});
  return found->second;
}

int Knowledge::AliasSetOf(PyObject* array) {
  std::set<int> overlapped;
  for (const auto& [other, set] : entry_arrays_) {
    PyObject* known = other.ptr();
    if (known == array) return set;
    if (set != 0 && SpanOf(known).Overlaps(SpanOf(array))) overlapped.insert(set);
  }
  int set = 0;
  if (overlapped.size() <= 1) set = overlapped.empty() ? ++alias_set_count_ : *overlapped.begin();
  entry_arrays_.emplace_back(Borrow(array), set);
  escaped_alias_sets.insert(set);
  return set;
}

int Knowledge::AliasSetOfAllocation(int site) {
  const auto [found, added] = allocations_.try_emplace(site);
  if (added) found->second = ++alias_set_count_;
  return found->second;
}

// An array inside an iterator keeps set 0.
void Knowledge::AssignAliasSets(ValueType& type, PyObject* value) {
  if (ViewsMemory(type.form)) type.alias_set = AliasSetOf(value);
  for (size_t i = 0; type.form == Form::kTuple && i < type.items.size(); ++i) {
    AssignAliasSets(type.items[i], PyTuple_GET_ITEM(value, i));
  }
}

}  // namespace seamjit::exec::specialize
