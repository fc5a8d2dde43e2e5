#include "exec/specialize/arrays/elements.h"

namespace seamjit::exec::specialize {

Type MachineType(Kind kind) {
  if (In(kind, kIntegers)) return kind == kWideInt ? Type::kI128 : Type::kI64;
  return In(kind, kSingles) ? Type::kF32 : Type::kF64;
}

Id ElementAddress(Tracer& t, const Value& array, const Ids& indices) {
  Id address = array.parts[kData];
  for (int axis = 0; axis < array.rank(); ++axis) {
    address = t.Offset(address, t.Mul(indices[axis], array.stride(axis)));
  }
  return address;
}

Ref LoadElement(Tracer& t, const Value& array, Id address) {
  const Kind dtype = array.dtype();
  const auto load = [&](int64_t offset) {
    return t.Emit(Opcode::kArrayLoad, {t.Offset(address, t.Int(offset)), array.object()},
                  MachineType(dtype), array.alias_set, InfoOf(dtype).element);
  };
  const Id first = load(0);
  if (dtype == kNpBool) return MakeScalar(t, dtype, t.IsNonZero(first));
  return MakeScalar(t, dtype, first, In(dtype, kComplexes) ? load(InfoOf(dtype).size / 2) : kNone);
}

void StoreElement(Tracer& t, const Value& array, Id address, const Value& element) {
  const Kind dtype = array.dtype();
  const auto store = [&](int64_t offset, Id value) {
    t.Emit(Opcode::kArrayStore, {t.Offset(address, t.Int(offset)), array.object(), value},
           Type::kVoid, array.alias_set, InfoOf(dtype).element);
  };
  t.spec.written_alias_sets.insert(array.alias_set);
  store(0, element.parts[In(dtype, kIntegers) ? kInteger : kReal]);
  if (In(dtype, kComplexes)) store(InfoOf(dtype).size / 2, element.parts[kImaginary]);
}

Ids ElementWords(Tracer& t, const Value& element) {
  if (element.IsScalar(kIntegers)) return {element.parts[kInteger], t.Int(0)};
  return {element.parts[kReal],
          element.IsScalar(kComplexes) ? element.parts[kImaginary] : t.Int(0)};
}

}  // namespace seamjit::exec::specialize
