#include "exec/specialize/arrays/products.h"

#include <numeric>

#include "exec/kernels/headroom.h"
#include "exec/kernels/product.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/short_vectors.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/float_ops.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

// An operand with a letter for each axis, as np.einsum names them.
struct Factor {
  Ref array;
  std::string labels;

  [[nodiscard]] bool Has(char label) const { return labels.find(label) != std::string::npos; }
  [[nodiscard]] int AxisOf(char label) const { return static_cast<int>(labels.find(label)); }
  [[nodiscard]] Id Extent(Tracer& t, char label) const {
    return Has(label) ? array->extent(AxisOf(label)) : t.Int(1);
  }
  // 0 along an axis that is missing or broadcast.
  [[nodiscard]] Id Stride(Tracer& t, char label) const {
    return t.KnownInt(Extent(t, label)) == 1 ? t.Int(0) : array->stride(AxisOf(label));
  }
  // A view with just these axes. Those that it lacks have length 1.
  [[nodiscard]] Ref Along(Tracer& t, const std::string& wanted) const {
    if (wanted == labels) return array;
    const Ref stored = Evaluate(t, array);
    const Axes own = AxesOf(*stored);
    Axes axes;
    for (const char label : wanted)
      axes.push_back(Has(label) ? own[AxisOf(label)] : Axis{t.Int(1), t.Int(0), 0});
    return MakeView(t, *stored, stored->parts[kData], axes);
  }
};

// The labels that play each part in a stack of matrix products. A vector lacks a row or a column.
struct Roles {
  char row = 'i';
  char depth = 'k';
  char column = 'j';
};

bool AreFactors(Tracer& t, const Ref& a, const Ref& b) {
  return a->IsArray() && b->IsArray() && a->rank() < kMaxRank && b->rank() < kMaxRank &&
         AssumeIgnored(t, kUnderflowError);
}

bool IsWrapping(Kind dtype) { return In(dtype, kIntegers & ~kBools); }

Kind PromoteFactors(Tracer& t, Factor& a, Factor& b) {
  const Kind dtype = Promote(a.array->dtype(), b.array->dtype());
  const bool are_same = a.array == b.array;
  a.array = Must(CastTo(t, Resolved(t, a.array), dtype));
  b.array = are_same ? a.array : Must(CastTo(t, Resolved(t, b.array), dtype));
  return dtype;
}

// One fused loop over the axes `all`, which sums those after the first `kept`.
Ref SumOfProducts(Tracer& t, const Factor& a, const Factor& b, const std::string& all,
                  size_t kept) {
  const Ref terms = MustApply(t, "multiply", {a.Along(t, all), b.Along(t, all)});
  // A sum starts from +0, even if it has one term.
  if (all.size() == kept) return MustApply(t, "add", {terms, MakeScalar(t, kInt, t.Int(0))});
  return Reduce(t, "add", terms, (1U << all.size()) - (1U << kept), false);
}

Ref FloatDot(Tracer& t, const Factor& a, const Factor& b) {
  const auto fuses = [&](const Ref& x) { return x->Is(Form::kPending) || IsShortVector(t, x); };
  if (fuses(a.array) || fuses(b.array)) return SumOfProducts(t, a, b, a.labels, 0);
  const Value& x = *a.array;
  const Value& y = *b.array;
  CallKernel(t, "dot", x.dtype() == kFloat32 ? DotKernel<float> : DotKernel<double>,
             {x.extent(0), x.parts[kData], x.stride(0), y.parts[kData], y.stride(0)},
             {a.array, b.array});
  int word = 0;
  return t.ReadWords(ScalarType(x.kinds), word);
}

bool HasFixedShape(const Ref& array) {
  return array->rank() <= 2 && std::ranges::count(array->extents, kAnyExtent) == 0;
}

// In C order.
Refs FixedElements(Tracer& t, const Ref& array) {
  if (IsShortVector(t, array)) return ShortElements(t, array, array->extents[0]);
  const Ref stored = Evaluate(t, array);
  Refs elements;
  for (int64_t i = 0; i < array->extents[0]; ++i) {
    for (int64_t j = 0; j < (array->rank() == 2 ? array->extents[1] : 1); ++j) {
      Ids index = {t.Int(i), t.Int(j)};
      index.resize(array->rank());
      elements.push_back(LoadElement(t, *stored, ElementAddress(t, *stored, index)));
    }
  }
  return elements;
}

