#include "exec/kernels/product.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <memory>
#include <optional>

#include "exec/kernels/eigen_loader.h"
#include "exec/known_callables.h"
#include "exec/threads.h"

namespace seamjit::exec {
namespace {

using Batch = std::span<const BatchAxis>;

// Costs count multiplications in a product of matrices. Loading an operand's element takes longer.
constexpr double kLoadCost = 4;
constexpr double kCostPerPiece = 2e5;
constexpr double kCostToReleaseGil = 1e6;
constexpr double kMultiplicationsPerAddition = 8;
constexpr int64_t kMaxPieces = 64;
// BLAS packs each operand once for all of its threads, which wins from here on.
constexpr double kCostForBlas = 2e9;
// A tile repacks its operands, so one with a side shorter than this is split only a few times.
constexpr int64_t kShortSide = 256;
constexpr int64_t kFewPieces = 4;
// A result up to this size may be added up from partial ones.
constexpr int64_t kMaxPartialSize = 4096;
constexpr int64_t kMaxPartials = 16;

double CostOfOne(const Product& p) {
  const auto rows = static_cast<double>(p.rows);
  const auto columns = static_cast<double>(p.columns);
  return static_cast<double>(p.depth) * ((rows * columns) + (kLoadCost * (rows + columns)));
}

// A power of two, which most numbers of threads share evenly.
int64_t PiecesFor(double cost) {
  const double pieces = std::clamp<double>(cost / kCostPerPiece, 1, kMaxPieces);
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(pieces)));
}

Product MemberOf(Product p, Batch batch, int64_t index) {
  for (auto axis = batch.rbegin(); axis != batch.rend(); index /= axis->extent, ++axis) {
    const int64_t position = index % axis->extent;
    p.a.data += position * axis->a_stride;
    p.b.data += position * axis->b_stride;
    p.out.data += position * axis->out_stride;
  }
  return p;
}

// Whether `body` holds for every index, which are dealt out in runs to `pieces` pieces.
bool AllInParallel(int64_t count, int64_t pieces, const auto& body) {
  std::atomic<bool> holds = true;
  const auto run = [&](int64_t piece) {
    for (int64_t i = count * piece / pieces; i < count * (piece + 1) / pieces && holds; ++i) {
      if (!body(i)) holds = false;
    }
  };
  pieces == 1 ? run(0) : ParallelFor(pieces, run);
  return holds;
}

template <typename Scalar>
const ProductKernels<Scalar>* KernelsFor() {
  const EigenTable* table = EigenKernels();
  if (table == nullptr) return nullptr;
  if constexpr (std::is_same_v<Scalar, float>) {
    return table->singles;
  } else {
    return table->doubles;
  }
}

// `out` may be the first of the partial results.
template <typename Scalar>
void AddPartials(const Scalar* partials, int64_t pieces, int64_t size, Scalar* out) {
  if (out != partials) std::copy_n(partials, size, out);
  for (int64_t piece = 1; piece < pieces; ++piece)
    std::transform(out, out + size, partials + (piece * size), out, std::plus());
}

template <typename Scalar>
struct Matrices {
  explicit Matrices(const Product& p)
      : a(View(p.a, p.rows, p.depth)),
        b(View(p.b, p.depth, p.columns)),
        out(View(p.out, p.rows, p.columns)) {}

  static MatrixView<Scalar> View(const Product::Operand& m, int64_t rows, int64_t columns) {
    constexpr int64_t kSize = sizeof(Scalar);
    return {reinterpret_cast<Scalar*>(m.data), rows, columns, m.row_stride / kSize,
            m.column_stride / kSize};
  }

  // True if pieces of the inner dimension are the larger runs of memory.
  [[nodiscard]] bool IsDeep() const {
    if (out.rows * out.columns > kMaxPartialSize) return false;
    return a.columns > 8 * std::max(out.rows, out.columns) ||
           (out.rows == 1 && b.column_step == 1) || (out.columns == 1 && a.row_step == 1);
  }

  [[nodiscard]] bool MultiplyByDepth(const ProductKernels<Scalar>& kernels, int64_t pieces) const {
    const int64_t size = out.rows * out.columns;
    const std::unique_ptr<Scalar[]> partials(new (std::nothrow) Scalar[pieces * size]);
    const auto multiply = [&](int64_t piece) {
      const int64_t first = a.columns * piece / pieces;
      const int64_t end = a.columns * (piece + 1) / pieces;
      return kernels.multiply(a.Columns(first, end), b.Rows(first, end),
                              {&partials[piece * size], out.rows, out.columns, out.columns, 1});
    };
    if (!partials || !AllInParallel(pieces, pieces, multiply)) return false;
    AddPartials(partials.get(), pieces, size, partials.get());
    for (int64_t row = 0; row < out.rows; ++row)
      std::copy_n(&partials[row * out.columns], out.columns, &out.At(row, 0));
    return std::all_of(&partials[0], &partials[size], [](Scalar x) { return std::isfinite(x); });
  }

