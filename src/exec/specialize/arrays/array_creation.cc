#include "exec/specialize/arrays/array_creation.h"

#include <numeric>

#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/shape_arguments.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

// The dtype that NumPy gives a number, if that does not depend on its kind or size.
Kind DtypeOfFill(const Ref& fill) {
  if (!fill->IsScalar(kNumbers & ~Only(kWideInt))) return kOtherKind;
  const Kind dtype = NumPyKindOf(FirstOf(fill->kinds));
  const auto agrees = [&](Kind kind) { return NumPyKindOf(kind) == dtype; };
  return std::ranges::all_of(Members(fill->kinds), agrees) ? dtype : kOtherKind;
}

// `fill` is null for an empty array.
Ref Filled(Tracer& t, Kind dtype, const Ids& shape, const std::vector<int>& paces,
           const Ref& fill) {
  if (dtype == kOtherKind) return nullptr;
  const bool is_zero = fill && fill->literal != nullptr && fill->bits == 0;
  const Ref element = fill && !is_zero ? CastScalar(t, fill, dtype) : nullptr;
  if (fill && !is_zero && !element) return nullptr;
  Ref array = NewArray(t, dtype, shape, paces, is_zero);
  if (element) Fill(t, *array, *element);
  return array;
}

// Each takes what to fill with, or nothing for np.full, which is told.
using FillValue = std::optional<int>;
constexpr int kEmpty = -1;

Ref FillOf(Tracer& t, FillValue value, const Ref& given) {
  if (!value) return given;
  return *value == kEmpty ? nullptr : FromLiteral(t, py::int_(*value).ptr());
}

Lowering FromShape(FillValue value) {
  return [value](Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound = value ? arguments.Bind({"shape", "dtype", "order"}, 1)
                             : arguments.Bind({"shape", "fill_value", "dtype", "order"}, 2);
    const auto shape = bound ? ShapeArgument(t, bound->front()) : std::nullopt;
    if (!shape) return nullptr;
    const std::string order = TextArgument(bound->back(), "C");
    if (order != "C" && order != "F") return nullptr;
    std::vector<int> paces(shape->size());
    if (order == "F") std::iota(paces.begin(), paces.end(), 1);
    const Ref fill = FillOf(t, value, (*bound)[1]);
    const Ref& dtype = (*bound)[value ? 1 : 2];
    return Filled(t, DtypeArgument(dtype, value ? kFloat64 : DtypeOfFill(fill)), *shape, paces,
                  fill);
  };
}

Lowering FromPrototype(FillValue value) {
  return [value](Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound =
        value ? arguments.Bind({"", "dtype"}, 1) : arguments.Bind({"", "fill_value", "dtype"}, 2);
    if (!bound || !bound->front()->IsArray()) return nullptr;
    const Value& like = *bound->front();
    const std::vector<int> paces = PacesOf(like);
    if (paces.empty() || std::ranges::count(paces, 0) != 0) return nullptr;
    return Filled(t, DtypeArgument(bound->back(), like.dtype()), like.shape(), paces,
                  FillOf(t, value, (*bound)[1]));
  };
}

}  // namespace

Kind DtypeArgument(const Ref& argument, Kind absent) {
  if (IsAbsentOrNone(argument)) return absent;
  if (!argument->Is(Form::kConstant)) return kOtherKind;
  PyObject* named = argument->constant;
  if (PyArray_DescrCheck(named)) return KindOfDtype(reinterpret_cast<PyArray_Descr*>(named));
  for (const Kind kind : Members(kNumbers & ~Only(kWideInt))) {
    const Kind dtype = NumPyKindOf(kind);
    const py::handle object = DtypeObject(dtype);
    if (named == reinterpret_cast<PyObject*>(InfoOf(kind).type)) return dtype;
    if (!PyUnicode_CheckExact(named)) continue;
    const std::string text = py::str(named);
    if (text == InfoOf(kind).name ||
        text == py::str(object.attr("str")).cast<std::string>().substr(1))
      return dtype;
  }
  return kOtherKind;
}

Ref NewArray(Tracer& t, Kind dtype, const Ids& shape, Layout layout, bool zeroed) {
  return NewArray(t, dtype, shape,
                  PacesOf({.layout = layout, .extents = std::vector<int64_t>(shape.size())}),
                  zeroed);
}

Ref NewArray(Tracer& t, Kind dtype, const Ids& shape, const std::vector<int>& paces, bool zeroed,
             int site) {
  Value base{{.form = Form::kArray,
              .kinds = Only(dtype),
              .writable = true,
              .alias_set = t.knowledge.AliasSetOfAllocation(site != kNone ? site : t.site),
              .extents = std::vector<int64_t>(shape.size(), kAnyExtent)}};
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return paces[a] < paces[b]; });
  // Until the array exists, a product of its extents may overflow.
  Ids words = shape;
  words.resize(2 * shape.size());
  Axes axes(shape.size());
  Id wrapping = t.Int(InfoOf(dtype).size);
  Id exact = wrapping;
  for (size_t i = 0; i < order.size(); ++i) {
    words[shape.size() + order[i]] = wrapping;
    axes[order[i]] = {shape[order[i]], exact, static_cast<int64_t>(i) + 1};
    wrapping = t.Emit(Opcode::kIntMul, {wrapping, shape[order[i]]});
    exact = t.Mul(exact, shape[order[i]]);
  }
  words.insert(words.begin(), t.Int(zeroed ? 1 : 0));
  const Id object = t.Emit(Opcode::kArrayNew, words, Type::kVoid, t.TypeNumber({base}));
  t.Guard(t.IsNonZero(t.AddressOf(object)), Reason::kResources);
  t.spec.has_numeric_work = true;
  base.parts = {object};
  Value array = *MakeView(t, base, LoadField(t, object, offsets::kArrayData, Type::kPtr), axes);
  array.boxed = true;
  array.parts[kIsOwner] = t.Bool(true);
  return Make(std::move(array));
}

void AddArrayCreation(LoweringTable& table) {
  const std::pair<std::string, FillValue> makers[] = {
      {"empty", kEmpty}, {"zeros", 0}, {"ones", 1}, {"full", std::nullopt}};
  for (const auto& [name, value] : makers) {
    table["numpy." + name] = FromShape(value);
    table["numpy." + name + "_like"] = FromPrototype(value);
  }
}

}  // namespace seamjit::exec::specialize
