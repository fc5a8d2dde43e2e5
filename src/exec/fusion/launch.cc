#include "exec/fusion/launch.h"

#include <cstring>

#include "exec/faults.h"
#include "exec/fusion/element_text.h"
#include "exec/fusion/inner_loops.h"
#include "exec/fusion/quick_launch.h"
#include "exec/fusion/sweep.h"
#include "exec/kernels/array_kernels.h"
#include "exec/runtime/array_pool.h"
#include "interp/error_state.h"

namespace seamjit::exec::fusion {
namespace {

// A longer row is reduced in runs, whose results are reduced in turn, which is as accurate as
// NumPy's pairwise sums. The runs do not depend on the number of threads.
constexpr int64_t kRunLength = 512;

class Scratch {
 public:
  explicit Scratch(npy_intp bytes) {
    const npy_intp stride = 1;
    array_ = TakeArray(interp::kUint8, 1, &bytes, &stride, false);
    if (array_ == nullptr) throw std::bad_alloc();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (!TryRecycle(array_)) Py_DECREF(array_);
  }
  [[nodiscard]] char* data() const {
    return PyArray_BYTES(reinterpret_cast<PyArrayObject*>(array_));
  }

 private:
  PyObject* array_;
};

FusedLoop& CombinerOf(FusedLoop& loop) {
  if (!loop.combiner) {
    loop.combiner = std::make_unique<FusedLoop>();
    loop.combiner->nodes = {{.role = Node::Role::kArray, .dtype = loop.arrays[0], .number = 1}};
    loop.combiner->outputs = {{0, loop.outputs[0].reduction}};
    loop.combiner->arrays = {loop.arrays[0], loop.arrays[0]};
  }
  return *loop.combiner;
}

void FillWithIdentity(const FusedLoop& loop, const Space& space) {
  interp::Word identity = IdentityOf(loop.outputs[0].reduction, loop.arrays[0]);
  const Space::Array& output = space.arrays[0];
  constexpr int64_t kNoStrides[Space::kMaxAxes] = {};
  int64_t extents[Space::kMaxAxes];
  for (int axis = 0; axis < space.rank; ++axis)
    extents[axis] = output.strides[axis] == 0 ? 1 : space.extents[axis];
  CopyElements(InfoOf(loop.arrays[0]).size, space.rank, extents, {output.data, output.strides},
               {reinterpret_cast<char*>(&identity), kNoStrides});
}

void Run(const Sweep& sweep, Space& space);

bool ReduceInRuns(const Sweep& sweep, const Space& space) {
  const int inner = space.inner();
  const int64_t item_size = InfoOf(sweep.loop.arrays[0]).size;
  const int64_t whole_runs = space.extents[inner] / kRunLength;
  const int64_t rest = space.extents[inner] % kRunLength;
  Space partial(space.rank, 2);
  std::copy_n(space.extents, space.rank, partial.extents);
  partial.extents[inner] = whole_runs + (rest != 0 ? 1 : 0);
  partial.arrays[0] = space.arrays[0];
  const Scratch results(partial.Size() * item_size);
  partial.MakeDense(1, results.data(), item_size);

  const auto reduce = [&](int64_t first_run, int64_t runs, int64_t length) {
    if (runs == 0 || length == 0) return true;
    Space part(space);
    part.Narrow(inner, first_run * kRunLength, runs * length);
    part.SplitRows(runs, length);
    part.arrays[0] = partial.arrays[1];
    part.arrays[0].data += first_run * item_size;
    part.arrays[0].strides[inner + 1] = 0;
    part.Coalesce();
    return sweep.Over(part);
  };
  if (!reduce(0, whole_runs, kRunLength) || !reduce(whole_runs, 1, rest)) return false;
  // The combiner's errors are the reduction's, wherever it records them.
  Outcome combined;
  Run({CombinerOf(sweep.loop), nullptr, combined}, partial);
  if (combined.has_errors) {
    if (!std::exchange(sweep.outcome.has_errors, true)) sweep.outcome.errors.fill(0);
    sweep.outcome.errors[sweep.loop.nodes.size()] |= combined.errors[1];
  }
  return true;
}

bool TryRun(const Sweep& sweep, const Space& space) {
  if (!sweep.loop.reduces()) return sweep.Over(space);
  const int64_t* strides = space.arrays[0].strides;
  if (strides[space.inner()] != 0 || sweep.loop.reduces_in_order()) {
    FillWithIdentity(sweep.loop, space);
    return sweep.Over(space);
  }
  const bool is_one_run = space.extents[space.inner()] < 2 * kRunLength &&
                          std::count(strides, strides + space.rank, 0) == 1;
  return is_one_run ? sweep.Over(space) : ReduceInRuns(sweep, space);
}

void Run(const Sweep& sweep, Space& space) {
  space.Coalesce();
  while (!TryRun(sweep, space)) sweep.loop.needs_precision = true;
}

void DropIgnoredErrors(const FusedLoop& loop, Outcome& outcome) {
  if (!outcome.has_errors) return;
  int ignored = 0;
  for (const int error : {interp::kDivideError, interp::kOverflowError, interp::kInvalidError}) {
    if (interp::IgnoresErrors(error)) ignored |= error;
  }
  outcome.has_errors = false;
  for (size_t node = 0; node <= loop.nodes.size(); ++node) {
    // A sum in another order may overflow where NumPy's does not.
    outcome.errors[node] &= ~ignored | (node == loop.nodes.size() ? interp::kOverflowError : 0);
    outcome.has_errors |= outcome.errors[node] != 0;
  }
}

// Whether it is done.
bool StoreVisibly(Sweep sweep, Space& space) {
  const FusedLoop& loop = sweep.loop;
  const int64_t item_size = InfoOf(loop.arrays[0]).size;
  const Space::Array target = space.arrays[0];
  const MemorySpan written = space.SpanOf(0, item_size);
  bool is_direct = !loop.needs_buffer && (!loop.may_warn || interp::WarningsRunNoUserCode());
  for (size_t i = 1; i < space.array_count && is_direct; ++i) {
    const Space::Array& input = space.arrays[i];
    if (input.data == target.data && InfoOf(loop.arrays[i]).size == item_size &&
        std::equal(target.strides, target.strides + space.rank, input.strides)) {
      sweep.is_in_place = loop.may_warn;
    } else {
      is_direct = !written.Overlaps(space.SpanOf(i, InfoOf(loop.arrays[i]).size));
    }
  }
  if (is_direct) {
    Run(sweep, space);
    DropIgnoredErrors(loop, sweep.outcome);
    return true;
  }
  sweep.is_in_place = false;
  const Scratch buffer(space.Size() * item_size);
  space.MakeDense(0, buffer.data(), item_size);
  Space merged(space);
  Run(sweep, merged);
  DropIgnoredErrors(loop, sweep.outcome);
  if (sweep.outcome.has_errors) return false;
  CopyInParallel(item_size, space.rank, space.extents, {target.data, target.strides},
                 {buffer.data(), space.arrays[0].strides});
  return true;
}

// Returns where the scalars start.
const interp::Word* ReadSpace(const interp::Word* word, Space& space) {
  for (int axis = 0; axis < space.rank; ++axis) space.extents[axis] = (word++)->integer;
  for (size_t i = 0; i < space.array_count; ++i) {
    space.arrays[i].data = static_cast<char*>((word++)->pointer);
    for (int axis = 0; axis < space.rank; ++axis) space.arrays[i].strides[axis] = (word++)->integer;
  }
  return word;
}

}  // namespace

bool TryLaunchSideBySide(FusedLoop& first, const interp::Word* words, Outcome& outcome) {
  int64_t largest = 0;
  int64_t total = 0;
  const interp::Word* word = words;
  for (size_t i = 0; i <= first.companions.size(); ++i) {
    const FusedLoop& loop = i == 0 ? first : *first.companions[i - 1];
    int64_t work = loop.cost;
    for (int axis = 0; axis < loop.rank; ++axis) work *= word[axis].integer;
    if (work == 0 || loop.needs_precision || loop.calls_scipy) return false;
    largest = std::max(largest, work);
    total += work;
    word += loop.word_count;
  }
  if (!SuitsSideBySide(largest, total)) return false;
  std::vector<Sweep> sweeps;
  std::vector<Space> spaces;
  for (size_t i = 0; i <= first.companions.size(); ++i) {
    FusedLoop& loop = i == 0 ? first : *first.companions[i - 1];
    sweeps.push_back(
        {loop, ReadSpace(words, spaces.emplace_back(loop.rank, loop.arrays.size())), outcome});
    spaces.back().Coalesce();
    words += loop.word_count;
  }
  outcome.work += total;
  Attempt([&] { outcome.done = SweepSideBySide(sweeps, spaces); });
  return outcome.done;
}

void Launch(FusedLoop& loop, interp::Word* words, Outcome& outcome) {
  Space space(loop.rank, loop.arrays.size());
  const interp::Word* word = ReadSpace(words, space);
  interp::Word total = {};
  if (loop.reduces() && space.arrays[0].data == nullptr)
    space.arrays[0].data = reinterpret_cast<char*>(&total);
  const Sweep sweep{loop, word, outcome};
  outcome.fault = Attempt([&] {
    if (loop.calls_scipy && !SpecialFunctionsAreSilent()) return;
    if (space.Size() == 0) {
      if (loop.reduces()) FillWithIdentity(loop, space);
      outcome.done = true;
    } else if (loop.stores_visibly) {
      outcome.done = StoreVisibly(sweep, space);
    } else {
      Run(sweep, space);
      DropIgnoredErrors(loop, outcome);
      outcome.done = !outcome.has_errors && (loop.ufunc == nullptr || PyErr_Occurred() == nullptr);
      if (!outcome.done) PyErr_Clear();
      RememberLaunch(loop, words, space);
    }
  });
  words[0] = total;
}

}  // namespace seamjit::exec::fusion
