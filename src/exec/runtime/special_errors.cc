#include "exec/runtime/special_errors.h"

#include "exec/fusion/inner_loops.h"
#include "exec/runtime/release.h"

namespace seamjit::exec {

bool SpecialErrorsAreIgnored(Activation* activation) {
  if (activation->special_errors_are_ignored) return true;
  const NoCollection no_collection;
  return activation->special_errors_are_ignored = fusion::SpecialFunctionsAreSilent();
}

}  // namespace seamjit::exec
