#include "exec/kernels/scans.h"

#include <atomic>
#include <cmath>

#include "exec/kernels/argument_reader.h"
#include "exec/kernels/row_ranges.h"
#include "interp/kinds.h"

namespace seamjit::exec {
namespace {

// NumPy's vector search wins on longer rows.
constexpr int64_t kLongestShortRow = 32;

// False if there may be a NaN, which a sum reveals more cheaply than a test of each element.
template <typename T, typename Beats>
bool SearchShortRows(const char* data, int64_t rows, int64_t length, int64_t* target) {
  const T* row = reinterpret_cast<const T*>(data);
  bool has_nan = false;
  for (int64_t i = 0; i < rows; ++i, row += length) {
    T best = row[0];
    T sum = best;
    int64_t place = 0;
    for (int64_t j = 1; j < length; ++j) {
      // Arithmetic, since a compiler may turn a choice into a branch that cannot be predicted.
      place = std::max(place, j & -static_cast<int64_t>(Beats()(row[j], best)));
      best = Beats()(best, row[j]) ? best : row[j];
      sum += row[j];
    }
    has_nan |= std::isnan(sum);
    target[i] = place;
  }
  return !has_nan;
}

template <typename T>
auto ShortSearch(bool is_maximum) {
  return is_maximum ? SearchShortRows<T, std::greater<>> : SearchShortRows<T, std::less<>>;
}

struct ScanBlocks {
  const char* source;
  char* target;
  int64_t outer;
  int64_t length;
  int64_t inner;
};

// Whether a step made an infinity or a NaN that it was not given. Once made, either lasts to the
// end.
template <typename T>
bool MadeNonFinite(const T* from, const T* to, int64_t size, int64_t inner) {
  if (std::all_of(to + size - inner, to + size, [](T x) { return std::isfinite(x); })) return false;
  for (int64_t i = inner; i < size; ++i) {
    const T before = to[i - inner];
    if (std::isnan(to[i]) ? !std::isnan(before) && !std::isnan(from[i])
                          : std::isinf(to[i]) && std::isfinite(before) && std::isfinite(from[i])) {
      return true;
    }
  }
  return false;
}

template <typename T, typename Step>
bool ScanWith(const ScanBlocks& blocks, Step step) {
  const int64_t inner = blocks.inner;
  const int64_t size = blocks.length * inner;
  std::atomic<bool> warns = false;
  ForRowRanges(blocks.outer, size * sizeof(T), [&](int64_t first, int64_t end) {
    for (int64_t block = first; block < end; ++block) {
      const T* from = reinterpret_cast<const T*>(blocks.source) + (block * size);
      T* to = reinterpret_cast<T*>(blocks.target) + (block * size);
      if (inner == 1) {
        T total = to[0] = from[0];
        for (int64_t i = 1; i < size; ++i) to[i] = total = step(total, from[i]);
      } else {
        std::copy_n(from, inner, to);
        for (int64_t i = inner; i < size; ++i) to[i] = step(to[i - inner], from[i]);
      }
      if constexpr (std::is_floating_point_v<T>) {
        if (MadeNonFinite(from, to, size, inner)) warns = true;
      }
    }
  });
  return !warns;
}

// Sums and products are of `Wrapping`, which for integers is unsigned.
template <typename T, typename Wrapping = T>
bool ScanAs(const ScanBlocks& blocks, ScanStep step) {
  if (step == ScanStep::kAdd) return ScanWith<Wrapping>(blocks, std::plus());
  if (step == ScanStep::kMultiply) return ScanWith<Wrapping>(blocks, std::multiplies());
  return ScanWith<T>(blocks, [is_maximum = step == ScanStep::kMaximum](T total, T next) {
    return (is_maximum ? total > next : total < next) || std::isnan(total) ? total : next;
  });
}

}  // namespace

int64_t ArgExtremeKernel(interp::Word* words) {
  ArgumentReader reader(words);
  const auto dtype = reader.Choice<interp::Kind>();
  const bool is_maximum = reader.Choice<ScanStep>() == ScanStep::kMaximum;
  char* source = reader.Pointer();
  const int64_t rows = reader.Integer();
  const int64_t length = reader.Integer();
  auto* target = reader.Pointer<int64_t>();
  if (target == nullptr) target = &words[0].integer;
  const int64_t row_bytes = length * InfoOf(dtype).size;
  const PyArray_ArrFuncs* functions =
      PyDataType_GetArrFuncs(reinterpret_cast<PyArray_Descr*>(InfoOf(dtype).dtype));
  const auto search = is_maximum ? functions->argmax : functions->argmin;
  const auto short_search =
      dtype == interp::kFloat64 ? ShortSearch<double>(is_maximum) : ShortSearch<float>(is_maximum);
  const bool is_short = length <= kLongestShortRow && In(dtype, interp::kFloats);
  ForRowRanges(rows, row_bytes, [&](int64_t first, int64_t end) {
    if (is_short && short_search(source + (first * row_bytes), end - first, length, target + first))
      return;
    for (int64_t row = first; row < end; ++row)
      search(source + (row * row_bytes), length, reinterpret_cast<npy_intp*>(target + row),
             nullptr);
  });
  return rows * length;
}

int64_t AccumulateKernel(interp::Word* words) {
  ArgumentReader reader(words);
  const auto dtype = reader.Choice<interp::Kind>();
  const auto step = reader.Choice<ScanStep>();
  const ScanBlocks blocks = {reader.Pointer(), reader.Pointer(), reader.Integer(), reader.Integer(),
                             reader.Integer()};
  const int64_t size = blocks.outer * blocks.length * blocks.inner;
  if (size == 0) return 0;
  const auto scan = dtype == interp::kFloat64   ? ScanAs<double>
                    : dtype == interp::kFloat32 ? ScanAs<float>
                                                : ScanAs<int64_t, uint64_t>;
  return scan(blocks, step) ? size : kKernelFailed;
}

}  // namespace seamjit::exec
