// Lets a float ufunc of NumPy's or SciPy's that has no vector form join a fused loop. The kernel
// hands each vector of elements to the ufunc's own inner loop.
#pragma once

#include "exec/codegen/machine_code.h"
#include "exec/fusion/vector_writer.h"

namespace seamjit::exec::fusion {

// Whether this is one of the functions of scipy.special that can join.
bool IsSpecialFunction(PyObject* object);
// The same, or one that is called on scalars alone, where an exception can still be dropped.
bool IsScalarSpecialFunction(PyObject* object);
// Whether scipy.special ignores its own errors, so that its loops never call Python.
bool SpecialFunctionsAreSilent();

// The operation that runs that loop of the ufunc, whose operands and result all have one float
// dtype. Empty if it may report an error that its result does not show.
std::string InnerLoopOperation(PyUFuncObject* ufunc, int loop);
inline bool IsInnerLoop(const std::string& operation) {
  return operation.find('#') != std::string::npos;
}
inline bool IsSpecialLoop(const std::string& operation) {
  return operation.starts_with("special.");
}

Vector CallInnerLoop(VectorWriter& writer, const std::string& operation,
                     const std::vector<Vector>& operands);
Symbol InnerLoopSymbol();

}  // namespace seamjit::exec::fusion
