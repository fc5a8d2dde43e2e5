// Eigen's vectors are NumPy arrays of rank 1, and its matrices are those of rank 2.
#pragma once

#include <Eigen/Core>

#include "seamjit/detail/marshal.h"

namespace seamjit::detail {

template <typename T>
concept EigenDense = std::is_base_of_v<Eigen::DenseBase<T>, T> || requires {
  typename T::PlainObject;
  T::InnerStrideAtCompileTime;
};

template <EigenDense T>
struct Marshal<T> {
  static_assert((T::Flags & Eigen::DirectAccessBit) != 0,
                "an Eigen expression has no memory for a script to see: call eval() on it");
  using Scalar = typename T::Scalar;
  using Plain = typename T::PlainObject;
  static constexpr bool kIsView = !std::is_same_v<T, Plain>;
  static constexpr bool kIsVector = T::IsVectorAtCompileTime;
  static constexpr bool kIsWritable = (T::Flags & Eigen::LvalueBit) != 0;
  static constexpr bool kIsDense = T::InnerStrideAtCompileTime == 1;
  static constexpr size_t kWords = ArrayWords(kIsVector ? 1 : 2);

  static Type Describe(bool writable) {
    static_assert(Eigen::Dynamic == kAny);
    using Extents = std::vector<int64_t>;
    const int inner_axis = T::IsRowMajor && !kIsVector ? 1 : 0;
    return ArrayType<Scalar>(kIsVector ? Extents{T::SizeAtCompileTime}
                                       : Extents{T::RowsAtCompileTime, T::ColsAtCompileTime},
                             kIsDense ? inner_axis : kAny, kIsView ? kIsWritable : writable);
  }

  static void Lend(const T& value, Word* words, Scratch&) {
    constexpr Eigen::Index kSize = sizeof(Scalar);
    if constexpr (kIsVector) {
      LendArray(words, value.data(), value.size(), value.innerStride() * kSize);
    } else {
      LendArray(words, value.data(), value.rows(), value.cols(), value.rowStride() * kSize,
                value.colStride() * kSize);
    }
  }

  static T Take(const Word* words) {
    using Stride = Eigen::Stride<Eigen::Dynamic, kIsDense ? 1 : Eigen::Dynamic>;
    using Viewed = std::conditional_t<kIsWritable, Plain, const Plain>;
    using Map = Eigen::Map<Viewed, 0, Stride>;
    static_assert(kIsVector || !std::is_same_v<T, Eigen::Map<Viewed>>,
                  "a script's matrix may have gaps between its columns: take an Eigen::Ref");
    auto* data = static_cast<Scalar*>(words[kArrayData].pointer);
    const Word* header = words + kArrayExtents;
    const auto step = [&](int word) { return header[word].integer / Eigen::Index{sizeof(Scalar)}; };
    if constexpr (kIsVector && std::is_same_v<T, Eigen::Map<Viewed>>) {
      return T(data, header[0].integer);
    } else if constexpr (kIsVector) {
      const Eigen::Index inner = kIsDense ? 1 : step(1);
      Map map(data, header[0].integer, Stride(header[0].integer * inner, inner));
      return T(map);
    } else {
      const Stride stride(step(T::IsRowMajor ? 2 : 3), kIsDense ? 1 : step(T::IsRowMajor ? 3 : 2));
      Map map(data, header[0].integer, header[1].integer, stride);
      return T(map);
    }
  }
};

}  // namespace seamjit::detail
