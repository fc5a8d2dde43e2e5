#include "exec/runtime/random/numpy_draws.h"

#include <cmath>

namespace seamjit::exec {
namespace {

using interp::Word;

template <typename Result, typename... Arguments>
Result CallNumPy(const DrawSource& source, Arguments... arguments) {
  return reinterpret_cast<Result (*)(bitgen_t*, Arguments...)>(source.function)(source.bits,
                                                                                arguments...);
}

// NumPy's function of the parameters with these indices.
template <typename Result, int... kIndices, typename Accepts = std::nullptr_t>
Sampler OfReals(Accepts accepts = {}) {
  return EachBy(
      [](const DrawSource& source, [[maybe_unused]] const Word* p) {
        return CallNumPy<Result>(source, p[kIndices].real...);
      },
      accepts);
}

bool FillByNumPy(const DrawSource& source, const Word* /*unused*/, int64_t count, Word* results) {
  CallNumPy<void>(source, count, results);
  return true;
}

// From the first parameter up to the second, or for a choice, below the only one.
template <bool kIsMasked, bool kIsChoice>
bool BoundedIntegers(const DrawSource& source, const Word* p, int64_t count, Word* results) {
  const int64_t low = kIsChoice ? 0 : p[0].integer;
  const int64_t high = p[kIsChoice ? 0 : 1].integer;
  if (low >= high) return false;
  CallNumPy<void>(source, low, high - 1 - low, count, kIsMasked, results);
  return true;
}

double NextUniform(const DrawSource& source) {
  return source.bits->next_double(source.bits->state);
}

// RandomState's own distributions are not exported, but NumPy has promised never to change them.
double LegacyNormal(const DrawSource& source) {
  SpareNormal& spare = *source.spare;
  if (std::exchange(spare.is_present, 0) != 0) return std::exchange(spare.value, 0.0);
  for (;;) {
    const double x = (2 * NextUniform(source)) - 1;
    const double y = (2 * NextUniform(source)) - 1;
    const double square = (x * x) + (y * y);
    if (square >= 1 || square == 0) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    spare.is_present = 1;
    spare.value = scale * x;
    return scale * y;
  }
}

double LegacyExponential(const DrawSource& source) { return -std::log(1 - NextUniform(source)); }

double LegacySmallGamma(const DrawSource& source, double shape) {
  for (;;) {
    const double u = NextUniform(source);
    const double limit = LegacyExponential(source);
    const bool is_tail = u > 1 - shape;
    const double y = is_tail ? -std::log((1 - u) / shape) : 0;
    const double x = std::pow(is_tail ? 1 - shape + (shape * y) : u, 1 / shape);
    if (x <= limit + y) return x;
  }
}

// Marsaglia and Tsang's method.
double LegacyGamma(const DrawSource& source, double shape) {
  if (shape == 1) return LegacyExponential(source);
  if (shape < 1) return LegacySmallGamma(source, shape);
  const double b = shape - (1.0 / 3);
  const double c = 1 / std::sqrt(9 * b);
  for (;;) {
    const double x = LegacyNormal(source);
    const double root = 1 + (c * x);
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = NextUniform(source);
    if (u < 1 - (0.0331 * (x * x) * (x * x)) ||
        std::log(u) < (0.5 * x * x) + (b * (1 - v + std::log(v)))) {
      return b * v;
    }
  }
}

// By inversion, which NumPy uses for means of up to 30.
int64_t LegacyBinomial(const DrawSource& source, int64_t trials, double p) {
  if (p > 0.5) return trials - LegacyBinomial(source, trials, 1 - p);
  const auto n = static_cast<double>(trials);
  const double q = 1 - p;
  const double none = std::exp(n * std::log(q));
  const auto most = static_cast<int64_t>(std::min(n, (n * p) + (10 * std::sqrt((n * p * q) + 1))));
  for (;;) {
    double u = NextUniform(source);
    double mass = none;
    for (int64_t x = 0; x <= most; ++x) {
      if (u <= mass) return x;
      u -= mass;
      mass = static_cast<double>(trials - x) * p * mass / (static_cast<double>(x + 1) * q);
    }
  }
}

void AddSharedDraws(std::vector<Draw>& draws, DrawLibrary library) {
  using enum DrawDomain;
  const std::vector<DrawParameter> located = {{"loc", kReal, 0}, {"scale", kScale, 1}};
  const auto uniform = [](const DrawSource& source, const Word* p) {
    return CallNumPy<double>(source, p[0].real, p[1].real - p[0].real);
  };
  const auto ascends = [](const Word* p) { return p[0].real < p[1].real; };
  const auto is_triangle = [](const Word* p) {
    return p[0].real <= p[1].real && p[1].real <= p[2].real && p[0].real < p[2].real;
  };
  // clang-format off
  draws.insert(draws.end(), {
      {library, "random", {}, FillByNumPy, "random_standard_uniform_fill"},
      {library, "uniform", {{"low", kReal, 0}, {"high", kReal, 1}}, EachBy(uniform, ascends), "random_uniform"},
      {library, "poisson", {{"lam", kScale, 1}}, OfReals<int64_t, 0>([](const Word* p) { return p[0].real < 1e18; }), "random_poisson"},
      {library, "laplace", located, OfReals<double, 0, 1>(), "random_laplace"},
      {library, "logistic", located, OfReals<double, 0, 1>(), "random_logistic"},
      {library, "gumbel", located, OfReals<double, 0, 1>(), "random_gumbel"},
      {library, "triangular", {{"left", kReal}, {"mode", kReal}, {"right", kReal}}, OfReals<double, 0, 1, 2>(is_triangle), "random_triangular"},
  });
  // clang-format on
}

void AddGeneratorDraws(std::vector<Draw>& draws) {
  using enum DrawDomain;
  constexpr DrawLibrary kOf = DrawLibrary::kGenerator;
  const auto binomial = [](const DrawSource& source, const Word* p) {
    // Room for the constants that NumPy keeps from the latest parameters.
    static std::array<int64_t, 64> constants;
    return CallNumPy<int64_t>(source, p[1].real, p[0].integer, constants.data());
  };
  const Sampler of_one = OfReals<double, 0>();
  const Sampler of_two = OfReals<double, 0, 1>();
  // clang-format off
  draws.insert(draws.end(), {
      {kOf, "standard_normal", {}, FillByNumPy, "random_standard_normal_fill"},
      {kOf, "standard_exponential", {}, FillByNumPy, "random_standard_exponential_fill"},
      {kOf, "integers", {{"low", kInteger}, {"high", kInteger}}, BoundedIntegers<false, false>, "random_bounded_uint64_fill", DrawStyle::kRange},
      {kOf, "choice", {{"a", kCount}}, BoundedIntegers<false, true>, "random_bounded_uint64_fill", DrawStyle::kChoice},
      {kOf, "normal", {{"loc", kReal, 0}, {"scale", kScale, 1}}, of_two, "random_normal"},
      {kOf, "lognormal", {{"mean", kReal, 0}, {"sigma", kScale, 1}}, of_two, "random_lognormal"},
      {kOf, "exponential", {{"scale", kScale, 1}}, of_one, "random_exponential"},
      {kOf, "rayleigh", {{"scale", kScale, 1}}, of_one, "random_rayleigh"},
      {kOf, "standard_gamma", {{"shape", kScale}}, of_one, "random_standard_gamma"},
      {kOf, "gamma", {{"shape", kScale}, {"scale", kScale, 1}}, of_two, "random_gamma"},
      {kOf, "beta", {{"a", kPositive}, {"b", kPositive}}, of_two, "random_beta"},
      {kOf, "chisquare", {{"df", kPositive}}, of_one, "random_chisquare"},
      {kOf, "standard_t", {{"df", kPositive}}, of_one, "random_standard_t"},
      {kOf, "standard_cauchy", {}, OfReals<double>(), "random_standard_cauchy"},
      {kOf, "weibull", {{"a", kPositive}}, of_one, "random_weibull"},
      {kOf, "pareto", {{"a", kPositive}}, of_one, "random_pareto"},
      {kOf, "wald", {{"mean", kPositive}, {"scale", kPositive}}, of_two, "random_wald"},
      {kOf, "vonmises", {{"mu", kReal}, {"kappa", kScale}}, of_two, "random_vonmises"},
      {kOf, "geometric", {{"p", kProbability}}, OfReals<int64_t, 0>([](const Word* p) { return p[0].real > 0; }), "random_geometric"},
      {kOf, "binomial", {{"n", kCount}, {"p", kProbability}}, EachBy(binomial), "random_binomial"},
  });
  // clang-format on
}

void AddRandomStateDraws(std::vector<Draw>& draws) {
  using enum DrawDomain;
  using From = const DrawSource&;
  constexpr DrawLibrary kOf = DrawLibrary::kRandomState;
  const Sampler normal = EachBy([](From s, const Word*) { return LegacyNormal(s); });
  const auto beta = [](From s, const Word* p) {
    const double first = LegacyGamma(s, p[0].real);
    return first / (first + LegacyGamma(s, p[1].real));
  };
  const auto has_small_mean = [](const Word* p) {
    const double mean = static_cast<double>(p[0].integer) * std::min(p[1].real, 1 - p[1].real);
    return mean <= 30 && p[0].integer <= INT32_MAX;
  };
  // clang-format off
  draws.insert(draws.end(), {
      {kOf, "random_sample", {}, FillByNumPy, "random_standard_uniform_fill"},
      {kOf, "rand", {}, FillByNumPy, "random_standard_uniform_fill", DrawStyle::kExtents},
      {kOf, "randint", {{"low", kInteger}, {"high", kInteger}}, BoundedIntegers<true, false>, "random_bounded_uint64_fill", DrawStyle::kRange},
      {kOf, "choice", {{"a", kCount}}, BoundedIntegers<true, true>, "random_bounded_uint64_fill", DrawStyle::kChoice},
      {kOf, "randn", {}, normal, nullptr, DrawStyle::kExtents},
      {kOf, "standard_normal", {}, normal},
      {kOf, "normal", {{"loc", kReal, 0}, {"scale", kScale, 1}}, EachBy([](From s, const Word* p) { return p[0].real + (p[1].real * LegacyNormal(s)); })},
      {kOf, "lognormal", {{"mean", kReal, 0}, {"sigma", kScale, 1}}, EachBy([](From s, const Word* p) { return std::exp(p[0].real + (p[1].real * LegacyNormal(s))); })},
      {kOf, "standard_exponential", {}, EachBy([](From s, const Word*) { return LegacyExponential(s); })},
      {kOf, "exponential", {{"scale", kScale, 1}}, EachBy([](From s, const Word* p) { return p[0].real * LegacyExponential(s); })},
      {kOf, "standard_gamma", {{"shape", kPositive}}, EachBy([](From s, const Word* p) { return LegacyGamma(s, p[0].real); })},
      {kOf, "gamma", {{"shape", kPositive}, {"scale", kScale, 1}}, EachBy([](From s, const Word* p) { return p[1].real * LegacyGamma(s, p[0].real); })},
      {kOf, "chisquare", {{"df", kPositive}}, EachBy([](From s, const Word* p) { return 2 * LegacyGamma(s, p[0].real / 2); })},
      {kOf, "beta", {{"a", kPositive}, {"b", kPositive}}, EachBy(beta, [](const Word* p) { return p[0].real > 1 || p[1].real > 1; })},
      {kOf, "binomial", {{"n", kCount}, {"p", kProbability}}, EachBy([](From s, const Word* p) { return LegacyBinomial(s, p[0].integer, p[1].real); }, has_small_mean)},
  });
  // clang-format on
}

}  // namespace

void AddNumPyDraws(std::vector<Draw>& draws) {
  AddSharedDraws(draws, DrawLibrary::kGenerator);
  AddGeneratorDraws(draws);
  AddSharedDraws(draws, DrawLibrary::kRandomState);
  AddRandomStateDraws(draws);
}

}  // namespace seamjit::exec
