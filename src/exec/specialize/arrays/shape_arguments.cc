#include "exec/specialize/arrays/shape_arguments.h"

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/list_displays.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {

Lowering OnArray(std::vector<std::string_view> names, size_t required,
                 std::function<Ref(Tracer&, const Refs&)> lower) {
  return [names = std::move(names), required, lower = std::move(lower)](
             Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound = arguments.Bind(names, required);
    Ref result = bound && bound->front()->IsArray() ? lower(t, *bound) : nullptr;
    t.spec.has_numeric_work |= result != nullptr;
    return result;
  };
}

std::string TextArgument(const Ref& argument, const char* absent) {
  if (!argument) return absent;
  const bool is_text = argument->Is(Form::kConstant) && PyUnicode_CheckExact(argument->constant) &&
                       PyUnicode_IS_ASCII(argument->constant);
  return is_text ? py::str(argument->constant).cast<std::string>() : "";
}

Refs OneOrMany(const Ref& argument) { return SequenceArgument(argument).value_or(Refs{argument}); }

std::optional<Ids> ShapeArgument(Tracer& t, const Ref& argument) {
  Ids shape;
  for (const Ref& extent : OneOrMany(argument)) {
    shape.push_back(ToIndex(t, extent, false));
    if (shape.back() == kNone) return std::nullopt;
  }
  if (shape.empty() || shape.size() > kMaxRank) return std::nullopt;
  return shape;
}

std::optional<int> AxisArgument(Tracer& t, const Ref& argument, int rank, int absent) {
  if (argument && !argument->IsScalar(Only(kInt))) return std::nullopt;
  const std::optional<int64_t> axis = argument ? FixInteger(t, *argument) : absent;
  if (!axis || *axis < -rank || *axis >= rank) return std::nullopt;
  return static_cast<int>(*axis < 0 ? *axis + rank : *axis);
}

std::optional<std::vector<int>> AxisListArgument(Tracer& t, const Ref& argument, int rank) {
  std::vector<int> axes;
  for (const Ref& item : OneOrMany(argument)) {
    const std::optional<int> axis = AxisArgument(t, item, rank);
    if (!axis || std::ranges::count(axes, *axis) != 0) return std::nullopt;
    axes.push_back(*axis);
  }
  return axes;
}

Id OffsetArgument(Tracer& t, const Ref& argument) {
  constexpr int64_t kLimit = int64_t{1} << 31;
  if (!argument) return t.Int(0);
  // NumPy computes with the argument itself, and a narrower type could overflow.
  if (!argument->IsScalar(Only(kInt) | Only(kInt64))) return kNone;
  const Id offset = ToIndex(t, argument, false);
  t.Guard(t.And(t.Lt(t.Int(-kLimit), offset), t.Lt(offset, t.Int(kLimit))), Reason::kDomain);
  return offset;
}

Id CountArgument(Tracer& t, const Ref& argument) {
  const Id count = OffsetArgument(t, argument);
  if (count != kNone) t.Guard(t.Le(t.Int(0), count), Reason::kDomain);
  return count;
}

Id CheckedSize(Tracer& t, const Ids& shape) {
  // NumPy limits the bytes that an array would take if none of its extents were 0.
  constexpr double kMaxSize = 0x1p56;
  Id bound = t.Float(1);
  for (const Id extent : shape) {
    t.Guard(t.Le(t.Int(0), extent), Reason::kShape);
    const Id factor = t.Emit(Opcode::kIntToFloat, {t.Max(extent, t.Int(1))}, Type::kF64);
    bound = t.Emit(Opcode::kFloatMul, {bound, factor});
  }
  t.Guard(t.Emit(Opcode::kFloatLt, {bound, t.Float(kMaxSize)}), Reason::kShape);
  return SizeOf(t, shape);
}

}  // namespace seamjit::exec::specialize
