// A product of matrices with a short inner dimension, on Eigen's packets. Its blocked kernel
// repacks both operands and reads the result back, which costs as much as a small product does.
// This one keeps each tile of the result in registers from its first term to its last.
#pragma once

#include <algorithm>
#include <type_traits>

#include "exec/kernels/eigen/dense.h"

namespace seamjit::exec {

constexpr Index kPanelBytes = 32768;

template <typename Scalar, typename Packet = typename Eigen::internal::packet_traits<Scalar>::type>
class PanelProduct {
 public:
  using View = MatrixView<Scalar>;
  static constexpr Index kMaxDepth = kPanelBytes / (2 * sizeof(Packet));

  // Whether the result is finite.
  static bool Run(const View& a, const View& b, const View& out) {
    if constexpr (kLanes > 1) {
      if (b.columns < kLanes) return PanelProduct<Scalar, Narrower>::Run(a, b, out);
    }
    Packet probe = Eigen::internal::pset1<Packet>(0);
    Index column = 0;
    for (; column + (2 * kLanes) <= b.columns; column += 2 * kLanes)
      Panel<2>(a, b, out, column, probe);
    // The last panel may overlap the one before it.
    if (b.columns - column > kLanes && column > 0) {
      Panel<2>(a, b, out, b.columns - (2 * kLanes), probe);
    } else {
      for (; column < b.columns; column += kLanes)
        Panel<1>(a, b, out, std::min(column, b.columns - kLanes), probe);
    }
    return Eigen::internal::predux(probe) == 0;
  }

 private:
  static constexpr Index kLanes = Eigen::internal::unpacket_traits<Packet>::size;
  using Half = typename Eigen::internal::unpacket_traits<Packet>::half;
  using Narrower = std::conditional_t<sizeof(Half) == sizeof(Packet), Scalar, Half>;

  template <int kPackets>
  static void Panel(const View& a, const View& b, const View& out, Index column, Packet& probe) {
    constexpr Index kWidth = kPackets * kLanes;
    alignas(Packet) Scalar gathered[PanelProduct<Scalar>::kMaxDepth * kWidth];
    namespace packets = Eigen::internal;
    constexpr auto kScale = static_cast<Scalar>(kSumHeadroom);
    for (Index k = 0; k < b.rows; ++k) {
      Scalar* const scaled = gathered + (k * kWidth);
      if (b.column_step == 1) {
        for (Index j = 0; j < kWidth; j += kLanes) {
          packets::pstoreu(scaled + j, packets::pmul(packets::ploadu<Packet>(&b.At(k, column + j)),
                                                     packets::pset1<Packet>(kScale)));
        }
      } else {
        for (Index j = 0; j < kWidth; ++j) scaled[j] = b.At(k, column + j) * kScale;
      }
    }
    const View panel = {gathered, b.rows, kWidth, kWidth, 1};
    const View target = out.Columns(column, column + kWidth);
    Index row = 0;
    for (; row + 6 <= a.rows && a.rows - row != 8; row += 6)
      Tile<6, kPackets>(a, panel, target, row, probe);
    for (; row + 4 <= a.rows; row += 4) Tile<4, kPackets>(a, panel, target, row, probe);
    for (; row < a.rows; ++row) Tile<1, kPackets>(a, panel, target, row, probe);
  }

  template <int kRows, int kPackets>
  static void Tile(const View& a, const View& panel, const View& out, Index row, Packet& probe) {
    namespace packets = Eigen::internal;
    const Packet zero = packets::pset1<Packet>(0);
    Packet sums[kRows * kPackets];
#pragma GCC unroll 12
    for (Packet& sum : sums) sum = zero;
    const Scalar* left = &a.At(row, 0);
    const Scalar* right = panel.data;
    for (Index k = a.columns; k > 0; --k, left += a.column_step, right += panel.row_step) {
#pragma GCC unroll 12
      for (int i = 0; i < kRows * kPackets; ++i) {
        sums[i] = packets::pmadd(packets::pset1<Packet>(left[i / kPackets * a.row_step]),
                                 packets::ploadu<Packet>(right + (i % kPackets * kLanes)), sums[i]);
      }
    }
    Scalar* const first = &out.At(row, 0);
    const Index step = out.row_step;
    const Packet unscale = packets::pset1<Packet>(static_cast<Scalar>(1 / kSumHeadroom));
    Packet total = zero;
#pragma GCC unroll 12
    for (int i = 0; i < kRows * kPackets; ++i) {
      packets::pstoreu(first + (i / kPackets * step) + (i % kPackets * kLanes),
                       packets::pmul(sums[i], unscale));
      total = packets::padd(total, sums[i]);
    }
    probe = packets::pmadd(total, zero, probe);
  }
};

}  // namespace seamjit::exec
