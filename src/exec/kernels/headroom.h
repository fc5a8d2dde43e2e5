// Whether a sum of floats overflows depends on its order, unless every term is still finite when
// multiplied by the headroom. Scaling by a power of two is exact, so a kernel sums the scaled
// terms, and its test of the total is a test of them all. NumPy takes a sum that fails.
#pragma once

namespace seamjit::exec {

constexpr double kSumHeadroom = 0x1p40;

}  // namespace seamjit::exec
