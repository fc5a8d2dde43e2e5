#include "exec/runtime/random/python_draws.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

using interp::MersenneTwister;
using interp::Word;

void Twist(MersenneTwister& twister) {
  constexpr size_t kShift = 397;
  auto& state = twister.state;
  const auto mix = [&](size_t i, size_t next, size_t far) {
    const uint32_t joined = (state[i] & 0x80000000U) | (state[next] & 0x7fffffffU);
    state[i] = state[far] ^ (joined >> 1U) ^ (-(joined & 1U) & 0x9908b0dfU);
  };
  const size_t last = state.size() - 1;
  size_t i = 0;
  for (; i + kShift <= last; ++i) mix(i, i + 1, i + kShift);
  for (; i < last; ++i) mix(i, i + 1, i + kShift - state.size());
  mix(last, 0, kShift - 1);
  twister.index = 0;
}

inline uint32_t Next32(const DrawSource& source) {
  auto& twister = *reinterpret_cast<MersenneTwister*>(source.generator);
  if (twister.index >= std::ssize(twister.state)) [[unlikely]]
    Twist(twister);
  uint32_t word = twister.state[twister.index++];
  word ^= word >> 11U;
  word ^= (word << 7U) & 0x9d2c5680U;
  word ^= (word << 15U) & 0xefc60000U;
  return word ^ (word >> 18U);
}

double NextFraction(const DrawSource& source) {
  const uint32_t high = Next32(source) >> 5U;
  return ((high * 0x1p26) + (Next32(source) >> 6U)) * 0x1p-53;
}

uint64_t NextBits(const DrawSource& source, uint64_t count) {
  if (count == 0) return 0;
  const uint64_t low = Next32(source);
  return count <= 32 ? low >> (32 - count)
                     : low | (uint64_t{Next32(source)} >> (64 - count) << 32U);
}

int64_t NextBelow(const DrawSource& source, uint64_t limit) {
  for (;;) {
    const uint64_t bits = NextBits(source, std::bit_width(limit));
    if (bits < limit) return static_cast<int64_t>(bits);
  }
}

// Kinderman and Monahan's method.
double NextNormal(const DrawSource& source) {
  constexpr double kRatioBound = 1.7155277699214135;  // 4 / sqrt(2 e), as `random` rounds it.
  for (;;) {
    const double u = NextFraction(source);
    const double v = 1 - NextFraction(source);
    const double z = kRatioBound * (u - 0.5) / v;
    if (z * z / 4 <= -std::log(v)) return z;
  }
}

// Box and Muller's method, whose second result waits in the instance.
bool SampleGauss(const DrawSource& source, const Word* p, int64_t /*unused*/, Word* result) {
  PyObject* attributes = AttributesOfRandom(source.generator);
  PyObject* spare = PyDict_GetItem(attributes, SpareGaussName());
  double z = 0;
  py::object next = py::none();
  if (PyFloat_CheckExact(spare)) {
    z = PyFloat_AS_DOUBLE(spare);
    if (!(std::fabs(z) < kLargestDrawReal)) return false;
  } else {
    next = Steal(spare == Py_None ? PyFloat_FromDouble(0) : nullptr);
    if (!next) {
      PyErr_Clear();
      return false;
    }
    const double angle = NextFraction(source) * (2 * std::numbers::pi);
    const double radius = std::sqrt(-2 * std::log(1 - NextFraction(source)));
    // The compiler would join the two calls into one of sincos, which may round otherwise.
    const volatile double same_angle = angle;
    z = std::cos(angle) * radius;
    reinterpret_cast<PyFloatObject*>(next.ptr())->ob_fval = std::sin(same_angle) * radius;
  }
  PyDict_SetItem(attributes, SpareGaussName(), next.ptr());
  result->real = p[0].real + (z * p[1].real);
  return true;
}

bool SampleRange(const DrawSource& source, const Word* p, int64_t /*unused*/, Word* result) {
  const int64_t step = p[2].integer;
  const int64_t width = step < 0 ? p[0].integer - p[1].integer : p[1].integer - p[0].integer;
  if (step == 0 || width <= 0) return false;
  const int64_t count = step == 1 ? width : 1 + ((width - 1) / std::abs(step));
  result->integer = p[0].integer + (step * NextBelow(source, count));
  return true;
}

bool SampleOrder(const DrawSource& source, const Word* p, int64_t /*unused*/, Word* /*unused*/) {
  auto* list = static_cast<PyListObject*>(p[0].pointer);
  for (int64_t i = Py_SIZE(list) - 1; i > 0; --i) {
    std::swap(list->ob_item[i], list->ob_item[NextBelow(source, i + 1)]);
  }
  return true;
}

}  // namespace

void AddPythonDraws(std::vector<Draw>& draws) {
  using enum DrawDomain;
  using From = const DrawSource&;
  constexpr DrawLibrary kOf = DrawLibrary::kRandom;
  const std::vector<DrawParameter> normal = {{"mu", kReal, 0}, {"sigma", kReal, 1}};
  const auto inclusive = [](From s, const Word* p) {
    return p[0].integer + NextBelow(s, p[1].integer - p[0].integer + 1);
  };
  // clang-format off
  draws.insert(draws.end(), {
      {kOf, "random", {}, EachBy([](From s, const Word*) { return NextFraction(s); })},
      {kOf, "uniform", {{"a", kReal}, {"b", kReal}}, EachBy([](From s, const Word* p) { return p[0].real + ((p[1].real - p[0].real) * NextFraction(s)); })},
      {kOf, "gauss", normal, SampleGauss},
      {kOf, "normalvariate", normal, EachBy([](From s, const Word* p) { return p[0].real + (NextNormal(s) * p[1].real); })},
      {kOf, "expovariate", {{"lambd", kPositive}}, EachBy([](From s, const Word* p) { return -std::log(1 - NextFraction(s)) / p[0].real; })},
      {kOf, "randrange", {{"", kInteger}, {"", kInteger}, {"", kInteger, 1}}, SampleRange, nullptr, DrawStyle::kRange},
      {kOf, "randint", {{"a", kInteger}, {"b", kInteger}}, EachBy(inclusive, [](const Word* p) { return p[0].integer <= p[1].integer; })},
      {kOf, "getrandbits", {{"", kCount}}, EachBy([](From s, const Word* p) { return NextBits(s, p[0].integer); }, [](const Word* p) { return p[0].integer <= 64; }), nullptr, DrawStyle::kBits},
      {kOf, "choice", {{"seq", kCount}}, EachBy([](From s, const Word* p) { return NextBelow(s, p[0].integer); }, [](const Word* p) { return p[0].integer > 0; }), nullptr, DrawStyle::kChoice},
      {kOf, "shuffle", {{"x", kCount}}, SampleOrder, nullptr, DrawStyle::kShuffle},
  });
  // clang-format on
}

}  // namespace seamjit::exec