// A product of float matrices of a few rows and columns, as straight-line code.
void Unroll(Tracer& t, const Ref& a, const Ref& b, const Value& out) {
  const Refs left = FixedElements(t, a);
  const Refs right = FixedElements(t, b);
  const auto scaled = [&](Id value, double factor) {
    return t.Emit(Opcode::kFloatMul, {value, t.Float(factor, t.TypeOf(value))});
  };
  const size_t depth = a->extents.back();
  const size_t columns = right.size() / depth;
  for (size_t i = 0; i < left.size() / depth * columns; ++i) {
    Id sum = t.Zero(MachineType(out.dtype()));
    for (size_t k = 0; k < depth; ++k) {
      const Id factor = scaled(right[(k * columns) + (i % columns)]->parts[kReal], kSumHeadroom);
      sum = t.Intrinsic("fmuladd", {left[(i / columns * depth) + k]->parts[kReal], factor, sum});
    }
    RequireFinite(t, sum);
    sum = scaled(sum, 1 / kSumHeadroom);
    const Id offset = t.Int(static_cast<int64_t>(i) * InfoOf(out.dtype()).size);
    StoreElement(t, out, t.Offset(out.parts[kData], offset), *MakeScalar(t, out.dtype(), sum));
  }
}

constexpr const char* kProductName = "product";
constexpr ptrdiff_t kProductWords = sizeof(Product) / sizeof(Word);

// The latest kernel, if it is a product without batch axes, and nothing since can have seen its
// result: no op has touched an array, and every exit goes back to before it. Otherwise kNone.
Id UnseenProduct(const Tracer& t) {
  if (t.slow_path != nullptr || !t.state.checkpoint) return kNone;
  const Ids& ops = t.graph.blocks[t.block].ops;
  for (auto id = ops.rbegin(); id != ops.rend(); ++id) {
    const ir::Op& op = t.OpOf(*id);
    if (op.code == Opcode::kArrayKernel && op.text == kProductName)
      return t.KnownInt(op.operands[kProductWords]) == 0 ? *id : kNone;
    const ir::Effects effects = ir::EffectsOf(op.code);
    if ((effects & (ir::Reads(ir::kArrays) | ir::Writes(ir::kArrays) | ir::kFinalises)) != 0 ||
        ((effects & ir::kExits) != 0 && op.exit.snapshot != t.state.checkpoint->snapshot)) {
      break;
    }
  }
  return kNone;
}

// Has one kernel do both this product and the one before it, if that read the same matrix.
bool JoinLastProduct(Tracer& t, const Ids& words, const Refs& arrays) {
  const Value& matrix = *arrays[arrays[0]->rank() == 2 ? 0 : 1];
  const bool suits = In(matrix.dtype(), kFloats) && matrix.rank() == 2 && arrays[2]->rank() == 1;
  const Id last = suits ? UnseenProduct(t) : kNone;
  if (last == kNone) return false;
  ir::Op& op = t.graph.ops[last];
  Ids both = op.operands;
  if (both[0] != words[0] || std::ranges::count(both, matrix.parts[kData]) == 0) return false;
  op.text = "postponed";
  t.spec.kernels[op.number].run = [](Word*) { return int64_t{0}; };
  both.insert(both.begin() + kProductWords, words.begin(), words.begin() + kProductWords);
  CallKernel(t, "product_pair", ProductPairKernel, both, arrays);
  return true;
}

// Every label of `out` without a role is a batch axis. Its columns are next to each other.
void CallProductKernel(Tracer& t, Factor a, Factor b, const Factor& out, Roles roles) {
  a.array = Evaluate(t, a.array);
  b.array = Evaluate(t, b.array);
  const Kind dtype = out.array->dtype();
  const Id size = t.Int(InfoOf(dtype).size);
  const Id rows = out.Extent(t, roles.row);
  Ids words = {t.Int(dtype), rows, a.Extent(t, roles.depth), out.Extent(t, roles.column)};
  words.insert(words.end(),
               {a.array->parts[kData], a.Stride(t, roles.row), a.Stride(t, roles.depth),
                b.array->parts[kData], b.Stride(t, roles.depth), b.Stride(t, roles.column),
                out.array->parts[kData], out.Stride(t, roles.row), size});
  std::string batch = out.labels;
  std::erase_if(batch, [&](char label) { return label == roles.row || label == roles.column; });
  words.push_back(t.Int(std::ssize(batch)));
  for (const char label : batch) {
    words.insert(words.end(), {out.Extent(t, label), a.Stride(t, label), b.Stride(t, label),
                               out.Stride(t, label)});
  }
  t.spec.written_alias_sets.insert(out.array->alias_set);
  const Refs arrays = {a.array, b.array, out.array};
  if (!batch.empty() || !JoinLastProduct(t, words, arrays))
    CallKernel(t, kProductName, ProductKernel, words, arrays);
}

