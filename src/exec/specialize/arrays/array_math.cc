#include "exec/specialize/arrays/array_math.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "exec/executor/temporary_reuse.h"
#include "exec/fusion/element_text.h"
#include "exec/fusion/inner_loops.h"
#include "exec/known_callables.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_reshaping.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/shape_arguments.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/numbers/ufuncs.h"
#include "exec/specialize/objects/objects.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

// Releases, by the version of their C API.
constexpr int kNumPy21 = 0x13;
constexpr int kNumPy23 = 0x14;
bool IsNumPyBefore(int release) { return PyArray_RUNTIME_VERSION < release; }

bool IsNumeric(const Ref& value) { return value->IsArray() || value->IsScalar(kNumbers); }
bool AnyArray(const Refs& values) {
  return std::ranges::any_of(values, [](const Ref& value) { return value->IsArray(); });
}

PyUFuncObject* UfuncNamed(const std::string& name) {
  PyObject* ufunc = CallableNamed("numpy." + name);
  if (ufunc == nullptr) throw NoNativeForm();
  return reinterpret_cast<PyUFuncObject*>(ufunc);
}

// The loop's dtypes, if they are the same whichever kinds the scalars have.
KindList ResolveForAll(PyUFuncObject* ufunc, const Refs& operands) {
  std::set<KindList> resolved;
  for (const KindList& kinds : Combinations(operands)) resolved.insert(ResolveUfunc(ufunc, kinds));
  return resolved.size() == 1 ? *resolved.begin() : KindList{};
}

// Small whole and half powers are products, roots and reciprocals, which are many times quicker.
Ref SimplePower(Tracer& t, const Ref& base, const Value& exponent, bool is_operator) {
  constexpr double kMaxProductPower = 4;
  const Kind dtype = base->dtype();
  if (exponent.literal == nullptr || !exponent.IsScalar(Only(kInt) | Only(kFloat))) return nullptr;
  const double power = PyFloat_AsDouble(exponent.literal);
  const bool is_named_alike = is_operator && exponent.IsScalar(Only(power == 2 ? kInt : kFloat));
  const auto step = [&](const char* operation, const Refs& operands) {
    return Must(Elementwise(t, operation, dtype, operands));
  };
  if (power == 0.5 && is_operator && In(dtype, kFloats)) return step("sqrt", {base});
  const bool is_product = power == std::floor(power) && power >= 2;
  const double size = std::abs(power);
  if (2 * size != std::floor(2 * size) || size == 0 || power == 1 ||
      size > (is_product ? kMaxProductPower : kMaxProductPower - 1))
    return nullptr;
  if (!is_product && (!In(dtype, kFloats) || t.Failed(Reason::kDomain))) return nullptr;
  Ref result = size >= 2 ? step("square", {base}) : base;
  if (size >= 3) result = size < 4 ? step("multiply", {result, base}) : step("square", {result});
  if (is_product) return power == 2 && is_named_alike ? result : WarnsUnderAnotherName(t, result);
  if (size != std::floor(size))
    result = size < 1 ? step("sqrt", {base}) : step("multiply", {result, step("sqrt", {base})});
  if (power < 0) result = step("reciprocal", {result});
  // Well inside the range of floats no step can lose accuracy, or treat a special value
  // differently.
  const auto number = [&](double value) {
    return MakeScalar(t, dtype, t.Float(value, MachineType(dtype)));
  };
  const double limit = dtype == kFloat32 ? 0x1p40 : 0x1p300;
  const Ref magnitude = size == std::floor(size) ? step("absolute", {base}) : base;
  const Ref is_large_enough = MustApply(t, "greater", {magnitude, number(1 / limit)});
  return Require(t, result,
                 MustApply(t, "logical_and",
                           {is_large_enough, MustApply(t, "less", {magnitude, number(limit)})}));
}

