#include "exec/specialize/arrays/array_assignment.h"

#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/short_vectors.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

void CallCopyKernel(Tracer& t, const char* name, KernelFunction kernel, const Value& target,
                    const Ids& source, const Ids& source_strides, Refs arrays) {
  Ids words = {t.Int(InfoOf(target.dtype()).size), t.Int(target.rank()), target.parts[kData]};
  for (const Ids& more : {source, target.shape(), target.strides(), source_strides})
    words.insert(words.end(), more.begin(), more.end());
  t.spec.written_alias_sets.insert(target.alias_set);
  arrays.push_back(Make(target));
  CallKernel(t, name, kernel, words, arrays);
}

void RequireFit(Tracer& t, const Value& target, const Value& source) {
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (source.extents[axis] == 1) continue;
    t.Guard(t.Eq(source.extent(axis), target.extent(target.rank() - source.rank() + axis)),
            Reason::kShape);
  }
}

bool Write(Tracer& t, const Ref& target, const Ref& given, bool is_visible) {
  if ((!given->IsArray() && !given->Is(Form::kScalar)) || given->rank() > target->rank())
    return false;
  Ref source = CastTo(t, given, target->dtype());
  if (!source) return false;
  RequireFit(t, *target, *source);
  source = ReadyForShape(t, source, target->shape());
  // A short source is read whole before any of it is written, so overlap does not matter.
  const bool may_interleave =
      source->Is(Form::kArray) && source->rank() == 1 && source->stride(0) != target->stride(0) &&
      (source->alias_set == target->alias_set || source->alias_set == 0 || target->alias_set == 0);
  const bool is_short = !may_interleave && IsShortVector(t, target) &&
                        (!source->IsArray() || HasScalarForm(t, source));
  const Refs elements = is_short ? ShortElements(t, source, target->extents[0]) : Refs{};
  if (is_visible) {
    // The source is not one of the arrays that must be in memory before the effect.
    std::erase(t.state.unevaluated, source);
    t.state.operands.clear();
    t.Settle();
    source = Resolved(t, source);
  }
  if (is_short) {
    StoreShortVector(t, *target, elements);
  } else if (source->Is(Form::kScalar)) {
    Fill(t, *target, *source);
  } else if (source->Is(Form::kArray)) {
    Copy(t, *target, *source);
  } else {
    Compute(t, *target, source, is_visible);
  }
  if (is_visible) t.NoteEffect();
  return true;
}

}  // namespace

bool Assign(Tracer& t, const Ref& target, const Ref& source) {
  return Write(t, target, source, true);
}

bool AssignElement(Tracer& t, const Value& array, Id address, const Ref& source) {
  const Ref element = CastScalar(t, source, array.dtype());
  if (!element) return false;
  t.Settle();
  StoreElement(t, array, address, *element);
  t.NoteEffect();
  return true;
}

void Initialise(Tracer& t, const Ref& target, const Ref& source) {
  if (!Write(t, target, source, false)) throw NoNativeForm();
}

void Fill(Tracer& t, const Value& target, const Value& element) {
  if (target.dtype() == kComplex64) return Copy(t, target, *ArrayOfOne(t, element));
  CallCopyKernel(t, "fill", FillKernel, target, ElementWords(t, element), {}, {});
}

void Copy(Tracer& t, const Value& target, const Value& source) {
  RequireFit(t, target, source);
  Ids strides(target.rank() - source.rank(), t.Int(0));
  for (int axis = 0; axis < source.rank(); ++axis)
    strides.push_back(source.extents[axis] == 1 ? t.Int(0) : source.stride(axis));
  CallCopyKernel(t, "copy", CopyKernel, target, {source.parts[kData]}, strides, {Make(source)});
}

void CallKernel(Tracer& t, const char* name, KernelFunction kernel, Ids words, const Refs& arrays,
                Reason reason) {
  for (const Ref& array : arrays) words.push_back(array->object());
  t.spec.kernels.push_back({kernel, t.site});
  t.spec.has_numeric_work = true;
  t.Guard(t.Emit(Opcode::kArrayKernel, std::move(words), Type::kVoid,
                 std::ssize(t.spec.kernels) - 1, name),
          reason);
}

Ref ArrayOfOne(Tracer& t, const Value& scalar) {
  Ref array = NewArray(t, scalar.dtype(), {t.Int(1)}, Layout::kC, false);
  StoreElement(t, *array, array->parts[kData], scalar);
  return array;
}

Ref ComplexHalf(Tracer& t, const Value& array, int half) {
  Value base = array;
  base.kinds = Only(RealKindOf(array.dtype()));
  return MakeView(t, base, t.Offset(array.parts[kData], t.Int(half * InfoOf(base.dtype()).size)),
                  AxesOf(array));
}

Ref CastWithComplex(Tracer& t, const Ref& array, Kind dtype) {
  const auto paces = ResultPaces({array}, array->rank());
  if (!In(dtype, kComplexes) || !paces) return nullptr;
  const bool is_complex = In(array->dtype(), kComplexes);
  Ref result = NewArray(t, dtype, array->shape(), *paces, !is_complex);
  if (array->dtype() == dtype) {
    Copy(t, *result, *array);
    return result;
  }
  Initialise(t, ComplexHalf(t, *result, 0), is_complex ? ComplexHalf(t, *array, 0) : array);
  if (is_complex) Initialise(t, ComplexHalf(t, *result, 1), ComplexHalf(t, *array, 1));
  return result;
}

}  // namespace seamjit::exec::specialize