// np.matmul orders the batch axes of its result as its operands do. np.dot gives C order.
Ref StackedProduct(Tracer& t, const Ref& left, const Ref& right, bool keeps_order) {
  const size_t batch_rank = std::max({left->rank(), right->rank(), 2}) - 2;
  const std::string batch = std::string("ABCDEFGH").substr(0, batch_rank);
  const auto labelled = [&](const Ref& x, const char* matrix) {
    return Factor{x, x->rank() == 1 ? "k" : batch.substr(batch_rank + 2 - x->rank()) + matrix};
  };
  Factor a = labelled(left, "ik");
  Factor b = labelled(right, "kj");
  t.Guard(t.Eq(a.Extent(t, 'k'), b.Extent(t, 'k')), Reason::kShape);
  const Kind dtype = PromoteFactors(t, a, b);
  const std::string labels = batch + (a.Has('i') ? "i" : "") + (b.Has('j') ? "j" : "");
  if (labels.empty() && In(dtype, kFloats)) return FloatDot(t, a, b);
  if (labels.size() < 2 && IsWrapping(dtype))
    return SumOfProducts(t, a, b, labels + 'k', labels.size());

  Ids shape;
  std::vector<int> paces(labels.size());
  std::iota(paces.rbegin(), paces.rend(), 1);
  if (batch_rank > 0) {
    const Refs stacks = {a.Along(t, batch), b.Along(t, batch)};
    shape = Broadcast(t, stacks);
    if (keeps_order && batch_rank > 1) {
      const auto order = ResultPaces(stacks, static_cast<int>(batch_rank));
      if (!order) throw NoNativeForm();
      for (size_t axis = 0; axis < batch_rank; ++axis) paces[axis] = (*order)[axis] + 2;
    }
  }
  if (a.Has('i')) shape.push_back(a.Extent(t, 'i'));
  if (b.Has('j')) shape.push_back(b.Extent(t, 'j'));
  if (labels.empty()) {
    const Ref cell = NewArray(t, dtype, {t.Int(1)}, Layout::kC, false);
    CallProductKernel(t, a, b, {cell, "j"}, {});
    return LoadElement(t, *cell, cell->parts[kData]);
  }
  Ref result = NewArray(t, dtype, shape, paces, false);
  if (IsWrapping(dtype)) {
    Initialise(t, result, SumOfProducts(t, a, b, labels + 'k', labels.size()));
  } else if (In(dtype, kFloats) && HasFixedShape(a.array) && HasFixedShape(b.array) &&
             a.array->extents.back() == b.array->extents[0] && !t.Failed(Reason::kNotFinite)) {
    Unroll(t, a.array, b.array, *result);
  } else {
    CallProductKernel(t, a, b, {result, labels}, {});
  }
  return result;
}

Ref DotProduct(Tracer& t, const Ref& a, const Ref& b) {
  return AreFactors(t, a, b) && b->rank() <= 2 ? StackedProduct(t, a, b, false) : nullptr;
}

bool AreVectors(Tracer& t, const Ref& a, const Ref& b) {
  return AreFactors(t, a, b) && a->rank() == 1 && b->rank() == 1;
}

Ref InnerProduct(Tracer& t, const Ref& a, const Ref& b) {
  return b->rank() == 1 ? DotProduct(t, a, b) : nullptr;
}

Ref ConjugateDot(Tracer& t, const Ref& a, const Ref& b) {
  if (!AreVectors(t, a, b)) return nullptr;
  return DotProduct(t, In(a->dtype(), kComplexes) ? MustApply(t, "conjugate", {a}) : a, b);
}

Ref OuterProduct(Tracer& t, const Ref& a, const Ref& b) {
  if (!AreVectors(t, a, b)) return nullptr;
  return MustApply(t, "multiply", {Factor{a, "i"}.Along(t, "ij"), Factor{b, "j"}.Along(t, "ij")});
}

// The labels of two operands and of the result. Nothing for an ellipsis, a diagonal or a mistake.
std::optional<std::array<std::string, 3>> ParseSubscripts(std::string text) {
  std::erase(text, ' ');
  const size_t comma = text.find(',');
  const size_t arrow = std::min(text.find("->"), text.size());
  if (comma > arrow) return std::nullopt;
  std::array<std::string, 3> parts = {text.substr(0, comma),
                                      text.substr(comma + 1, arrow - comma - 1)};
  const std::string inputs = parts[0] + parts[1];
  if (arrow < text.size()) {
    parts[2] = text.substr(arrow + 2);
  } else {
    std::ranges::copy_if(inputs, std::back_inserter(parts[2]),
                         [&](char label) { return std::ranges::count(inputs, label) == 1; });
    std::ranges::sort(parts[2]);
  }
  for (const std::string& part : parts) {
    for (const char label : part) {
      if (!Py_ISALPHA(label) || std::ranges::count(part, label) != 1 ||
          inputs.find(label) == std::string::npos) {
        return std::nullopt;
      }
    }
  }
  return parts;
}