Ref ApplyUfunc(Tracer& t, PyUFuncObject* ufunc, Refs operands, bool is_operator = false) {
  if (ufunc->core_enabled != 0 || ufunc->nout != 1 || std::ssize(operands) != ufunc->nin ||
      !std::ranges::all_of(operands, IsNumeric) || !AnyArray(operands)) {
    return nullptr;
  }
  const KindList dtypes = ResolveForAll(ufunc, operands);
  const bool is_numpy = !NameOfCallable(reinterpret_cast<PyObject*>(ufunc)).empty();
  const std::string name = is_numpy ? ufunc->name : "";
  if (dtypes.empty() || (!In(dtypes[0], kIntegers) && !AssumeIgnored(t, kUnderflowError)))
    return nullptr;
  if (name == "power" && !operands[1]->IsArray()) {
    // NumPy's operator has shortcuts for some exponents, which keep the array's dtype.
    if (operands[0]->dtype() == kNpBool || In(dtypes[0], kComplexes)) return nullptr;
    if (operands[0]->dtype() == dtypes[0]) {
      if (Ref simple = SimplePower(t, operands[0], *operands[1], is_operator)) return simple;
    }
    const Id exponent = ToReal(t, *operands[1], Type::kF64);
    const auto exclude = [&](double shortcut) {
      t.Guard(CompareFloats(t, "!=", exponent, t.Float(shortcut)), Reason::kDomain);
    };
    exclude(0.5);
    // Older releases take them for NumPy's scalars too, which otherwise widen the array.
    if (is_operator && IsNumPyBefore(kNumPy23) && operands[0]->dtype() != dtypes[0] &&
        !operands[1]->IsScalar(kPythonInts | Only(kFloat))) {
      for (const double shortcut : {-1.0, 0.0, 1.0, 2.0}) exclude(shortcut);
    }
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = CastTo(t, operands[i], dtypes[i]);
    if (!operands[i]) return nullptr;
  }
  if (dtypes[0] == dtypes[operands.size() - 1] && fusion::CanFuse(name, dtypes[0])) {
    const Ref result = Elementwise(t, name, dtypes.back(), std::move(operands));
    return result && name == "power" ? WarnsUnderAnotherName(t, result) : result;
  }
  const int loop = FindLoop(ufunc, dtypes);
  const bool is_of_one_float =
      In(dtypes[0], kFloats) && std::ranges::count(dtypes, dtypes[0]) == std::ssize(dtypes);
  const std::string joined =
      loop != kNone && is_of_one_float ? fusion::InnerLoopOperation(ufunc, loop) : "";
  if (!joined.empty())
    return WarnsUnderAnotherName(t, Elementwise(t, joined, dtypes[0], std::move(operands)));
  if (!is_numpy) return nullptr;
  return loop != kNone ? RunUfuncLoop(t, ufunc, loop, dtypes.back(), std::move(operands)) : nullptr;
}

// A ufunc's `out`: NumPy casts to it only within a kind, and does not broadcast it.
Ref ApplyInto(Tracer& t, PyUFuncObject* ufunc, const Refs& operands, const Ref& out,
              bool is_operator) {
  if (!out->IsArray()) return nullptr;
  const Ref target = Evaluate(t, out);
  const Ref result = target->writable ? ApplyUfunc(t, ufunc, operands, is_operator) : nullptr;
  if (!result) return nullptr;
  const auto dtype = [](const Ref& array) {
    return reinterpret_cast<PyArray_Descr*>(InfoOf(array->dtype()).dtype);
  };
  if (result->rank() > target->rank() ||
      PyArray_CanCastTypeTo(dtype(result), dtype(target), NPY_SAME_KIND_CASTING) == 0 ||
      !Assign(t, target, result)) {
    throw NoNativeForm();
  }
  return target;
}

