#include "exec/specialize/arrays/array_masks.h"

#include "exec/kernels/masks.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/dense_arrays.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {
namespace {

Id CountTrue(Tracer& t, const Ref& flags) {
  CallKernel(t, "count_true", CountTrueKernel, {flags->parts[kData], flags->extent(0)}, {flags});
  return KernelInteger(t)->parts[kInteger];
}

Lowering OfOneArray(Ref (*lower)(Tracer&, const Ref&)) {
  return [lower](Tracer& t, const Arguments& arguments) {
    return arguments.ArePositional(1, 1) && arguments.values[0]->IsArray()
               ? lower(t, arguments.values[0])
               : nullptr;
  };
}

}  // namespace

void RequireMaskShape(Tracer& t, const Value& mask, const Ids& shape) {
  for (int axis = 0; axis < mask.rank(); ++axis)
    t.Guard(t.Eq(mask.extent(axis), shape[axis]), Reason::kShape);
}

Refs Nonzero(Tracer& t, const Ref& array) {
  const Ref flags = DenseVector(t, Must(CastTo(t, array, kNpBool)));
  const Id count = CountTrue(t, flags);
  const Id rank = t.Int(array->rank());
  const Ref table = NewArray(t, kInt64, {count, rank}, Layout::kC, false);
  Ids words = {flags->parts[kData], flags->extent(0), count, table->parts[kData], rank};
  std::ranges::copy(array->shape(), std::back_inserter(words));
  CallKernel(t, "nonzero", NonzeroKernel, words, {flags, table});
  Refs columns;
  for (int axis = 0; axis < array->rank(); ++axis) {
    const Id data = t.Offset(table->parts[kData], t.Mul(t.Int(axis), table->stride(1)));
    columns.push_back(MakeView(t, *table, data, {count}, {table->stride(0)}));
  }
  return columns;
}

Ref Compress(Tracer& t, const Ref& array, const Ref& mask) {
  RequireMaskShape(t, *mask, array->shape());
  const Ref flags = DenseVector(t, mask);
  const Ref source = array->rank() == 1 ? Evaluate(t, array) : DenseVector(t, array);
  const Id count = CountTrue(t, flags);
  Ref result = NewArray(t, array->dtype(), {count}, Layout::kC, false);
  CallKernel(t, "compress", CompressKernel,
             {flags->parts[kData], flags->extent(0), count, result->parts[kData], result->stride(0),
              source->parts[kData], source->stride(0)},
             {flags, source, result});
  return result;
}

bool FillWhere(Tracer& t, const Ref& array, const Ref& mask, const Ref& scalar) {
  RequireMaskShape(t, *mask, array->shape());
  const Ref element = CastScalar(t, scalar, array->dtype());
  const Ref chosen = element ? Where(t, mask, element, array) : nullptr;
  return chosen && Assign(t, array, chosen);
}

void AddArrayMasks(LoweringTable& table) {
  const Lowering nonzero = OfOneArray(
      [](Tracer& t, const Ref& array) { return MakeGroup(Form::kTuple, Nonzero(t, array)); });
  table["numpy.nonzero"] = table[".nonzero"] = nonzero;
  table["numpy.flatnonzero"] = OfOneArray([](Tracer& t, const Ref& array) {
    return Nonzero(t, DenseVector(t, Must(CastTo(t, array, kNpBool))))[0];
  });
  table["numpy.where"] = [nonzero, choose = table.at("numpy.where")](Tracer& t,
                                                                     const Arguments& arguments) {
    return (arguments.values.size() == 1 ? nonzero : choose)(t, arguments);
  };
}

}  // namespace seamjit::exec::specialize