  [[nodiscard]] bool MultiplyByTiles(const ProductKernels<Scalar>& kernels, int64_t pieces) const {
    constexpr int64_t kColumnUnit = 16;
    const bool is_vector = out.rows == 1 || out.columns == 1;
    int64_t down = 1;
    int64_t across = 1;
    while (down * across < pieces) {
      const int64_t height = out.rows / down;
      const int64_t width = out.columns / across;
      if (!is_vector && down * across >= kFewPieces && std::max(height, width) < kShortSide) break;
      (width > height && width >= 2 * kColumnUnit ? across : down) *= 2;
    }
    const auto edge = [&](int64_t i) {
      return i == across ? out.columns : out.columns * i / across / kColumnUnit * kColumnUnit;
    };
    return AllInParallel(down * across, down * across, [&](int64_t piece) {
      const int64_t top = out.rows * (piece / across) / down;
      const int64_t bottom = out.rows * ((piece / across) + 1) / down;
      const int64_t left = edge(piece % across);
      const int64_t right = edge((piece % across) + 1);
      return top == bottom || kernels.multiply(a.Rows(top, bottom), b.Columns(left, right),
                                               out.Rows(top, bottom).Columns(left, right));
    });
  }

  MatrixView<Scalar> a;
  MatrixView<Scalar> b;
  MatrixView<Scalar> out;
};

template <typename Scalar>
bool RunEigen(const Product& p, Batch batch, int64_t count) {
  const ProductKernels<Scalar>* kernels = KernelsFor<Scalar>();
  if (kernels == nullptr) return false;
  const double cost = CostOfOne(p);
  const int64_t pieces = PiecesFor(cost * static_cast<double>(count));
  const auto whole = [&](const Matrices<Scalar>& m) { return kernels->multiply(m.a, m.b, m.out); };
  if (count == 1 && pieces == 1) return whole(Matrices<Scalar>(p));
  if (count >= std::min(pieces, kFewPieces)) {
    return AllInParallel(count, std::min(pieces, count), [&](int64_t index) {
      return whole(Matrices<Scalar>(MemberOf(p, batch, index)));
    });
  }
  return AllInParallel(count, 1, [&](int64_t index) {
    const Matrices<Scalar> m(MemberOf(p, batch, index));
    return m.IsDeep()
               ? m.MultiplyByDepth(*kernels, std::min({PiecesFor(cost), p.depth, kMaxPartials}))
               : m.MultiplyByTiles(*kernels, PiecesFor(cost));
  });
}

// A matrix times a column, however the product was written.
template <typename Scalar>
struct VectorProduct {
  explicit VectorProduct(const Matrices<Scalar>& m)
      : matrix(m.out.rows == 1 ? m.b.Transposed() : m.a),
        vector(m.out.rows == 1 ? m.a.Transposed() : m.b),
        out(m.out.data) {}

  // If so, a block of memory gives some elements of the result. If not, it adds to all of them.
  [[nodiscard]] bool IsByRows() const { return matrix.column_step == 1; }
  [[nodiscard]] MatrixView<Scalar> InMemory() const {
    return IsByRows() ? matrix : matrix.Transposed();
  }
  [[nodiscard]] bool AddBlock(int64_t first, int64_t end, Scalar* partial) const {
    const auto add = KernelsFor<Scalar>()->add_matrix_vector;
    if (!IsByRows()) return add(matrix.Columns(first, end), vector.Rows(first, end), partial);
    std::fill(out + first, out + end, Scalar{0});
    return add(matrix.Rows(first, end), vector, out + first);
  }
  // Whether the result is finite.
  [[nodiscard]] bool Finish(const Scalar* partials, int64_t pieces) const {
    if (!IsByRows()) AddPartials(partials, pieces, matrix.rows, out);
    return std::all_of(out, out + matrix.rows, [](Scalar x) { return std::isfinite(x); });
  }

  MatrixView<Scalar> matrix;
  MatrixView<Scalar> vector;
  Scalar* out;
};