// For an op whose lengths have been seen to differ: any of them may be 1, which is only known at
// run time. Every array becomes a view of the whole shape. False unless all are in C order, since
// an axis of length 1 has no say in the order of the result.
bool BroadcastAtRunTime(Tracer& t, Refs& operands) {
  Ids shape;
  for (const Ref& operand : operands) {
    if (!operand->IsArray()) continue;
    const auto paces = ResultPaces({operand}, operand->rank());
    if (!paces || !std::ranges::is_sorted(*paces, std::greater())) return false;
    if (operand->rank() > std::ssize(shape))
      shape.insert(shape.begin(), operand->rank() - shape.size(), t.Int(1));
    for (int axis = 0; axis < operand->rank(); ++axis) {
      Id& length = shape[shape.size() - operand->rank() + axis];
      const Id own = operand->extent(axis);
      const Id grows = t.Eq(length, t.Int(1));
      t.Guard(t.Or(t.Or(grows, t.Eq(own, t.Int(1))), t.Eq(own, length)), Reason::kShape);
      length = t.Select(grows, own, length);
    }
  }
  for (Ref& operand : operands) {
    if (!operand->IsArray()) continue;
    const Ref array = Evaluate(t, operand);
    Axes axes = AxesOf(*array);
    for (size_t i = 0; i < axes.size(); ++i) {
      axes[i] = {shape[shape.size() - axes.size() + i],
                 t.Select(t.Eq(axes[i].extent, t.Int(1)), t.Int(0), axes[i].stride),
                 static_cast<int64_t>(axes.size() - i)};
    }
    operand = MakeView(t, *array, array->parts[kData], axes);
  }
  return true;
}

// Whether the result's memory order would differ if NumPy wrote it over a temporary operand.
bool OrderDependsOnReuse(const Tracer& t, const Refs& operands) {
  if (operands.size() != 2 || operands[0]->rank() < 2 || operands[0]->rank() != operands[1]->rank())
    return false;
  const Site& site = t.knowledge.sites[t.site];
  for (const size_t side : {0, 1}) {
    const Value& operand = *operands[side];
    const bool may_own = operand.Is(Form::kPending) || t.KnownInt(operand.parts[kIsOwner]) != 0;
    const auto is_one = [](int64_t extent) { return extent == 1; };
    const bool may_match =
        std::ranges::equal(operand.extents, operands[1 - side]->extents, {}, is_one, is_one);
    if (may_own && may_match &&
        ResultPaces({operands[side]}, operand.rank()) != ResultPaces(operands, operand.rank()) &&
        MayReuseOperand(*site.unit, site.step(), side))
      return true;
  }
  return false;
}

// The dtype that np.where and np.clip give their operands.
Kind CommonDtype(const Refs& operands) {
  std::set<Kind> dtypes;
  for (KindList kinds : Combinations(operands)) {
    std::ranges::sort(kinds, std::greater());
    dtypes.insert(
        NumPyKindOf(std::accumulate(kinds.begin() + 1, kinds.end(), kinds[0], [](Kind a, Kind b) {
          return a == kBool && b == kBool ? kBool : Promote(a, b);
        })));
  }
  return dtypes.size() == 1 ? *dtypes.begin() : kOtherKind;
}

Ref OnCommonDtype(Tracer& t, const std::string& operation, Refs operands, size_t first) {
  if (!std::ranges::all_of(operands, IsNumeric) || !AnyArray(operands)) return nullptr;
  const Kind dtype =
      CommonDtype({operands.begin() + static_cast<ptrdiff_t>(first), operands.end()});
  if (dtype == kOtherKind || !fusion::CanFuse(operation, dtype)) return nullptr;
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = CastTo(t, operands[i], i < first ? kNpBool : dtype);
    if (!operands[i]) return nullptr;
  }
  // In NumPy 2.0, a zero that ties with a bound takes the bound's sign.
  if (operation == "clip" && In(dtype, kFloats) && IsNumPyBefore(kNumPy21)) {
    const Ref raised = Must(Elementwise(t, "maximum", dtype, {operands[0], operands[1]}));
    return Elementwise(t, "minimum", dtype, {raised, operands[2]});
  }
  return Elementwise(t, operation, dtype, std::move(operands));
}

Lowering Clip(std::string_view lower_name, std::string_view upper_name) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound = arguments.Bind({"", lower_name, upper_name}, 3);
    if (!bound || !(*bound)[0]->IsArray()) return nullptr;
    const auto& [array, lower, upper] = std::tie((*bound)[0], (*bound)[1], (*bound)[2]);
    if (upper->IsScalar(Only(kNoneKind)))
      return WarnsUnderAnotherName(t, Apply(t, "maximum", {array, lower}));
    if (lower->IsScalar(Only(kNoneKind)))
      return WarnsUnderAnotherName(t, Apply(t, "minimum", {array, upper}));
    // NumPy drops an int bound that an integer array cannot pass, which changes how zeros tie.
    const bool changes_kind = In(array->dtype(), kIntegers) &&
                              !Within(lower->kinds | upper->kinds, kIntegers) &&
                              ((lower->kinds | upper->kinds) & kPythonInts) != 0;
    return lower->IsArray() || upper->IsArray() || changes_kind
               ? nullptr
               : OnCommonDtype(t, "clip", *bound, 0);
  };
}

