#include "exec/fusion/sweep.h"

#include <atomic>
#include <cfenv>
#include <cstring>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "exec/faults.h"
#include "exec/fusion/inner_loops.h"
#include "exec/fusion/kernel_text.h"
#include "exec/fusion/vector_math.h"
#include "exec/kernels/array_kernels.h"
#include "exec/report/profile.h"
#include "exec/threads.h"
#include "interp/error_state.h"

namespace seamjit::exec::fusion {
namespace {

// Work is in additions. Less than the first is not worth handing to another thread.
constexpr int64_t kWorkPerPiece = 50'000;
constexpr int64_t kWorkToReleaseGil = 4'000'000;
constexpr int64_t kMaxPieces = 128;
constexpr int64_t kMaxFixedLength = 16;
constexpr size_t kMaxFixedVariants = 6;
constexpr int64_t kUndoBytes = 8192;

// Loops with the same text share their code for as long as one of them lives.
std::shared_ptr<MachineCode> CompileKernel(const std::string& text, bool uses_cache) {
  static auto& known = *new std::unordered_map<std::string, std::weak_ptr<MachineCode>>();
  if (const auto found = known.find(text); found != known.end()) {
    if (auto code = found->second.lock()) return code;
  }
  const Stopwatch watch(CompilerAccount);
  std::vector<Symbol> symbols = {InnerLoopSymbol()};
  std::ranges::copy(VectorMathSymbols(), std::back_inserter(symbols));
  auto code =
      std::make_shared<MachineCode>(text, symbols, uses_cache, MachineCode::Passes::kRegistersOnly);
  std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
  known[text] = code;
  return code;
}

Kernel KernelOf(FusedLoop& loop, const Variant& variant) {
  auto found = loop.kernels.find(variant);
  if (found == loop.kernels.end()) {
    WithRoomToCompile([&] {
      found =
          loop.kernels.emplace(variant, CompileKernel(KernelText(loop, variant), loop.uses_cache))
              .first;
    });
  }
  return reinterpret_cast<Kernel>(reinterpret_cast<void*>(found->second->entry()));
}

Kernel KernelFor(const Sweep& sweep, const Space& space, bool is_precise) {
  FusedLoop& loop = sweep.loop;
  Variant variant{.is_precise = is_precise, .saves_target = sweep.is_in_place && !is_precise};
  for (size_t i = 0; i < space.array_count; ++i) {
    const int64_t stride = space.arrays[i].strides[space.inner()];
    const Stride other = stride == 0 ? Stride::kZero : Stride::kAny;
    variant.strides |=
        static_cast<uint64_t>(stride == InfoOf(loop.arrays[i]).size ? Stride::kUnit : other)
        << (2 * i);
  }
  if (space.rank > 1 && space.extents[space.inner()] <= kMaxFixedLength) {
    variant.fixed_length = space.extents[space.inner()];
    if (loop.kernels.size() >= kMaxFixedVariants && !loop.kernels.contains(variant))
      variant.fixed_length = 0;
  }
  if (loop.latest_kernel != nullptr && loop.latest_variant == variant) return loop.latest_kernel;
  // Once part of the target is overwritten, a failure to compile could not leave the work to NumPy.
  Kernel redo = nullptr;
  if (variant.saves_target)
    redo = KernelOf(loop, {variant.strides, variant.fixed_length, true, false});
  loop.latest_kernel = KernelOf(loop, variant);
  loop.latest_redo = redo;
  loop.latest_variant = variant;
  return loop.latest_kernel;
}

void RunUfuncRows(const FusedLoop& loop, const Tile& tile) {
  constexpr int kReported = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
  const size_t count = loop.arrays.size();
  std::feclearexcept(kReported);
  for (int64_t row = 0; row < tile.rows; ++row) {
    std::array<char*, kMaxArrays> data;
    std::array<npy_intp, kMaxArrays> strides;
    for (size_t i = 0; i < count; ++i) {
      const Tile::Array& array = tile.arrays[(i + 1) % count];
      data[i] = array.data + (row * array.row_stride);
      strides[i] = array.stride;
    }
    loop.ufunc->functions[loop.ufunc_loop](
        data.data(), &tile.length, strides.data(),
        loop.ufunc->data != nullptr ? loop.ufunc->data[loop.ufunc_loop] : nullptr);
  }
  for (const auto& [flag, error] : {std::pair{FE_DIVBYZERO, interp::kDivideError},
                                    {FE_INVALID, interp::kInvalidError},
                                    {FE_OVERFLOW, interp::kOverflowError}}) {
    if (std::fetestexcept(flag) != 0) tile.errors[0] |= error;
  }
}

// What the threads of one sweep share.
class Pass {
 public:
  Pass(const Sweep& sweep, Kernel kernel, bool is_precise)
      : sweep_(sweep), kernel_(kernel), redo_(sweep.loop.latest_redo), is_precise_(is_precise) {}

  void RunPiece(const Space& piece) {
    std::array<uint8_t, kMaxNodes + 1> errors;
    Tile tile;
    tile.scalars = sweep_.scalars;
    tile.errors = errors.data();
    if (is_precise_) errors.fill(0);
    piece.ForEachSlab(tile, [&] {
      if (kernel_ == nullptr) {
        RunUfuncRows(sweep_.loop, tile);
      } else if (sweep_.is_in_place && !is_precise_) {
        RunUndoably(tile);
      } else if (!kernel_(&tile)) {
        is_clean = false;
      }
    });
    if (is_precise_) Merge(errors);
  }