// Runs both products on each block of rows while it is in cache. Nothing if they do not suit that.
template <typename Scalar>
std::optional<bool> RunTogether(const Product& p, const Product& q) {
  constexpr int64_t kBlockRows = 8;
  constexpr int64_t kBlockSize = int64_t{64} * 1024 / sizeof(Scalar);
  const VectorProduct<Scalar> first{Matrices<Scalar>(p)};
  const VectorProduct<Scalar> second{Matrices<Scalar>(q)};
  const MatrixView<Scalar> m = first.InMemory();
  const bool streams = first.IsByRows() && !second.IsByRows() && second.vector.data == first.out &&
                       second.vector.row_step == 1;
  // The first result is new memory, so a view of it starts inside it.
  const bool is_independent = std::less()(second.vector.data, first.out) ||
                              !std::less()(second.vector.data, first.out + first.matrix.rows);
  if (m != second.InMemory() || m.column_step != 1 || (!streams && !is_independent)) return {};
  const int64_t pieces =
      std::min({PiecesFor(CostOfOne(p)), kMaxPartials, 1 + (m.rows / kShortSide)});
  const int64_t size = pieces * m.columns;
  const std::unique_ptr<Scalar[]> partials(new (std::nothrow) Scalar[2 * size]());
  if (!partials || KernelsFor<Scalar>() == nullptr) return false;
  const int64_t height = kBlockRows * (1 + (kBlockSize / kBlockRows / m.columns));
  const auto run = [&](int64_t piece) {
    const int64_t last = m.rows * (piece + 1) / pieces;
    for (int64_t row = m.rows * piece / pieces; row < last; row += height) {
      const int64_t end = std::min(row + height, last);
      if (!first.AddBlock(row, end, &partials[piece * m.columns]) ||
          !second.AddBlock(row, end, &partials[size + (piece * m.columns)])) {
        return false;
      }
    }
    return true;
  };
  const py::gil_scoped_release released;
  return AllInParallel(pieces, pieces, run) && first.Finish(&partials[0], pieces) &&
         second.Finish(&partials[size], pieces);
}

template <typename Real>
bool HasFiniteResult(const Product& p) {
  const int64_t count =
      p.columns * InfoOf(static_cast<interp::Kind>(p.dtype)).size / int64_t{sizeof(Real)};
  for (int64_t row = 0; row < p.rows; ++row) {
    const auto* first = reinterpret_cast<const Real*>(p.out.data + (row * p.out.row_stride));
    if (!std::all_of(first, first + count, [](Real x) { return std::isfinite(x); })) return false;
  }
  return true;
}

// The inner loop of np.matmul, which calls BLAS where it can.
bool RunNumPyLoop(const Product& p, Batch batch, int64_t count) {
  static const auto* const matmul = reinterpret_cast<PyUFuncObject*>(CallableNamed("numpy.matmul"));
  if (matmul == nullptr) return false;
  const auto dtype = static_cast<interp::Kind>(p.dtype);
  int loop = 0;
  while (matmul->types[3L * loop] != InfoOf(dtype).type_number) ++loop;
  return AllInParallel(count, 1, [&](int64_t index) {
    const Product m = MemberOf(p, batch, index);
    std::array data = {m.a.data, m.b.data, m.out.data};
    const std::array<npy_intp, 4> extents = {1, m.rows, m.depth, m.columns};
    const std::array<npy_intp, 9> strides = {0,
                                             0,
                                             0,
                                             m.a.row_stride,
                                             m.a.column_stride,
                                             m.b.row_stride,
                                             m.b.column_stride,
                                             m.out.row_stride,
                                             m.out.column_stride};
    matmul->functions[loop](data.data(), extents.data(), strides.data(), matmul->data[loop]);
    if (In(dtype, interp::kIntegers)) return true;
    return In(dtype, interp::kSingles) ? HasFiniteResult<float>(m) : HasFiniteResult<double>(m);
  });
}

// NumPy makes a matrix times its own transpose exactly symmetric, in half the time.
bool IsForBlas(const Product& p) {
  const bool is_gram = p.a.data == p.b.data && p.rows > 1 && p.rows == p.columns &&
                       p.a.row_stride == p.b.column_stride && p.a.column_stride == p.b.row_stride;
  if (is_gram) return p.depth > kMaxSymmetricDepth || CostOfOne(p) > kMaxSymmetricWork;
  return std::min({p.rows, p.depth, p.columns}) > kShortSide && CostOfOne(p) >= kCostForBlas;
}