Ref AsType(Tracer& t, const Arguments& arguments) {
  const auto bound = arguments.Bind({"", "dtype"}, 2);
  if (!bound || !bound->front()->IsArray() || !HasPlainPaces(*bound->front())) return nullptr;
  const Kind dtype = DtypeArgument(bound->back(), kOtherKind);
  if (dtype == kOtherKind) return nullptr;
  return dtype == bound->front()->dtype() ? PendingCopy(t, bound->front())
                                          : CastTo(t, bound->front(), dtype);
}

}  // namespace

Ids Broadcast(Tracer& t, const Refs& operands) {
  Ids shape;
  for (const Ref& operand : operands) {
    if (operand->rank() > std::ssize(shape))
      shape.insert(shape.begin(), operand->rank() - shape.size(), t.Int(1));
    for (int axis = 0; axis < operand->rank(); ++axis) {
      Id& length = shape[shape.size() - operand->rank() + axis];
      const Id own = operand->extent(axis);
      if (t.KnownInt(own) == 1) continue;
      if (t.KnownInt(length) != 1) t.Guard(t.Eq(length, own), Reason::kShape);
      if (t.KnownInt(length) == 1 || t.KnownInt(own)) length = own;
    }
  }
  return shape;
}

// NumPy's insertion sort of the axes, from fastest to slowest, in which C order wins any conflict.
std::optional<std::vector<int>> ResultPaces(const Refs& operands, int rank) {
  std::vector<std::vector<int>> votes;
  for (const Ref& operand : operands) {
    if (!operand->IsArray()) continue;
    std::vector<int> paces = PacesOf(*operand);
    if (paces.empty()) return std::nullopt;
    for (int axis = 0; axis < operand->rank(); ++axis)
      paces[axis] *= operand->extents[axis] == 1 ? 0 : 1;
    paces.insert(paces.begin(), rank - operand->rank(), 0);
    votes.push_back(std::move(paces));
  }
  std::vector<int> axes(rank);
  std::iota(axes.rbegin(), axes.rend(), 0);
  for (int next = 1; next < rank; ++next) {
    int place = next;
    for (int earlier = next - 1; earlier >= 0; --earlier) {
      std::optional<bool> is_faster;
      for (const std::vector<int>& paces : votes) {
        if (paces[axes[next]] == 0 || paces[axes[earlier]] == 0) continue;
        is_faster = is_faster.value_or(true) && paces[axes[next]] < paces[axes[earlier]];
      }
      if (is_faster == false) break;
      if (is_faster) place = earlier;
    }
    std::rotate(axes.begin() + place, axes.begin() + next, axes.begin() + next + 1);
  }
  std::vector<int> paces(rank);
  for (int i = 0; i < rank; ++i) paces[axes[i]] = i + 1;
  return paces;
}

Ref Elementwise(Tracer& t, const std::string& operation, Kind dtype, Refs operands) {
  const auto arrays =
      std::ranges::count_if(operands, [](const Ref& operand) { return operand->IsArray(); });
  const Opcode code = t.knowledge.sites[t.site].step().code;
  if (IsBinaryOperator(code) && arrays > 1 && t.Failed(Reason::kShape) &&
      !BroadcastAtRunTime(t, operands))
    return nullptr;
  const Ids shape = Broadcast(t, operands);
  const auto paces = ResultPaces(operands, static_cast<int>(shape.size()));
  return paces ? MakePending(t, operation, dtype, shape, *paces, std::move(operands)) : nullptr;
}

