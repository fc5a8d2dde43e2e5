#include "exec/specialize/calls/ctypes_calls.h"

#include "exec/runtime/ctypes_functions.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

// Integers wrap and floats overflow, in silence. kNone for a value that ctypes must judge.
Id ToCArgument(Tracer& t, const Value& value, Kind type) {
  const Kinds integers = kIntegers & ~Only(kNpBool);
  if (type == kNpBool) {
    return value.IsScalar(kNumbers) ? t.Resize(ScalarTruth(t, value), Type::kI64) : kNone;
  }
  if (In(type, kFloats)) {
    if (!value.IsScalar(integers | kFloats)) return kNone;
    return t.ResizeFloat(ToReal(t, value, Type::kF64), type == kFloat32 ? Type::kF32 : Type::kF64);
  }
  if (!value.IsScalar(integers)) return kNone;
  return WrapInteger(t, t.Resize(value.parts[kInteger], Type::kI64), type);
}

Ref ReadCResult(Tracer& t, Kind type) {
  if (type == kNoneKind) return FromLiteral(t, Py_None);
  if (In(type, kFloats)) {
    const Id real = t.Emit(Opcode::kWord, {}, type == kFloat32 ? Type::kF32 : Type::kF64);
    return MakeScalar(t, kFloat, t.ResizeFloat(real, Type::kF64));
  }
  const Id word = t.Emit(Opcode::kWord, {}, Type::kI64);
  if (type == kNpBool) return MakeScalar(t, kBool, t.IsNonZero(WrapInteger(t, word, kUint8)));
  if (type == kUint64) return MakeScalar(t, kWideInt, t.Resize(word, Type::kI128, false));
  return MakeScalar(t, kInt, WrapInteger(t, word, type));
}

}  // namespace

Ref CallCtypesFunction(Tracer& t, const std::vector<std::string>& keywords) {
  const int64_t signature = t.feedback().first_c_signature;
  const Refs operands = t.state.operands;
  if (signature == 0 || !keywords.empty() || !operands[0]->Is(Form::kObject) ||
      t.Failed(Reason::kCallee) || CParameterCount(signature) + 1 != std::ssize(operands)) {
    return nullptr;
  }
  const std::vector<Kind> types = UnpackCSignature(signature);
  Ids words = {operands[0]->object(), t.Int(signature)};
  for (size_t i = 1; i < types.size(); ++i) {
    words.push_back(ToCArgument(t, *operands[i], types[i]));
    if (words.back() == kNone) return nullptr;
  }
  t.Settle();
  t.Guard(t.Eq(CallReader(t, SEAMJIT_NATIVE(CSignatureOf), {words[0]}), words[1]), Reason::kCallee);
  t.knowledge.Note(t.knowledge.graphs_that_run_python, t.graph_number);
  t.spec.has_numeric_work = true;
  t.spec.gain += 200 * t.feedback().runs;
  std::ranges::copy(WatchedArrays(t), std::back_inserter(words));
  const Id is_fresh = t.Emit(Opcode::kCallC, words, Type::kVoid, t.site);
  // A slow path would make the call again.
  t.slow_path = nullptr;
  Ref result = ReadCResult(t, types[0]);
  t.GuardAfterOp(result, is_fresh);
  return result;
}

}  // namespace seamjit::exec::specialize
