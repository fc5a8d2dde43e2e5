#include "exec/foreign/foreign_function.h"

#include "exec/foreign/loans.h"

namespace seamjit::exec {
namespace {

// The script is working on copies, and the function on the originals.
bool CallInStep(void* foreign, Word* words, const detail::Receiver* receiver) {
  const auto& function = *static_cast<const ForeignFunction*>(foreign);
  const Loans::Recall recall(*ThisThread().loans);
  ForEachLeaf(function.signature.parameters, words, [&](const ForeignType& type, Word* leaf) {
    if (type.shape == Shape::kArray) leaf->pointer = recall.Original(leaf->pointer);
    return true;
  });
  return function.thunk(function.function.get(), words, receiver);
}

}  // namespace

const ForeignFunction* ForeignFunction::Of(PyObject* callable) {
  if (!PyCFunction_CheckExact(callable)) return nullptr;
  PyObject* self = PyCFunction_GET_SELF(callable);
  if (self == nullptr || PyCapsule_IsValid(self, kCapsuleName) == 0) return nullptr;
  return static_cast<const ForeignFunction*>(PyCapsule_GetPointer(self, kCapsuleName));
}

ForeignTarget ForeignFunction::Target(bool has_copies) const {
  if (!has_copies || effects < Effects::kAny) return {thunk, function.get()};
  return {CallInStep, const_cast<ForeignFunction*>(this)};
}

std::exception_ptr ForeignFunction::TakeThrown(const Word* words) {
  return *std::unique_ptr<std::exception_ptr>(static_cast<std::exception_ptr*>(words->pointer));
}

}  // namespace seamjit::exec
