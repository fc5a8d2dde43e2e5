#include "exec/threaded/stripes.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "interp/python.h"

namespace seamjit::exec {
namespace {

// Beyond any address, and far enough from overflow to add a few.
constexpr int64_t kFarthestAddress = int64_t{1} << 58;

bool HasOtherThreads() {
  PyThreadState* own = PyGILState_GetThisThreadState();
  return PyInterpreterState_ThreadHead(PyInterpreterState_Main()) != own ||
         PyThreadState_Next(own) != nullptr;
}

// Any other memory could be mapped by another process, or belong to a thread of the application.
bool IsNumPysMemory(PyArrayObject* array) {
  while (PyArray_BASE(array) != nullptr && PyArray_Check(PyArray_BASE(array)))
    array = reinterpret_cast<PyArrayObject*>(PyArray_BASE(array));
  return PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA);
}

class StripeFinder {
 public:
  StripeFinder(const ir::ThreadedLoop& loop, std::span<const interp::Word> inputs, int64_t trips)
      : loop_(loop), inputs_(inputs), trips_(trips) {}

  std::optional<Stripe> Of(const ir::Footprint& footprint) {
    Line within = Evaluate(footprint.address, footprint.ranges.size() + 1);
    // A variable that steps over all the passes at once picks a row.
    Line across(within.size());
    const int64_t width = MultiplyAdd(0, std::abs(within[1]), trips_);
    int64_t pitch = 0;
    for (size_t i = 2; width != 0 && i < within.size(); ++i) {
      if (std::abs(within[i]) < width) continue;
      std::swap(within[i], across[i]);
      pitch = std::gcd(pitch, across[i]);
    }
    const Line least = Extreme(footprint, within, -1);
    const Line most = Extreme(footprint, within, 1);
    for (const Line& line : {least, most}) MultiplyAdd(line[0], line[1], trips_);
    const Line top = Extreme(footprint, across, -1);
    const Line bottom = Extreme(footprint, across, 1);
    const int64_t first_row = std::min(top[0], MultiplyAdd(top[0], top[1], trips_ - 1));
    const int64_t last_row = std::max(bottom[0], MultiplyAdd(bottom[0], bottom[1], trips_ - 1));
    if (is_out_of_range_) return std::nullopt;
    Stripe stripe{{least[0] + first_row, most[0] + first_row + footprint.bytes},
                  {least[1], most[1]}};
    if (last_row > first_row) {
      stripe.rows = ((last_row - first_row) / pitch) + 1;
      stripe.pitch = pitch;
    }
    return stripe;
  }

  [[nodiscard]] bool MayRestore(const ir::Footprint& footprint, MemorySpan span) const {
    auto* owner = static_cast<PyObject*>(InputFor(footprint.owner).pointer);
    if (owner == nullptr || !PyArray_CheckExact(owner)) return false;
    auto* array = reinterpret_cast<PyArrayObject*>(owner);
    // Restoring a stripe would also undo what another of the user's threads wrote in it.
    const bool is_private = Py_REFCNT(owner) == 1 && PyArray_BASE(array) == nullptr;
    if (!is_private && !loop_.ignores_cost && HasOtherThreads()) return false;
    if (!IsNumPysMemory(array)) return false;
    const MemorySpan whole = SpanOf(PyArray_DATA(array), PyArray_NDIM(array), PyArray_DIMS(array),
                                    PyArray_STRIDES(array), PyArray_ITEMSIZE(array));
    return whole.begin <= span.begin && span.end <= whole.end;
  }

 private:
  // A constant, then the coefficient of each variable.
  using Line = std::vector<int64_t>;

  [[nodiscard]] interp::Word InputFor(ir::ValueId value) const {
    return inputs_[loop_.InputNumber(value)];
  }

  int64_t MultiplyAdd(int64_t sum, int64_t a, int64_t b) {
    const __int128_t result = sum + (static_cast<__int128_t>(a) * b);
    is_out_of_range_ |= result > kFarthestAddress || result < -kFarthestAddress;
    return is_out_of_range_ ? 0 : static_cast<int64_t>(result);
  }

  Line Evaluate(const ir::Polynomial& polynomial, size_t variables) {
    Line line(variables + 1);
    for (const auto& [term, coefficient] : polynomial) {
      int64_t product = coefficient;
      for (const ir::ValueId factor : term.factors)
        product = MultiplyAdd(0, product, InputFor(factor).integer);
      line[term.variable + 1] = MultiplyAdd(line[term.variable + 1], product, 1);
    }
    return line;
  }

