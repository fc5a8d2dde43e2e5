#include "exec/specialize/value.h"
#include "interp/frontend.h"
#include "ir/analysis/range_facts.h"

#include <algorithm>

namespace seamjit::exec::specialize {
namespace {

// Values are walked as trees, so `t = (t, t)` doubles the work.
constexpr int kMaxValueDepth = 64;
constexpr int kMaxNestedValues = 16384;

bool FitsWithin(const Value& value, int depth, int& count) {
  if (depth < 0 || --count < 0) return false;
  return value.Is(Form::kPending) || std::ranges::all_of(value.items, [&](const Ref& item) {
           return !item || FitsWithin(*item, depth - 1, count);
         });
}

bool IsProduct(const Builder& builder, Id product, Id a, Id b) {
  const auto left = builder.KnownInt(a);
  const auto right = builder.KnownInt(b);
  if (left && right) return builder.KnownInt(product) == *left * *right;
  if (left == 1 || right == 1) return product == (left == 1 ? b : a);
  const ir::Op& op = builder.OpOf(product);
  return op.code == Opcode::kIntMulExact && op.operands == Ids{a, b};
}

bool IsContiguous(const Builder& builder, const Value& array, Layout layout) {
  const int step = layout == Layout::kC ? -1 : 1;
  int axis = layout == Layout::kC ? array.rank() - 1 : 0;
  if (builder.KnownInt(array.stride(axis)) != InfoOf(array.dtype()).size) return false;
  for (int i = 1; i < array.rank(); ++i, axis += step) {
    if (!IsProduct(builder, array.stride(axis + step), array.stride(axis), array.extent(axis))) {
      return false;
    }
  }
  return true;
}

// Replaces the parts that the type already knows with constants.
void ApplyArrayType(Builder& builder, Value& array) {
  if (array.boxed) array.parts[kIsOwner] = builder.Bool(true);
  const auto strides = array.parts.end() - array.rank();
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.extents[axis] != kAnyExtent) {
      array.parts[kFirstExtent + axis] = builder.Int(array.extents[axis]);
    }

    if (axis == array.unit_axis) strides[axis] = builder.Int(ItemSize(array));
  }
  if (array.Is(Form::kArray) && array.layout != Layout::kStrided) {
    std::ranges::copy(ContiguousStrides(builder, array.shape(), array.dtype(), array.layout),
                      strides);
  }
}

}  // namespace

Ref Make(Value value) {
  if (int count = kMaxNestedValues; !FitsWithin(value, kMaxValueDepth, count))
    throw interp::Unsupported("its values are nested too deeply");
  return std::make_shared<const Value>(std::move(value));
}

Ref MakeObject(Id object, PyObject* exact_type) {
  return Make({{.constant = exact_type}, {object}});
}

Ref MakeGroup(Form form, Refs items, PyObject* name) {
  return Make({{.form = form, .constant = name}, {kNone}, std::move(items)});
}

Ref MakeScalar(Builder& builder, Kind kind, Id value, Id imaginary) {
  Value scalar{{.form = Form::kScalar, .kinds = Only(kind)}, {kNone, kNone, kNone, imaginary}};
  if (In(kind, kIntegers)) {
    scalar.parts[kInteger] = builder.Resize(value, kind == kWideInt ? Type::kI128 : Type::kI64);
    if (MinOf(kind) == 0) scalar.bits = In(kind, kBools) ? 1 : 8 * InfoOf(kind).size;
  } else {
    scalar.parts[kReal] = value;
  }
  return Make(std::move(scalar));
}

Ref MakeView(Builder& builder, const Value& base, Id data, const Ids& shape, const Ids& strides) {
  Value view{{.form = Form::kArray,
              .kinds = base.kinds,
              .writable = base.writable,
              .read_only = base.read_only,
              .alias_set = base.alias_set,
              .alignment = base.alignment},
             {base.parts[kOwner], builder.Bool(false), data}};
  view.parts.insert(view.parts.end(), shape.begin(), shape.end());
  view.parts.insert(view.parts.end(), strides.begin(), strides.end());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    view.extents.push_back(FixedExtent(builder, shape[axis]));
    if (builder.KnownInt(strides[axis]) == InfoOf(base.dtype()).size) {
      view.unit_axis = static_cast<int>(axis);
    }
  }
  if (IsContiguous(builder, view, Layout::kC)) {
    view.layout = Layout::kC;
  } else if (IsContiguous(builder, view, Layout::kFortran)) {
    view.layout = Layout::kFortran;
    view.unit_axis = 0;
  }
  return Make(std::move(view));
}

