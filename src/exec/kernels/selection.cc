#include "exec/kernels/selection.h"

#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "exec/kernels/argument_reader.h"
#include "exec/kernels/row_ranges.h"
#include "exec/memory_span.h"
#include "interp/value_type.h"

namespace seamjit::exec {
namespace {

struct AxisIndex {
  const char* data;
  int64_t step;
  int64_t extent;
  int64_t stride;

  [[nodiscard]] int64_t At(int64_t row) const {
    const int64_t index = *reinterpret_cast<const int64_t*>(data + (row * step));
    return index < 0 ? index + extent : index;
  }
};

struct PickedRows {
  explicit PickedRows(ArgumentReader reader)
      : dtype(reader.Choice<interp::Kind>()),
        item_size(InfoOf(dtype).size),
        count(reader.Integer()),
        rank(static_cast<int>(reader.Integer())),
        extents(reader.Integers(rank)),
        array{reader.Pointer(), reader.Integers(rank)},
        list_data(reader.Pointer()),
        list_step(reader.Integer()),
        list_strides(reader.Integers(rank)),
        index_count(reader.Integer()),
        row_bytes(item_size) {
    for (AxisIndex& index : std::span(indices).first(index_count))
      index = {reader.Pointer(), reader.Integer(), reader.Integer(), reader.Integer()};
    for (int axis = rank; axis-- > 0; row_bytes *= extents[axis])
      are_dense &= array.strides[axis] == row_bytes && list_strides[axis] == row_bytes;
  }

  [[nodiscard]] bool InBounds(int64_t first, int64_t end) const {
    bool inside = true;
    for (const AxisIndex& index : std::span(indices).first(index_count)) {
      for (int64_t row = first; row < end; ++row)
        inside &= static_cast<uint64_t>(index.At(row)) < static_cast<uint64_t>(index.extent);
    }
    return inside;
  }

  [[nodiscard]] bool CanBeWritten() const {
    MemorySpan written = SpanOf(array.data, rank, extents, array.strides, item_size);
    for (const AxisIndex& index : std::span(indices).first(index_count))
      (index.stride < 0 ? written.begin : written.end) += (index.extent - 1) * index.stride;
    MemorySpan list = SpanOf(list_data, rank, extents, list_strides, item_size);
    (list_step < 0 ? list.begin : list.end) += (count - 1) * list_step;
    const auto overlaps = [&](const AxisIndex& index) {
      return written.Overlaps(SpanOf(index.data, 1, &count, &index.step, sizeof(int64_t)));
    };
    return count == 0 || (InBounds(0, count) && !written.Overlaps(list) &&
                          std::ranges::none_of(std::span(indices).first(index_count), overlaps));
  }

  // Calls `visit(picked row, listed row)`. Copies of the members stay in registers across stores.
  template <typename Visit>
  void ForEach(int64_t first, int64_t end, Visit visit) const {
    const AxisIndex leading = indices[0];
    const int64_t index_total = index_count;
    const int64_t step = list_step;
    char* const base = array.data;
    char* listed = list_data + (first * step);
    for (int64_t row = first; row < end; ++row, listed += step) {
      char* picked = base + (leading.At(row) * leading.stride);
      for (int64_t i = 1; i < index_total; ++i) picked += indices[i].At(row) * indices[i].stride;
      visit(picked, listed);
    }
  }

  [[nodiscard]] int64_t Work() const { return count * (1 + (row_bytes / item_size)); }

