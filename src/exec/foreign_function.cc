#include "exec/foreign_function.h"

#include "exec/loans.h"

namespace seamjit::exec {

const ForeignFunction* ForeignFunction::Of(PyObject* callable) {
  if (!PyCFunction_CheckExact(callable)) return nullptr;
  PyObject* self = PyCFunction_GET_SELF(callable);
  if (self == nullptr || PyCapsule_IsValid(self, kCapsuleName) == 0) return nullptr;
  return static_cast<const ForeignFunction*>(PyCapsule_GetPointer(self, kCapsuleName));
}

// The script is working on copies, and the function on the originals.
void ForeignFunction::CallInStep(ThreadState& thread, interp::Word* words,
                                 const detail::Receiver* receiver) const {
  const Loans::Recall recall(*thread.loans);
  ForEachLeaf(signature.parameters, words, [&](const ForeignType& type, interp::Word* leaf) {
    if (type.shape == Shape::kArray) leaf->pointer = recall.Original(leaf->pointer);
    return true;
  });
  thunk(function.get(), words, receiver);
}

}  // namespace seamjit::exec
