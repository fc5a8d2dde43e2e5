// What np.errstate asks for, read cheaply enough to check on every call.
#pragma once

namespace seamjit::interp {

// A set of NumPy's floating-point errors.
enum FloatErrors : int {
  kDivideError = 1,
  kOverflowError = 2,
  kUnderflowError = 4,
  kInvalidError = 8,
  kAllFloatErrors = 15,
};

bool IgnoresErrors(int errors);

// Whether a floating-point error is at most a warning, which neither raises nor runs the user's
// code.
bool WarningsRunNoUserCode();

}  // namespace seamjit::interp