bool WriteZeros(const Product& p) {
  for (int64_t row = 0; row < p.rows; ++row)
    std::memset(p.out.data + (row * p.out.row_stride), 0, p.columns * p.out.column_stride);
  return true;
}

}  // namespace

int64_t RunProduct(const Product& p, Batch batch) {
  if (!batch.empty() && batch.back().b_stride == 0 &&
      batch.back().a_stride == p.rows * p.a.row_stride &&
      batch.back().out_stride == p.rows * p.out.row_stride) {
    Product taller = p;
    taller.rows *= batch.back().extent;
    return RunProduct(taller, batch.first(batch.size() - 1));
  }
  int64_t count = 1;
  for (const BatchAxis& axis : batch) count *= axis.extent;
  if (count == 0 || p.rows == 0 || p.columns == 0) return 0;
  if (p.depth == 0) {
    AllInParallel(count, 1, [&](int64_t index) { return WriteZeros(MemberOf(p, batch, index)); });
    return 0;
  }
  const double cost = CostOfOne(p) * static_cast<double>(count);
  const bool is_for_eigen =
      In(static_cast<interp::Kind>(p.dtype), interp::kFloats) && !IsForBlas(p);
  bool done = false;
  {
    std::optional<py::gil_scoped_release> released;
    if (cost >= kCostToReleaseGil) released.emplace();
    if (!is_for_eigen) {
      done = RunNumPyLoop(p, batch, count);
    } else {
      done = p.dtype == interp::kFloat32 ? RunEigen<float>(p, batch, count)
                                         : RunEigen<double>(p, batch, count);
    }
  }
  if (!is_for_eigen && PyErr_Occurred() != nullptr) {
    PyErr_Clear();  // Out of memory: NumPy will say so itself.
    return kKernelFailed;
  }
  return done ? static_cast<int64_t>(cost / kMultiplicationsPerAddition) : kKernelFailed;
}

int64_t ProductKernel(interp::Word* words) {
  const interp::Word* rest = words + (sizeof(Product) / sizeof(interp::Word));
  return RunProduct(*reinterpret_cast<const Product*>(words),
                    Batch(reinterpret_cast<const BatchAxis*>(rest + 1), rest->integer));
}

int64_t ProductPairKernel(interp::Word* words) {
  const auto* pair = reinterpret_cast<const Product*>(words);
  const auto is_large = [](const Product& p) {
    return (p.rows == 1) != (p.columns == 1) && CostOfOne(p) >= kCostToReleaseGil;
  };
  if (is_large(pair[0]) && is_large(pair[1])) {
    const std::optional<bool> done = pair[0].dtype == interp::kFloat32
                                         ? RunTogether<float>(pair[0], pair[1])
                                         : RunTogether<double>(pair[0], pair[1]);
    if (done)
      return *done ? static_cast<int64_t>(2 * CostOfOne(pair[0]) / kMultiplicationsPerAddition)
                   : kKernelFailed;
  }
  const int64_t first = RunProduct(pair[0]);
  const int64_t second = first == kKernelFailed ? kKernelFailed : RunProduct(pair[1]);
  return second == kKernelFailed ? kKernelFailed : first + second;
}

template <typename Scalar>
int64_t DotKernel(interp::Word* words) {
  constexpr int64_t kSize = sizeof(Scalar);
  static const ProductKernels<Scalar>* const kernels = KernelsFor<Scalar>();
  const int64_t length = words[0].integer;
  auto* const sum = reinterpret_cast<Scalar*>(words);
  if (kernels == nullptr) return kKernelFailed;
  if (length >= static_cast<int64_t>(kCostPerPiece / kLoadCost)) {
    return RunProduct({.dtype = kSize == 4 ? interp::kFloat32 : interp::kFloat64,
                       .rows = 1,
                       .depth = length,
                       .columns = 1,
                       .a = {static_cast<char*>(words[1].pointer), 0, words[2].integer},
                       .b = {static_cast<char*>(words[3].pointer), words[4].integer, 0},
                       .out = {reinterpret_cast<char*>(sum), kSize, kSize}});
  }
  *sum = kernels->dot(length, static_cast<Scalar*>(words[1].pointer), words[2].integer / kSize,
                      static_cast<Scalar*>(words[3].pointer), words[4].integer / kSize);
  return std::isfinite(*sum) ? length : kKernelFailed;
}

template int64_t DotKernel<float>(interp::Word* words);
template int64_t DotKernel<double>(interp::Word* words);

}  // namespace seamjit::exec