// np.einsum as a stack of products over the last of `all`. Null unless the result's fastest axis
// comes from one operand alone.
Ref EinsumAsProduct(Tracer& t, Factor a, Factor b, const std::string& all) {
  const std::string labels = all.substr(0, all.size() - 1);
  Roles roles = {.row = 0, .depth = all.back()};
  if (labels.empty() || !a.Has(roles.depth) || !b.Has(roles.depth)) return nullptr;
  if (std::ranges::all_of(labels, [&](char label) { return a.Has(label) && b.Has(label); }))
    return nullptr;
  const Refs spread = {a.Along(t, all), b.Along(t, all)};
  auto paces = ResultPaces(spread, static_cast<int>(all.size()));
  if (!paces) return nullptr;
  paces->pop_back();
  roles.column = labels[std::ranges::min_element(*paces) - paces->begin()];
  if (a.Has(roles.column)) std::swap(a, b);
  if (a.Has(roles.column)) return nullptr;
  for (const char label : labels) roles.row = b.Has(label) ? roles.row : label;
  t.Guard(t.Eq(a.Extent(t, roles.depth), b.Extent(t, roles.depth)), Reason::kShape);
  Ids shape = Broadcast(t, spread);
  shape.pop_back();
  Ref result = NewArray(t, a.array->dtype(), shape, *paces, false);
  CallProductKernel(t, a, b, {result, labels}, roles);
  return result;
}

Ref Einsum(Tracer& t, const Arguments& arguments) {
  const Refs& values = arguments.values;
  if (!arguments.ArePositional(3, 3) || !values[0]->Is(Form::kConstant) ||
      !PyUnicode_CheckExact(values[0]->constant) || !PyUnicode_IS_ASCII(values[0]->constant) ||
      !AreFactors(t, values[1], values[2])) {
    return nullptr;
  }
  const auto parts = ParseSubscripts(py::str(values[0]->constant));
  if (!parts) return nullptr;
  Factor a = {values[1], (*parts)[0]};
  Factor b = {values[2], (*parts)[1]};
  // NumPy iterates over the result's axes, then over the others in the order of their letters.
  std::string all = (*parts)[2];
  const size_t kept = all.size();
  for (char label = 'A'; label <= 'z'; ++label) {
    if ((a.Has(label) || b.Has(label)) && all.find(label) == std::string::npos) all += label;
  }
  if (std::ssize(a.labels) != a.array->rank() || std::ssize(b.labels) != b.array->rank() ||
      all.size() > kMaxRank) {
    return nullptr;
  }
  const Kind dtype = PromoteFactors(t, a, b);
  if (all.size() == kept + 1 && !IsWrapping(dtype)) {
    if (Ref product = EinsumAsProduct(t, a, b, all)) return product;
  }
  if (!In(dtype, kFloats) && !IsWrapping(dtype)) throw NoNativeForm();
  return SumOfProducts(t, a, b, all, kept);
}

}  // namespace

Ref MatMul(Tracer& t, const Ref& a, const Ref& b) {
  return AreFactors(t, a, b) ? StackedProduct(t, a, b, true) : nullptr;
}

Ref MatMulInPlace(Tracer& t, const Ref& a, const Ref& b) {
  if (!AreFactors(t, a, b) || b->rank() != 2 || Promote(a->dtype(), b->dtype()) != a->dtype())
    return nullptr;
  Ref target = Evaluate(t, a);
  if (!target->writable) return nullptr;
  t.Guard(t.Eq(b->extent(0), b->extent(1)), Reason::kShape);
  if (!Assign(t, target, StackedProduct(t, target, b, true))) throw NoNativeForm();
  return target;
}

void AddProducts(LoweringTable& table) {
  const auto add = [&](const char* name, Ref (*product)(Tracer&, const Ref&, const Ref&)) {
    table[name] = [product](Tracer& t, const Arguments& arguments) {
      const Refs& values = arguments.values;
      return arguments.ArePositional(2, 2) ? product(t, values[0], values[1]) : nullptr;
    };
  };
  add("numpy.matmul", MatMul);
  add("numpy.dot", DotProduct);
  add(".dot", DotProduct);
  add("numpy.inner", InnerProduct);
  add("numpy.vdot", ConjugateDot);
  add("numpy.outer", OuterProduct);
  table["numpy.einsum"] = Einsum;
}

}  // namespace seamjit::exec::specialize
