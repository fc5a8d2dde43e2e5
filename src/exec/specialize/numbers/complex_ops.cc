#include "exec/specialize/numbers/complex_ops.h"

#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/numbers/float_ops.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {
namespace {

// Elsewhere, CPython and NumPy may have been built with their products fused.
#ifdef __x86_64__
constexpr bool kProductsArePlain = true;
#else
constexpr bool kProductsArePlain = false;
#endif
// From 3.14 a real operand is not made complex first, and products recover infinities.
constexpr bool kPythonFollowsC99 = PY_VERSION_HEX >= 0x030E0000;
constexpr int64_t kMaxRepeatedPower = 100;

struct Complex {
  Id real;
  Id imaginary;
};

Id Plus(Tracer& t, Id a, Id b) { return t.Emit(Opcode::kFloatAdd, {a, b}); }
Id Minus(Tracer& t, Id a, Id b) { return t.Emit(Opcode::kFloatSub, {a, b}); }
Id Times(Tracer& t, Id a, Id b) { return t.Emit(Opcode::kFloatMul, {a, b}); }
Id Over(Tracer& t, Id a, Id b) { return t.Emit(Opcode::kFloatDiv, {a, b}); }

Complex ComplexProduct(Tracer& t, Complex a, Complex b) {
  const Ids terms = {Times(t, a.real, b.real), Times(t, a.imaginary, b.imaginary),
                     Times(t, a.real, b.imaginary), Times(t, a.imaginary, b.real)};
  return {Minus(t, terms[0], terms[1]), Plus(t, terms[2], terms[3])};
}

// Smith's method. NumPy multiplies by the reciprocal where CPython divides.
Complex Quotient(Tracer& t, Complex a, Complex b, bool by_reciprocal) {
  const Id size = t.Intrinsic("fabs", {b.real});
  const Id real_leads = CompareFloats(t, ">=", size, t.Intrinsic("fabs", {b.imaginary}));
  const Id larger = t.Select(real_leads, b.real, b.imaginary);
  const Id smaller = t.Select(real_leads, b.imaginary, b.real);
  const Id ratio = Over(t, smaller, larger);
  const Id denominator = Plus(t, larger, Times(t, smaller, ratio));
  RequireFinite(t, denominator);
  const Id scaled_real = Times(t, a.real, ratio);
  const Id scaled_imaginary = Times(t, a.imaginary, ratio);
  const Ids sums = {Plus(t, a.real, scaled_imaginary), Plus(t, scaled_real, a.imaginary),
                    Minus(t, a.imaginary, scaled_real), Minus(t, scaled_imaginary, a.real)};
  const Id real = t.Select(real_leads, sums[0], sums[1]);
  const Id imaginary = t.Select(real_leads, sums[2], sums[3]);
  if (!by_reciprocal) return {Over(t, real, denominator), Over(t, imaginary, denominator)};
  const Id scale = Over(t, t.Float(1, t.TypeOf(real)), denominator);
  return {Times(t, real, scale), Times(t, imaginary, scale)};
}

// CPython's repeated squaring, which starts from 1 + 0j.
Complex WholePower(Tracer& t, Complex base, int64_t exponent) {
  Complex power = {t.Float(1), t.Float(0)};
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0) power = ComplexProduct(t, power, base);
    if (exponent > 1) base = ComplexProduct(t, base, base);
  }
  return power;
}

}  // namespace

Ref ComplexBinary(Tracer& t, const std::string& op, const Value& a, const Value& b, Kind kind,
                  Rules rules) {
  const bool adds = op == "+" || op == "-";
  const bool is_python = kind == kComplex;
  const bool is_mixed = !a.IsScalar(kComplexes) || !b.IsScalar(kComplexes);
  if ((!adds && !kProductsArePlain) || (is_python && kPythonFollowsC99 && is_mixed && op != "**"))
    return nullptr;
  const Type type = MachineType(kind);
  const Complex x = {ToReal(t, a, type), ToImaginary(t, a, type)};
  const Complex y = {ToReal(t, b, type), ToImaginary(t, b, type)};
  Complex result = {};
  if (adds) {
    result = {FloatBinary(t, op, x.real, y.real, rules),
              FloatBinary(t, op, x.imaginary, y.imaginary, rules)};
  } else if (op == "**") {
    const int64_t exponent = b.IsScalar(Only(kInt)) ? t.KnownInt(b.parts[kInteger]).value_or(0) : 0;
    if (!is_python || exponent < 1 || exponent > kMaxRepeatedPower) return nullptr;
    result = WholePower(t, x, exponent);
  } else {
    result = op == "*" ? ComplexProduct(t, x, y) : Quotient(t, x, y, !is_python);
  }
  if (!adds && (op != "*" || !is_python || kPythonFollowsC99)) {
    RequireFinite(t, result.real);
    RequireFinite(t, result.imaginary);
  }
  return MakeScalar(t, kind, result.real, result.imaginary);
}

Ref ComplexAbs(Tracer& t, const Value& a) {
  const Id size = t.CallMath("hypot", {a.parts[kReal], a.parts[kImaginary]});
  ExpectFinite(t, size, a.parts[kReal], a.parts[kImaginary]);
  return MakeScalar(t, RealKindOf(FirstOf(a.kinds)), size);
}

}  // namespace seamjit::exec::specialize