  std::atomic<bool> is_clean = true;
  std::atomic<bool> has_redone = false;

 private:
  void Merge(const std::array<uint8_t, kMaxNodes + 1>& errors) {
    if (std::all_of(errors.begin(), errors.begin() + sweep_.loop.nodes.size() + 1,
                    [](uint8_t error) { return error == 0; }))
      return;
    const std::scoped_lock lock(mutex_);
    Outcome& outcome = sweep_.outcome;
    if (!std::exchange(outcome.has_errors, true)) outcome.errors.fill(0);
    std::ranges::transform(errors, outcome.errors, outcome.errors.begin(), std::bit_or());
  }

  void RunUndoably(const Tile& slab) {
    const int64_t item_size = InfoOf(sweep_.loop.arrays[0]).size;
    const int64_t capacity = kUndoBytes >> std::countr_zero(static_cast<uint64_t>(item_size));
    const int64_t columns = std::min(slab.length, capacity);
    const int64_t rows = slab.rows == 1 ? 1 : capacity / columns;
    alignas(64) char saved[kUndoBytes];
    Tile tile;
    tile.scalars = slab.scalars;
    tile.saved = saved;
    for (int64_t row = 0; row < slab.rows; row += rows) {
      for (int64_t column = 0; column < slab.length; column += columns) {
        tile.rows = std::min(rows, slab.rows - row);
        tile.length = std::min(columns, slab.length - column);
        for (size_t i = 0; i < sweep_.loop.arrays.size(); ++i) {
          tile.arrays[i] = slab.arrays[i];
          tile.arrays[i].data +=
              (row * slab.arrays[i].row_stride) + (column * slab.arrays[i].stride);
        }
        if (kernel_(&tile)) continue;
        const int64_t extents[] = {tile.rows, tile.length};
        const int64_t dense[] = {tile.length * item_size, item_size};
        const int64_t strides[] = {tile.arrays[0].row_stride, tile.arrays[0].stride};

        CopyElements(item_size, 2, extents, {tile.arrays[0].data, strides}, {saved, dense});
        std::array<uint8_t, kMaxNodes + 1> errors = {};
        tile.errors = errors.data();
        redo_(&tile);
        Merge(errors);
        has_redone = true;
      }
    }
  }

  const Sweep& sweep_;
  const Kernel kernel_;
  const Kernel redo_;
  const bool is_precise_;
  std::mutex mutex_;
};

// An axis along which pieces write to different elements, preferably an outer one.
int AxisToSplit(const FusedLoop& loop, const Space& space) {
  constexpr int64_t kEnoughPieces = 8;
  constexpr int64_t kShortestRow = 256;
  int best = kNone;
  for (int axis = 0; axis < space.rank; ++axis) {
    if (!loop.outputs.empty() && space.arrays[0].strides[axis] == 0) continue;
    if (axis == space.inner() && space.extents[axis] < 2 * kShortestRow) continue;
    if (space.extents[axis] >= kEnoughPieces) return axis;
    if (best == kNone || space.extents[axis] > space.extents[best]) best = axis;
  }
  return best;
}

}  // namespace

bool SuitsSideBySide(int64_t largest, int64_t total) {
  return largest < 2 * kWorkPerPiece && total - largest >= kWorkPerPiece && NumThreads() > 1;
}

bool SweepSideBySide(std::span<const Sweep> sweeps, std::span<const Space> spaces) {
  std::deque<Pass> passes;
  for (size_t i = 0; i < sweeps.size(); ++i)
    passes.emplace_back(sweeps[i], KernelFor(sweeps[i], spaces[i], false), false);
  ParallelFor(std::ssize(passes), [&](int64_t i) { passes[i].RunPiece(spaces[i]); });
  return std::ranges::all_of(passes, [](const Pass& pass) { return pass.is_clean.load(); });
}

bool Sweep::Over(const Space& space) const {
  const bool is_precise = loop.needs_precision || loop.ufunc != nullptr;
  Pass pass(*this, loop.ufunc != nullptr ? nullptr : KernelFor(*this, space, is_precise),
            is_precise);
  const int64_t work = space.Size() * loop.cost;
  outcome.work += work;
  // NumPy's integer loops may raise, for which they need this thread and its GIL.
  const bool may_raise = loop.ufunc != nullptr && In(loop.arrays[0], interp::kIntegers);
  const int axis = work >= 2 * kWorkPerPiece && !may_raise ? AxisToSplit(loop, space) : kNone;
  {
    std::optional<py::gil_scoped_release> released;
    if (work >= kWorkToReleaseGil && !may_raise) released.emplace();
    if (axis == kNone || NumThreads() == 1) {
      pass.RunPiece(space);
    } else {
      const int64_t grain = axis == space.inner() ? 256 : 1;
      const int64_t grains = space.extents[axis] / grain;
      const int64_t count = std::min({work / kWorkPerPiece, grains, kMaxPieces});
      ParallelFor(count, [&](int64_t index) {
        const int64_t first = grains * index / count * grain;
        const int64_t end =
            index + 1 == count ? space.extents[axis] : grains * (index + 1) / count * grain;
        Space piece(space);
        piece.Narrow(axis, first, end - first);
        pass.RunPiece(piece);
      });
    }
  }
  if (pass.has_redone) loop.needs_precision = true;
  return pass.is_clean;
}

}  // namespace seamjit::exec::fusion