int64_t FixedExtent(const Builder& builder, Id extent) {
  const int64_t known = builder.KnownInt(extent).value_or(0);
  return known >= 1 && known <= kMaxFixedExtent ? known : kAnyExtent;
}

Axes AxesOf(const Value& array) {
  const std::vector<int> paces = PacesOf(array);
  Axes axes;
  for (int axis = 0; axis < array.rank(); ++axis)
    axes.push_back({array.extent(axis), array.stride(axis), paces.empty() ? -1 : paces[axis]});
  return axes;
}

Ref MakeView(Builder& builder, const Value& base, Id data, const Axes& axes) {
  Ids shape;
  Ids strides;
  std::vector<int64_t> paces;
  for (const Axis& axis : axes) {
    shape.push_back(axis.extent);
    strides.push_back(axis.stride);
    paces.push_back(builder.KnownInt(axis.stride) == 0 ? 0 : axis.pace);
  }
  Value view = *MakeView(builder, base, data, shape, strides);
  if (view.layout == Layout::kStrided && view.rank() > 1) view.paces = Ranked(paces);
  return Make(std::move(view));
}

const Ref& Dead() {
  static const Ref dead = Make({{.form = Form::kDead}});
  return dead;
}

const Ref& Untouched() {
  static const Ref untouched = Make({{.form = Form::kUntouched}});
  return untouched;
}

Ids ContiguousStrides(Builder& builder, const Ids& shape, Kind dtype, Layout layout) {
  Ids strides(shape.size());
  Id stride = builder.Int(InfoOf(dtype).size);
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = layout == Layout::kFortran ? i : shape.size() - 1 - i;
    strides[axis] = stride;
    if (i + 1 < shape.size()) stride = builder.Mul(stride, shape[axis]);
  }
  return strides;
}

ValueType TypeOf(const Value& value) {
  ValueType type{static_cast<const TypeHead&>(value)};
  for (const Ref& item : value.items) type.items.push_back(TypeOf(*item));
  return type;
}

Ref Assemble(Builder& builder, const ValueType& type, const std::function<Id(Type)>& next) {
  if (type.form == Form::kDead) return Dead();
  if (type.form == Form::kUntouched) return Untouched();
  Value value{static_cast<const TypeHead&>(type)};
  const Id first_new = static_cast<Id>(builder.graph.ops.size());
  for (const Type part : PartTypes(type)) {
    value.parts.push_back(part == Type::kVoid ? kNone : next(part));
  }
  if (ViewsMemory(type.form)) {
    for (const Id extent : value.shape()) {
      // An older op may have had other uses before it was found to be an extent.
      if (extent >= first_new && (builder.OpOf(extent).code == Opcode::kWord ||
                                  builder.OpOf(extent).code == Opcode::kInput))
        builder.graph.ops[extent].text = ir::kExtent;
    }
    ApplyArrayType(builder, value);
  }
  if (type.form == Form::kConstant) value.literal = type.constant;
  for (const ValueType& item : type.items) value.items.push_back(Assemble(builder, item, next));
  return Make(std::move(value));
}

void Flatten(const Value& value, Ids& parts) {
  std::ranges::copy_if(value.parts, std::back_inserter(parts), [](Id id) { return id != kNone; });
  for (const Ref& item : value.items) Flatten(*item, parts);
}

bool IsVirtual(const Value& value) { return value.form >= Form::kArray && !value.boxed; }

void Walk(const Ref& value, const std::function<void(const Ref&)>& visit) {
  if (!value) return;
  visit(value);
  if (value->Is(Form::kPending)) return;
  for (const Ref& item : value->items) Walk(item, visit);
}

}  // namespace seamjit::exec::specialize
