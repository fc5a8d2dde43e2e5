// Decides what is worth compiling, and what is better left to the original function.
#pragma once

#include <functional>
#include <optional>

#include "exec/program.h"
#include "exec/regions/region_spec.h"
#include "exec/settings.h"
#include "exec/thread_state.h"

namespace seamjit::exec {

// A function is compiled by this call at the latest, however little work it does.
constexpr int64_t kCallsToCompile = 200;

bool MayCompile(const Unit& unit, const EntryPoint& entry);
bool IsHot(const Unit& unit, const EntryPoint& entry, const ThreadState& thread);

// Adds a version for what the registers hold, or improves the one that takes them.
void Compile(Unit& unit, EntryPoint& entry, PyObject* const* registers, interp::Operands arguments,
             ThreadState& thread);

// The part of that which does not depend on how the entry gets its values. `specialise` gives
// nothing for what is not worth compiling. False after a failure that would only be repeated.
using TakesValues = std::function<bool(const std::shared_ptr<Region>&)>;
bool AddVersion(Unit& unit, EntryPoint& entry, PyObject* const* registers,
                const std::function<std::optional<RegionSpec>()>& specialise,
                const TakesValues& takes_values, ThreadState& thread);
bool IsWorthCompiling(const EntryPoint& entry, const RegionSpec& spec);

bool AreTypesBypassed(const Unit& unit, interp::Operands arguments);
inline bool IsBypassed(const Unit& unit, interp::Operands arguments) {
  return unit.is_abandoned || (!unit.bypassed.empty() && AreTypesBypassed(unit, arguments));
}

}  // namespace seamjit::exec
