// LU and Cholesky factors of small matrices, by rows and on the stack. Eigen's decompositions are
// blocked for the sizes that LAPACK takes anyway, and would double the time to build this folder.

#include <algorithm>
#include <array>
#include <cmath>

#include "exec/kernels/eigen/dense.h"

namespace seamjit::exec {
namespace {

using Square = MatrixView<double>;

// With a pivot this much smaller than its row was, rounding decides too many digits of the answer,
// and perhaps whether NumPy raises.
constexpr double kLeastPivot = 1e-6;

[[gnu::noinline]] void SubtractLong(double* row, double factor, const double* other, Index count) {
  Eigen::Map<Vector<double>>(row, count) -= factor * Eigen::Map<const Vector<double>>(other, count);
}

[[gnu::always_inline]] inline void SubtractMultiple(double* row, double factor, const double* other,
                                                    Index count) {
  constexpr Index kLongRow = 12;
  if (count >= kLongRow) return SubtractLong(row, factor, other, count);
  for (Index i = 0; i < count; ++i) row[i] -= factor * other[i];
}

// Gaussian elimination with partial pivoting. A fixed order lets the compiler unroll it.
template <Index kOrder>
class Elimination {
 public:
  explicit Elimination(const Square& a) : order_(a.rows) {
    for (Index i = 0; i < order(); ++i) {
      source_[i] = i;
      row_size_[i] = 0;
      for (Index j = 0; j < order(); ++j) {
        Row(i)[j] = a.At(i, j);
        row_size_[i] += std::abs(Row(i)[j]);
      }
    }
  }

  bool Factor() {
    for (Index k = 0; k < order(); ++k) {
      Index best = k;
      for (Index i = k + 1; i < order(); ++i) {
        if (std::abs(Row(i)[k]) > std::abs(Row(best)[k])) best = i;
      }
      if (best != k) {
        std::swap_ranges(Row(k), Row(k) + order(), Row(best));
        std::swap(source_[k], source_[best]);
        sign_ = -sign_;
      }
      const double pivot = Row(k)[k];
      if (!std::isnormal(pivot) || !(std::abs(pivot) > kLeastPivot * row_size_[source_[k]]))
        return false;
      const double reciprocal = 1 / pivot;
      for (Index i = k + 1; i < order(); ++i)
        SubtractMultiple(Row(i) + k + 1, Row(i)[k] *= reciprocal, Row(k) + k + 1, order() - k - 1);
    }
    return true;
  }

  // `right(i, j)` gives the elements of a right-hand side that has `width` columns.
  bool Solve(Index width, const auto& right, double* out) {
    for (Index i = 0; i < order(); ++i) {
      double* const row = out + (i * width);
      for (Index j = 0; j < width; ++j) row[j] = right(source_[i], j);
      for (Index k = 0; k < i; ++k) SubtractMultiple(row, Row(i)[k], out + (k * width), width);
    }
    for (Index i = order(); i-- > 0;) {
      double* const row = out + (i * width);
      for (Index k = order() - 1; k > i; --k)
        SubtractMultiple(row, Row(i)[k], out + (k * width), width);
      const double pivot = Row(i)[i];
      for (Index j = 0; j < width; ++j) row[j] /= pivot;
    }
    return AreFinite(out, order() * width);
  }

  // Through logarithms, which is how NumPy's comes to be rounded.
  double Determinant() {
    double sign = sign_;
    double logarithm = 0;
    for (Index i = 0; i < order(); ++i) {
      sign *= std::copysign(1.0, Row(i)[i]);
      logarithm += std::log(std::abs(Row(i)[i]));
    }
    return sign * std::exp(logarithm);
  }

  [[nodiscard]] Index order() const { return kOrder == Eigen::Dynamic ? order_ : kOrder; }

 private:
  static constexpr Index kRoom = kOrder == Eigen::Dynamic ? kMaxFactoredOrder : kOrder;

  double* Row(Index i) { return &factors_[i * order()]; }

  Index order_;
  double sign_ = 1;
  std::array<double, kRoom * kRoom> factors_;
  std::array<double, kRoom> row_size_;
  std::array<Index, kRoom> source_;  // The row of the matrix that each row of the factors was.
};

bool WithFactors(const Square& a, const auto& use) {
  const auto run = [&](auto&& lu) { return lu.Factor() && use(lu); };
  switch (a.rows) {
    case 2:
      return run(Elimination<2>(a));
    case 3:
      return run(Elimination<3>(a));
    case 4:
      return run(Elimination<4>(a));
    default:
      return run(Elimination<Eigen::Dynamic>(a));
  }
}

bool Solve(const Square& a, const MatrixView<double>& b, double* out) {
  const auto right = [&](Index i, Index j) { return b.At(i, j); };
  return WithFactors(a, [&](auto& lu) { return lu.Solve(b.columns, right, out); });
}

bool Invert(const Square& a, double* out) {
  const auto identity = [](Index i, Index j) { return i == j ? 1.0 : 0.0; };
  return WithFactors(a, [&](auto& lu) { return lu.Solve(lu.order(), identity, out); });
}

bool Determinant(const Square& a, double* out) {
  return WithFactors(a, [&](auto& lu) { return std::isnormal(*out = lu.Determinant()); });
}

// Reads the lower triangle alone, as LAPACK does.
bool Cholesky(const Square& a, double* out) {
  using Prefix = Eigen::Map<const Vector<double>>;
  const Index order = a.rows;
  std::fill_n(out, order * order, 0.0);
  for (Index j = 0; j < order; ++j) {
    const Prefix done(out + (j * order), j);
    const double pivot = a.At(j, j) - done.dot(done);
    if (!std::isnormal(pivot) || !(pivot > kLeastPivot * std::abs(a.At(j, j)))) return false;
    const double reciprocal = 1 / (out[(j * order) + j] = std::sqrt(pivot));
    for (Index i = j + 1; i < order; ++i)
      out[(i * order) + j] = (a.At(i, j) - Prefix(out + (i * order), j).dot(done)) * reciprocal;
  }
  return true;
}

}  // namespace

const FactorKernels kFactorKernels = {
    .solve = Solve, .invert = Invert, .determinant = Determinant, .cholesky = Cholesky};

}  // namespace seamjit::exec
