// The few operations on Python's heap that are too quick to be worth a call.
#pragma once

#include <string>
#include <string_view>

#include "exec/codegen/module_parts.h"

namespace seamjit::exec {

// Both give a call of a function that they add to the module. The object may be null.
std::string RetainCall(ModuleParts& module, std::string_view object);
std::string ReleaseCall(ModuleParts& module, std::string_view object);

// The function to call for the runtime's `name`: itself, or one that does its usual case inline.
std::string QuickForm(ModuleParts& module, const std::string& name);

}  // namespace seamjit::exec
