#include "exec/specialize/numbers/ufuncs.h"

#include "exec/codegen/vector_library.h"

#include "exec/fusion/inner_loops.h"
#include "exec/runtime/special_errors.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/numbers/float_ops.h"
#include "exec/specialize/numbers/math_functions.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/heap.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

Ref RunLoop(Tracer& t, PyUFuncObject* ufunc, int loop, const Refs& operands, Kind result) {
  Ids words;
  for (const Ref& operand : operands)
    std::ranges::copy(ElementWords(t, *operand), std::back_inserter(words));
  t.spec.ufunc_loops.push_back({ufunc, loop});
  t.Guard(t.Emit(Opcode::kUfunc, words, Type::kVoid, std::ssize(t.spec.ufunc_loops) - 1),
          Reason::kDomain);
  int word = 0;
  Ref value = t.ReadWords(ScalarType(Only(result)), word);
  return In(result, kIntegers)
             ? MakeScalar(t, result, WrapInteger(t, value->parts[kInteger], result))
             : value;
}

Ref InlineOnFloats(Tracer& t, const std::string& name, const Refs& operands,
                   const std::function<Ref()>& run_loop) {
  const Kind dtype = operands[0]->dtype();
  const Id x = operands.front()->parts[kReal];
  const Id y = operands.back()->parts[kReal];
  if (name == "isnan" || name == "isinf" || name == "isfinite")
    return MakeScalar(t, kNpBool, Classify(t, name, x));
  if (name == "absolute" || name == "fabs") return MakeScalar(t, dtype, t.Intrinsic("fabs", {x}));
  if (name == "square") return MakeScalar(t, dtype, FloatBinary(t, "*", x, x, {.numpy = true}));
  if (name == "sqrt" || name == "floor" || name == "ceil" || name == "trunc" || name == "rint") {
    const Id result = t.Intrinsic(name.c_str(), {x});
    if (!AllowsInexact(t)) ExpectFinite(t, result, x, x, {x});
    return MakeScalar(t, dtype, result);
  }
  if (const char* function = AllowsInexact(t) ? LibmNameOf(name) : nullptr) {
    return MakeScalar(t, dtype,
                      InexactMath(t, function, operands.size() == 1 ? Ids{x} : Ids{x, y}));
  }
  if (name != "minimum" && name != "maximum") return run_loop();
  // Which zero or NaN wins depends on NumPy's build.
  const Id less = CompareFloats(t, "<", x, y);
  const auto bits = [&](Id real) {
    return t.Emit(Opcode::kBitcast, {t.ResizeFloat(real, Type::kF64)}, Type::kI64);
  };
  const Id is_clear = t.Or(t.Or(less, CompareFloats(t, ">", x, y)), t.Eq(bits(x), bits(y)));
  const auto pick = [&] {
    return Ids{name == "minimum" ? t.Select(less, x, y) : t.Select(less, y, x)};
  };
  return MakeScalar(t, dtype,
                    t.If(
                        is_clear, pick, [&] { return Ids{run_loop()->parts[kReal]}; },
                        Builder::Rare::kSecond)[0]);
}

}  // namespace

KindList ResolveUfunc(PyUFuncObject* ufunc, const KindList& operands) {
  const bool all_weak =
      std::ranges::none_of(operands, [](Kind kind) { return In(kind, kNumPyKinds); });
  py::list dtypes;
  for (const Kind kind : operands) {
    if (kind == kWideInt && all_weak) return {};
    const bool is_weak = !all_weak && kind != kBool && !In(kind, kNumPyKinds);
    dtypes.append(is_weak ? reinterpret_cast<PyObject*>(InfoOf(kind).type) : DtypeObject(kind));
  }
  for (int i = 0; i < ufunc->nout; ++i) dtypes.append(py::none());
  KindList resolved;
  try {
    for (const py::handle dtype :
         py::handle(reinterpret_cast<PyObject*>(ufunc)).attr("resolve_dtypes")(py::tuple(dtypes))) {
      resolved.push_back(KindOfDtype(reinterpret_cast<PyArray_Descr*>(dtype.ptr())));
    }
  } catch (py::error_already_set& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return std::ranges::count(resolved, kOtherKind) == 0 ? resolved : KindList{};
}

int FindLoop(const PyUFuncObject* ufunc, const KindList& dtypes) {
  for (int loop = 0; loop < ufunc->ntypes && !dtypes.empty(); ++loop) {
    const auto is_next = [](Kind dtype, char type_number) {
      return InfoOf(dtype).type_number == type_number;
    };
    if (std::equal(dtypes.begin(), dtypes.end(),
                   ufunc->types + (static_cast<ptrdiff_t>(loop) * ufunc->nargs), is_next)) {
      return ufunc->functions[loop] != nullptr ? loop : kNone;
    }
  }
  return kNone;
}

Ref CallUfunc(Tracer& t, PyUFuncObject* ufunc, const Arguments& arguments) {
  if (std::ranges::any_of(arguments.values, [](const Ref& value) { return value->IsArray(); }))
    return CallUfuncOnArrays(t, ufunc, arguments);
  if (ufunc->core_enabled != 0 || ufunc->nout != 1 || ufunc->nin > 3 ||
      !arguments.ArePositional(ufunc->nin, ufunc->nin)) {
    return nullptr;
  }
  const auto loop_for = [&](const KindList& kinds) {
    const KindList dtypes = ResolveUfunc(ufunc, kinds);
    // Both halves of a complex64 would have to share a word.
    return std::ranges::count(dtypes, kComplex64) == 0 ? FindLoop(ufunc, dtypes) : kNone;
  };
  return ByKinds(t, arguments.values, loop_for, [&](const Refs& values) -> Ref {
    KindList kinds;
    for (const Ref& value : values) kinds.push_back(FirstOf(value->kinds));
    const KindList dtypes = ResolveUfunc(ufunc, kinds);
    Refs operands;
    for (size_t i = 0; i < values.size(); ++i)
      operands.push_back(CastScalar(t, values[i], dtypes[i]));
    if (std::ranges::count(operands, nullptr) != 0 || !AssumeIgnored(t, kUnderflowError))
      return nullptr;
    const auto run_loop = [&] {
      return RunLoop(t, ufunc, FindLoop(ufunc, dtypes), operands, dtypes.back());
    };
    const std::string name = ufunc->name;
    if (In(dtypes[0], kFloats)) return InlineOnFloats(t, name, operands, run_loop);
    if (In(dtypes[0], kIntegers) && (name == "minimum" || name == "maximum")) {
      const Id first_wins =
          CompareIntegers(t, name == "minimum" ? "<" : ">", *operands[0], *operands[1]);
      return SelectScalar(t, first_wins, *operands[0], *operands[1]);
    }
    return run_loop();
  });
}

Ref CallSpecialFunction(Tracer& t, PyUFuncObject* ufunc, const Arguments& arguments) {
  if (std::ranges::any_of(arguments.values, [](const Ref& value) { return value->IsArray(); })) {
    const bool can_join = fusion::IsSpecialFunction(reinterpret_cast<PyObject*>(ufunc));
    return can_join ? CallUfuncOnArrays(t, ufunc, arguments) : nullptr;
  }
  t.Guard(CallReader(t, SEAMJIT_NATIVE(SpecialErrorsAreIgnored), {}), Reason::kDomain);
  Ref result = CallUfunc(t, ufunc, arguments);
  t.spec.has_numeric_work |= result != nullptr;
  return result;
}

}  // namespace seamjit::exec::specialize