Ref CastTo(Tracer& t, const Ref& value, Kind dtype) {
  if (!value->IsArray()) return CastScalar(t, value, dtype);
  if (value->dtype() == dtype) return value;
  if (In(value->dtype(), kComplexes) || In(dtype, kComplexes))
    return CastWithComplex(t, value, dtype);
  if (dtype == kFloat32 && !AssumeIgnored(t, kUnderflowError)) return nullptr;
  return Elementwise(t, "cast", dtype, {value});
}

Ref Apply(Tracer& t, const std::string& ufunc, const Refs& operands) {
  return ApplyUfunc(t, UfuncNamed(ufunc), operands);
}

Ref MustApply(Tracer& t, const std::string& ufunc, const Refs& operands) {
  return Must(WarnsUnderAnotherName(t, Apply(t, ufunc, operands)));
}

Ref Where(Tracer& t, const Ref& condition, const Ref& a, const Ref& b) {
  return OnCommonDtype(t, "where", {condition, a, b}, 1);
}

Ref PendingCopy(Tracer& t, const Ref& array) {
  if (!In(array->dtype(), kComplexes)) return Elementwise(t, "positive", array->dtype(), {array});
  return CastWithComplex(t, array, array->dtype());
}

Ref Require(Tracer& t, const Ref& array, const Ref& condition) {
  return Elementwise(t, "require", array->dtype(), {array, condition});
}

Ref ArrayOperator(Tracer& t, const ir::Op& op) {
  static const std::map<std::string, std::string> unary = {
      {"-", "negative"}, {"+", "positive"}, {"~", "invert"}};
  static const std::map<std::string, std::string> binary = {
      {"+", "add"},           {"-", "subtract"},    {"*", "multiply"},    {"/", "divide"},
      {"//", "floor_divide"}, {"%", "remainder"},   {"**", "power"},      {"&", "bitwise_and"},
      {"|", "bitwise_or"},    {"^", "bitwise_xor"}, {"<<", "left_shift"}, {">>", "right_shift"},
      {"<", "less"},          {"<=", "less_equal"}, {">", "greater"},     {">=", "greater_equal"},
      {"==", "equal"},        {"!=", "not_equal"}};
  const auto& names = op.code == Opcode::kPyUnary ? unary : binary;
  const auto name = names.find(op.text);
  if (name == names.end()) return nullptr;
  const Refs operands = t.state.operands;
  if (OrderDependsOnReuse(t, operands)) return nullptr;
  PyUFuncObject* ufunc = UfuncNamed(name->second);
  if (op.code == Opcode::kPyInPlace && operands[0]->IsArray())
    return ApplyInto(t, ufunc, operands, operands[0], true);
  return ApplyUfunc(t, ufunc, operands, true);
}

Ref CallUfuncOnArrays(Tracer& t, PyUFuncObject* ufunc, const Arguments& arguments) {
  if (ufunc->nin > 2) return nullptr;
  auto bound =
      ufunc->nin == 1 ? arguments.Bind({"", "out"}, 1) : arguments.Bind({"", "", "out"}, 2);
  if (!bound) return nullptr;
  const Ref out = bound->back();
  bound->pop_back();
  // A third positional argument of these two is deprecated, and warns.
  const std::string_view name = ufunc->name;
  if (out && arguments.keywords.empty() && (name == "maximum" || name == "minimum")) return nullptr;
  return out ? ApplyInto(t, ufunc, *bound, out, false) : ApplyUfunc(t, ufunc, *bound);
}

void AddArrayMath(LoweringTable& table) {
  table["numpy.where"] = [](Tracer& t, const Arguments& arguments) {
    const Refs& values = arguments.values;
    return arguments.ArePositional(3, 3) ? Where(t, values[0], values[1], values[2]) : nullptr;
  };
  table["numpy.clip"] = Clip("a_min", "a_max");
  table[".clip"] = Clip("min", "max");
  table["numpy.round"] = table["numpy.around"] = table[".round"] =
      OnArray({""}, 1, [](Tracer& t, const Refs& bound) {
        return In(bound[0]->dtype(), kFloats) ? Apply(t, "rint", bound) : nullptr;
      });
  table[".astype"] = AsType;
}

}  // namespace seamjit::exec::specialize