  interp::Kind dtype;
  int64_t item_size;
  int64_t count;
  int rank;
  const int64_t* extents;
  Strided array;
  char* list_data;
  int64_t list_step;
  const int64_t* list_strides;
  int64_t index_count;
  int64_t row_bytes;
  bool are_dense = true;
  std::array<AxisIndex, interp::kMaxRank> indices;
};

// For rows of kChunk to twice kChunk bytes: two moves that may overlap are quicker than a call.
template <int64_t kChunk>
void MoveShortRows(const PickedRows& rows, int64_t first, int64_t end, bool puts) {
  rows.ForEach(first, end, [puts, rest = rows.row_bytes - kChunk](char* picked, char* listed) {
    char* to = puts ? picked : listed;
    const char* from = puts ? listed : picked;
    std::memcpy(to, from, kChunk);
    if (rest != 0) std::memcpy(to + rest, from + rest, kChunk);
  });
}

void MoveRows(const PickedRows& rows, int64_t first, int64_t end, bool puts) {
  constexpr std::array kByChunk = {MoveShortRows<1>, MoveShortRows<2>,  MoveShortRows<4>,
                                   MoveShortRows<8>, MoveShortRows<16>, MoveShortRows<32>,
                                   MoveShortRows<64>};
  if (rows.row_bytes == 0) return;
  const size_t chunk = std::bit_width(static_cast<uint64_t>(rows.row_bytes)) - 1;
  if (rows.are_dense && chunk < kByChunk.size()) return kByChunk[chunk](rows, first, end, puts);
  rows.ForEach(first, end, [&](char* picked, char* listed) {
    Strided to = {listed, rows.list_strides};
    Strided from = {picked, rows.array.strides};
    if (puts) std::swap(to, from);
    CopyElements(rows.item_size, rows.rank, rows.extents, to, from);
  });
}

template <typename T>
int64_t AddToRows(const PickedRows& rows) {
  const int64_t length = rows.rank == 0 ? 1 : rows.extents[0];
  const int64_t to_stride = rows.rank == 0 ? 0 : rows.array.strides[0];
  const int64_t from_stride = rows.rank == 0 ? 0 : rows.list_strides[0];
  const auto at = [](char* row, int64_t offset) -> T& {
    return *reinterpret_cast<T*>(row + offset);
  };
  if constexpr (std::is_floating_point_v<T>) {
    // A term below half the last place of the largest float overflows no sum, so nothing can warn.
    constexpr T kHarmless = std::numeric_limits<T>::max() * std::numeric_limits<T>::epsilon() / 8;
    bool are_harmless = true;
    for (int64_t row = 0; row < rows.count; ++row) {
      char* listed = rows.list_data + (row * rows.list_step);
      for (int64_t i = 0; i < length; ++i)
        are_harmless &= std::abs(at(listed, i * from_stride)) < kHarmless;
    }
    if (!are_harmless) return kKernelFailed;
  }
  rows.ForEach(0, rows.count, [=](char* picked, char* listed) {
    for (int64_t i = 0; i < length; ++i) at(picked, i * to_stride) += at(listed, i * from_stride);
  });
  return rows.Work();
}

template <typename T>
bool CountInto(int64_t* bins, uint64_t bin_count, const T* values, int64_t size,
               const double* weights) {
  for (int64_t i = 0; i < size; ++i) {
    const auto bin = static_cast<uint64_t>(values[i]);
    if (bin >= bin_count) return false;
    if (weights != nullptr) {
      reinterpret_cast<double*>(bins)[bin] += weights[i];
    } else {
      ++bins[bin];
    }
  }
  return true;
}

// Neighbours in an image are often equal, so they go to separate tables, and do not wait in turn.
void CountBytes(int64_t* bins, int64_t bin_count, const uint8_t* values, int64_t size) {
  ForRowRanges(size, 1, [=](int64_t first, int64_t end) {
    std::array<std::array<uint32_t, 256>, 4> tables = {};
    for (; first + 4 <= end; first += 4) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) ++tables[i][values[first + i]];
    }
    for (; first < end; ++first) ++tables[0][values[first]];
    for (int64_t bin = 0; bin < std::min<int64_t>(bin_count, 256); ++bin) {
      std::atomic_ref(bins[bin]) +=
          tables[0][bin] + tables[1][bin] + tables[2][bin] + tables[3][bin];
    }
  });
}

}  // namespace

int64_t TakeKernel(interp::Word* words) {
  const PickedRows rows{ArgumentReader(words)};
  std::atomic<bool> failed = false;
  ForRowRanges(rows.count, rows.row_bytes, [&](int64_t first, int64_t end) {
    if (rows.InBounds(first, end)) {
      MoveRows(rows, first, end, false);
    } else {
      failed = true;
    }
  });
  return failed ? kKernelFailed : rows.Work();
}

int64_t PutKernel(interp::Word* words) {
  const PickedRows rows{ArgumentReader(words)};
  if (!rows.CanBeWritten()) return kKernelFailed;
  MoveRows(rows, 0, rows.count, true);
  return rows.Work();
}

int64_t AddAtKernel(interp::Word* words) {
  const PickedRows rows{ArgumentReader(words)};
  if (!rows.CanBeWritten()) return kKernelFailed;
  if (rows.dtype == interp::kFloat64) return AddToRows<double>(rows);
  if (rows.dtype == interp::kFloat32) return AddToRows<float>(rows);
  return rows.item_size == 8 ? AddToRows<uint64_t>(rows) : AddToRows<uint32_t>(rows);
}

int64_t BincountKernel(interp::Word* words) {
  constexpr int64_t kWorthTables = 4096;
  ArgumentReader reader(words);
  auto* bins = reader.Pointer<int64_t>();
  const int64_t bin_count = reader.Integer();
  const auto* values = reader.Pointer<uint8_t>();
  const int64_t size = reader.Integer();
  const bool are_bytes = reader.Integer() == 1;
  const auto* weights = reader.Pointer<double>();
  if (are_bytes && weights == nullptr && size >= kWorthTables) {
    CountBytes(bins, bin_count, values, size);
    return size;
  }
  const bool done = are_bytes ? CountInto(bins, bin_count, values, size, weights)
                              : CountInto(bins, bin_count, reinterpret_cast<const int64_t*>(values),
                                          size, weights);
  return done ? size : kKernelFailed;
}

}  // namespace seamjit::exec