  // Takes each variable but the pass, last first, to the end of its range that `sign` favours.
  Line Extreme(const ir::Footprint& footprint, Line line, int sign) {
    for (size_t variable = footprint.ranges.size(); variable > 0; --variable) {
      const int64_t coefficient = line[variable + 1];
      if (sign * coefficient <= 0) continue;
      Line last = Evaluate(footprint.ranges[variable - 1], variable);
      --last[0];
      for (size_t i = 0; i < last.size(); ++i) line[i] = MultiplyAdd(line[i], coefficient, last[i]);
    }
    return line;
  }

  const ir::ThreadedLoop& loop_;
  std::span<const interp::Word> inputs_;
  int64_t trips_;
  bool is_out_of_range_ = false;
};

// Whether all that a pass of `a` covers is behind all that any later pass of `b` does.
bool StaysBehind(const Stripe& a, const Stripe& b, int64_t trips, bool ascends) {
  if (ascends ? std::min(b.step.begin, b.step.end) < 0 : std::max(b.step.begin, b.step.end) > 0)
    return false;
  const auto holds = [&](int64_t pass) {
    return ascends ? a.At(pass).end <= b.At(pass + 1).begin
                   : b.At(pass + 1).end <= a.At(pass).begin;
  };
  return holds(0) && holds(trips - 2);
}

bool PassesAreApart(const Stripe& a, Stripe b, int64_t trips) {
  if (const int64_t pitch = std::max(a.pitch, b.pitch); pitch != 0) {
    if (a.pitch != b.pitch && std::min(a.pitch, b.pitch) != 0) return false;
    // Rows that do not overlap are all alike, so take the row of `b` that is nearest to that of
    // `a`.
    int64_t distance = (b.first.begin - a.first.begin) % pitch;
    if (2 * std::abs(distance) > pitch) distance -= distance > 0 ? pitch : -pitch;
    const int64_t shift = a.first.begin + distance - b.first.begin;
    b.first = {b.first.begin + shift, b.first.end + shift};
    const MemorySpan one = a.Hull(0, trips);
    const MemorySpan other = b.Hull(0, trips);
    if (std::max(one.end, other.end) - std::min(one.begin, other.begin) > pitch) return false;
  }
  const bool ascends = a.step.begin > 0;
  return StaysBehind(a, b, trips, ascends) && StaysBehind(b, a, trips, ascends);
}

// Joins neighbours, such as the parts of a complex number.
void AddStripe(std::vector<Stripe>& stripes, const Stripe& added) {
  for (Stripe& known : stripes) {
    if (known.step.begin == added.step.begin && known.step.end == added.step.end &&
        known.rows == added.rows && known.pitch == added.pitch &&
        known.step.begin == known.step.end && known.first.begin <= added.first.end &&
        added.first.begin <= known.first.end) {
      known.first = {std::min(known.first.begin, added.first.begin),
                     std::max(known.first.end, added.first.end)};
      return;
    }
  }
  stripes.push_back(added);
}

}  // namespace

MemorySpan Stripe::Hull(int64_t begin, int64_t end) const {
  const intptr_t least = std::min(At(begin).begin, At(end - 1).begin);
  return {least, std::max({least, At(begin).end, At(end - 1).end})};
}

MemorySpan Stripe::Whole(int64_t trips) const {
  const MemorySpan row = Hull(0, trips);
  return {row.begin, row.end + ((rows - 1) * pitch)};
}

std::optional<std::vector<Stripe>> WrittenStripes(const ir::ThreadedLoop& loop,
                                                  std::span<const interp::Word> inputs,
                                                  int64_t trips) {
  StripeFinder finder(loop, inputs, trips);
  std::vector<Stripe> all;
  std::vector<Stripe> written;
  for (const ir::Footprint& footprint : loop.footprints) {
    const std::optional<Stripe> stripe = finder.Of(footprint);
    if (!stripe) return std::nullopt;
    all.push_back(*stripe);
    if (!footprint.is_store) continue;
    if (loop.can_fail && !finder.MayRestore(footprint, stripe->Whole(trips))) return std::nullopt;
    AddStripe(written, *stripe);
  }
  for (const auto& [store, other] : loop.rivals) {
    const bool may_meet =
        store == other || all[store].Whole(trips).Overlaps(all[other].Whole(trips));
    if (may_meet && !PassesAreApart(all[store], all[other], trips)) return std::nullopt;
  }
  return written;
}

}  // namespace seamjit::exec
