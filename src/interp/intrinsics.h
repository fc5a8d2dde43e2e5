// The C functions that a graph calls where it stands in for a generator, or for a builtin's loop.
#pragma once

#include <cstdint>
#include <optional>

#include "interp/python.h"

namespace seamjit::interp {

enum class Intrinsic : uint8_t {
  // (callee, function, code, defaults): whether the callee is that function, and still has these.
  // With one more argument, the callee must be that function bound to it.
  kIsUnchanged,
  // (exception, frames): raises the RuntimeError that a StopIteration becomes as it leaves a
  // generator. That many frames at the top of its traceback are outside the generator.
  kLeaveGenerator,
  // `sum` keeps the rounding error of a run of floats. Once the run has ended, the error is a NaN.
  // (total, error, item): the total that the item is added to. None stands for the end.
  kSettleSum,
  // (total, error, item, next total): the next error.
  kCompensateSum,
};

// Whether `sum` does that.
inline constexpr bool kSumIsCompensated = PY_VERSION_HEX >= 0x030C0000;

py::handle FunctionOf(Intrinsic intrinsic);
std::optional<Intrinsic> IntrinsicOf(PyObject* function);

}  // namespace seamjit::interp
