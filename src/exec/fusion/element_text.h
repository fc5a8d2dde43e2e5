// The operations that fuse, on vectors of elements, and the errors that NumPy would report for
// them.
//
// Beside ufuncs, whose operands have the dtypes of NumPy's loop, there are:
//   cast(a)                where(condition, a, b)       clip(a, scalar, scalar)
//   require(a, condition)  which is `a`, and is refused wherever the condition fails
//   gather(array, offset)  the element that many bytes past the array's own
#pragma once

#include "exec/fusion/vector_writer.h"
#include "interp/word.h"

namespace seamjit::exec::fusion {

// `dtype` is that of the last operand.
bool CanFuse(const std::string& operation, Kind dtype);
// Whether it can raise one of NumPy's floating-point flags.
bool MayWarn(const std::string& operation, Kind operand, Kind result);
bool MayRefuse(const std::string& operation, Kind operand, Kind result);
// Whether its result is not finite whenever that operand is not.
bool KeepsNonFinite(const std::string& operation, size_t operand);

struct Element {
  Vector value;
  Vector refused = {};  // No name if it cannot be.
};
Element WriteElement(VectorWriter& writer, const std::string& operation, Kind dtype,
                     const std::vector<Vector>& operands);

struct ErrorLanes {
  int error;
  Vector lanes;
};
// The lanes in which NumPy would report each error.
std::vector<ErrorLanes> WriteErrors(VectorWriter& writer, const std::string& operation,
                                    const std::vector<Vector>& operands, const Vector& result);
Vector IsSignallingNan(VectorWriter& writer, const Vector& value);

// Roughly how many additions it takes as long as.
int CostOf(const std::string& operation, Kind dtype);

// What a reduction starts from, as an element in memory and as a vector.
interp::Word IdentityOf(const std::string& reduction, Kind dtype);
Vector Identity(const std::string& reduction, Kind dtype);

}  // namespace seamjit::exec::fusion
