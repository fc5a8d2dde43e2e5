// A range of i64 values, and arithmetic on such ranges. A bool is 0 or 1.
#pragma once

#include <algorithm>
#include <cstdint>

namespace seamjit::ir {

// Its ends are wide enough to hold the true sum or product of two i64 values.
struct Interval {
  __int128_t low = INT64_MIN;
  __int128_t high = INT64_MAX;

  static Interval Just(__int128_t value) { return {value, value}; }
  static Interval Natural() { return {0, INT64_MAX}; }
  static Interval Truth() { return {0, 1}; }

  [[nodiscard]] bool IsEmpty() const { return low > high; }
  [[nodiscard]] bool IsWithin(const Interval& other) const {
    return low >= other.low && high <= other.high;
  }
  [[nodiscard]] bool Fits() const { return IsWithin({}); }
  bool operator==(const Interval&) const = default;
};

inline Interval Hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

inline Interval Overlap(const Interval& a, const Interval& b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

inline Interval operator+(const Interval& a, const Interval& b) {
  return {a.low + b.low, a.high + b.high};
}

inline Interval operator-(const Interval& a, const Interval& b) {
  return {a.low - b.high, a.high - b.low};
}

inline Interval operator*(const Interval& a, const Interval& b) {
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

}  // namespace seamjit::ir
