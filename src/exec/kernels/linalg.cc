#include "exec/kernels/linalg.h"

#include "exec/kernels/eigen_loader.h"

namespace seamjit::exec {
namespace {

MatrixView<double> MatrixInWords(const interp::Word* words, int index) {
  constexpr int64_t kSize = sizeof(double);
  const interp::Word* first = words + 1 + (5L * index);
  return {static_cast<double*>(first[0].pointer), first[1].integer, first[2].integer,
          first[3].integer / kSize, first[4].integer / kSize};
}

template <typename Kernel, typename... Rest>
int64_t RunFactored(Kernel FactorKernels::* kernel, const interp::Word* words,
                    const Rest&... rest) {
  const EigenTable* table = EigenKernels();
  const MatrixView<double> a = MatrixInWords(words, 0);
  const bool done = table != nullptr && a.rows > 0 && a.rows <= kMaxFactoredOrder &&
                    (table->factors->*kernel)(a, rest...);
  return done ? a.rows * a.rows * a.rows : kKernelFailed;
}

}  // namespace

int64_t SolveKernel(interp::Word* words) {
  // With more multiplications than this, LAPACK's blocked substitution wins.
  constexpr int64_t kMaxWork = 2'000'000;
  const MatrixView<double> b = MatrixInWords(words, 1);
  if (b.rows > kMaxFactoredOrder || b.rows * b.rows * b.columns > kMaxWork) return kKernelFailed;
  return RunFactored(&FactorKernels::solve, words, b, static_cast<double*>(words[0].pointer));
}

int64_t InverseKernel(interp::Word* words) {
  return RunFactored(&FactorKernels::invert, words, static_cast<double*>(words[0].pointer));
}

int64_t CholeskyKernel(interp::Word* words) {
  return RunFactored(&FactorKernels::cholesky, words, static_cast<double*>(words[0].pointer));
}

int64_t DeterminantKernel(interp::Word* words) {
  return RunFactored(&FactorKernels::determinant, words, &words[0].real);
}

}  // namespace seamjit::exec
