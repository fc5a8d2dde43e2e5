#include "exec/threaded/waves.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "exec/threads.h"

namespace seamjit::exec {
namespace {

using WaveClock = std::chrono::steady_clock;

// Work is in ops. A share that needs more than its fuel fails, so none can hang or delay a signal.
constexpr int64_t kShareFuel = int64_t{1} << 26;
constexpr int64_t kShareWork = int64_t{1} << 18;
constexpr int64_t kLaneWork = int64_t{1} << 24;
// Some ops are far slower than others. No result depends on where a wave ends.
constexpr std::chrono::milliseconds kLaneTime{20};
// What a thread saves in one wave stays in its cache.
constexpr int64_t kShareBytes = 64 << 10;
constexpr int64_t kColumnShareBytes = 2 << 20;
constexpr int64_t kLaneBytes = 512 << 10;
constexpr size_t kLaneShares = 256;

// Fresh pages would cost a short run more than it gains.
constexpr size_t kMostSpareBytes = 4 << 20;
thread_local std::vector<std::vector<char>> spare_buffers;

bool IsBelow(ir::Type type, Word a, Word b) {
  if (type == ir::Type::kI64) return a.integer < b.integer;
  if (type == ir::Type::kF64) return std::bit_cast<double>(a) < std::bit_cast<double>(b);
  using Halves = std::array<float, 2>;
  return std::bit_cast<Halves>(a)[0] < std::bit_cast<Halves>(b)[0];
}

int64_t WrappingSum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

}  // namespace

int64_t LeastShare(std::span<const Stripe> written) {
  constexpr int64_t kCacheLine = 64;
  int64_t least = 1;
  for (const Stripe& stripe : written) {
    if (stripe.rows > 1)
      least = std::max(least, kCacheLine / std::max<int64_t>(std::abs(stripe.step.begin), 1));
  }
  return least;
}

int64_t SavedPerPass(std::span<const Stripe> stripes, int64_t trips) {
  int64_t bytes = 0;
  for (const Stripe& stripe : stripes) {
    const auto width = [&](int64_t pass) { return stripe.At(pass).end - stripe.At(pass).begin; };
    bytes += stripe.rows * std::max({std::abs(stripe.step.begin), std::abs(stripe.step.end),
                                     width(0), width(trips - 1)});
  }
  return bytes;
}

Waves::Waves(const Task& task)
    : task_(task),
      arguments_(task.inputs.begin(), task.inputs.begin() + std::ssize(task.loop.carried)),
      lanes_(std::clamp<int64_t>(task.trips / task.least_share, 1, NumThreads())),
      saved_per_pass_(SavedPerPass(task.saved, task.trips)) {
  // These grow no more, so that a thread of the pool cannot throw.
  spare_buffers.reserve(lanes_.size());
  for (Lane& lane : lanes_) {
    lane.shares.reserve(kLaneShares);
    lane.words.resize(std::max({task.word_count, arguments_.size(),
                                ir::ThreadedLoop::kFirstScratch + (2 * task.scratches.size())}));
    lane.memory.Prepare(task.loop, task.scratches);
    if (!spare_buffers.empty()) {
      lane.saved = std::move(spare_buffers.back());
      spare_buffers.pop_back();
    }
    lane.results.reserve(kLaneShares * arguments_.size());
    if (saved_per_pass_ != 0)
      lane.saved.reserve(kLaneBytes + ShareBytes() + ((task.least_share + 1) * saved_per_pass_));
  }
}

Waves::~Waves() {
  for (Lane& lane : lanes_) {
    lane.saved.clear();
    if (lane.saved.capacity() <= kMostSpareBytes && spare_buffers.size() < spare_buffers.capacity())
      spare_buffers.push_back(std::move(lane.saved));
  }
}

int64_t Waves::ShareBytes() const {
  return task_.least_share > 1 ? kColumnShareBytes : kShareBytes;
}

int64_t Waves::ShareSize() const {
  constexpr int64_t kLeastSharesEach = 8;
  // The worker may run this many passes side by side in vectors, and what is left one at a time.
  constexpr int64_t kPassesInVectors = 32;
  const int64_t each = task_.trips / std::ssize(lanes_);
  const int64_t savable = ShareBytes() / std::max<int64_t>(saved_per_pass_, 1);
  if (task_.least_share > 1) {
    // Columns go in as few shares as may be, and as many for each thread.
    const int64_t widest =
        std::max<int64_t>(std::min(kShareFuel / 2 / task_.pass_cost, savable), 1);
    const int64_t count = std::ssize(lanes_) * ((each + widest - 1) / widest);
    return std::max(std::min((task_.trips + count - 1) / count, widest), task_.least_share);
  }
  const int64_t size = std::min({each / kLeastSharesEach, kShareWork / task_.pass_cost, savable});
  const bool fills_vectors =
      std::min({each / 2, kLaneWork / task_.pass_cost, savable}) >= kPassesInVectors;
  return fills_vectors ? std::max(size - (size % kPassesInVectors), kPassesInVectors)
                       : std::max<int64_t>(size, 1);
}

// Gives the bytes saved.
size_t Waves::Save(const Share& share) {
  std::vector<char>& saved = lanes_[share.lane].saved;
  for (const Stripe& stripe : task_.saved) {
    const MemorySpan hull = stripe.Hull(share.begin, share.end);
    for (int64_t row = 0; row < stripe.rows; ++row) {
      const int64_t offset = row * stripe.pitch;
      saved.insert(saved.end(), BytesAt(hull.begin + offset), BytesAt(hull.end + offset));
    }
  }
  return saved.size();
}

// Leaves the gaps between passes alone, since another of the program's threads may be using them.
void Waves::Restore(const Share& share) const {
  const char* saved = lanes_[share.lane].saved.data() + share.saved_at;
  for (const Stripe& stripe : task_.saved) {
    const MemorySpan hull = stripe.Hull(share.begin, share.end);
    for (int64_t row = 0; row < stripe.rows; ++row) {
      for (int64_t pass = share.begin; pass < share.end; ++pass) {
        const auto [begin, end] = stripe.At(pass);
        if (begin < end)
          std::memcpy(BytesAt(begin + (row * stripe.pitch)), saved + (begin - hull.begin),
                      end - begin);
      }
      saved += hull.end - hull.begin;
    }
  }
}

// Shares are claimed in order, and each that is claimed is run, so a wave leaves no hole.
void Waves::Work(size_t index, int64_t size) {
  Lane& lane = lanes_[index];
  for (int64_t work = 0; !is_closed_;) {
    const int64_t begin = next_.fetch_add(size);
    if (begin >= task_.trips) return;
    Share share{begin, std::min(begin + size, task_.trips), index, lane.saved.size(),
                lane.results.size()};
    const size_t saved = Save(share);
    lane.words[ir::ThreadedLoop::kBegin].integer = share.begin;
    lane.words[ir::ThreadedLoop::kEnd].integer = share.end;
    lane.memory.WriteOffsets(lane.words.data() + ir::ThreadedLoop::kFirstScratch);
    WorkerContext context{};
    context.memory = &lane.memory;
    context.runtime_fuel = kShareFuel;
    context.fuel = kShareFuel;
    context.words = lane.words.data();
    context.inputs = task_.inputs.data();
    context.constants = task_.constants;
    const auto started = WaveClock::now();
    share.returned = task_.worker(&context);
    lane.worker_time += WaveClock::now() - started;
    share.work = (2 * kShareFuel) - context.fuel - context.runtime_fuel +
                 ((share.end - share.begin) * task_.loop.own_cost);
    lane.results.insert(lane.results.end(), lane.words.begin(),
                        lane.words.begin() + std::ssize(arguments_));
    lane.shares.push_back(share);
    work += share.work;
    if (!share.returned || work >= kLaneWork || lane.worker_time >= kLaneTime ||
        saved >= kLaneBytes || lane.shares.size() == kLaneShares) {
      is_closed_ = true;
    }
  }
}

bool Waves::Commit(const Share& share) {
  if (!share.returned) return false;
  using Role = ir::ThreadedLoop::Role;
  const std::vector<ir::ThreadedLoop::Carried>& carried = task_.loop.carried;
  for (size_t i = 0; i < carried.size(); ++i) {
    const int64_t total = arguments_[i].integer;
    if (carried[i].role == Role::kSum && task_.loop.checks_sums &&
        (total > ir::kLargestPartialSum || total < -ir::kLargestPartialSum)) {
      return false;
    }
  }
  const Word* results = lanes_[share.lane].results.data() + share.results_at;
  const auto wins = [&](size_t i) {
    return carried[i].role == Role::kLeast ? IsBelow(carried[i].type, results[i], arguments_[i])
                                           : IsBelow(carried[i].type, arguments_[i], results[i]);
  };
  // Followers go first, while their extremes are still the old ones.
  for (size_t i = 0; i < carried.size(); ++i) {
    if (carried[i].role == Role::kFollower && wins(carried[i].extreme)) arguments_[i] = results[i];
  }
  for (size_t i = 0; i < carried.size(); ++i) {
    switch (carried[i].role) {
      case Role::kCounter:
      case Role::kLastValue:
        arguments_[i] = results[i];
        break;
      case Role::kSum:
        arguments_[i].integer = WrappingSum(arguments_[i].integer, results[i].integer);
        break;
      case Role::kFlag:
        if (results[i].integer != task_.inputs[i].integer) arguments_[i] = results[i];
        break;
      case Role::kAll:
        if (arguments_[i].integer != 0 && results[i].integer != task_.inputs[i].integer)
          arguments_[i] = results[i];
        break;
      case Role::kLeast:
      case Role::kMost:
        if (wins(i)) arguments_[i] = results[i];
        break;
      case Role::kFollower:
        break;
    }
  }
  done_ = share.end;
  return true;
}

void Waves::SettleScratches(bool keeps_stores) {
  for (size_t i = 0; keeps_stores && i < lanes_.size(); ++i) {
    lanes_[i].memory.WriteBackOver(lanes_[0].memory);
  }
  for (Lane& lane : lanes_) lane.memory.ClearStamps();
}

// The quickest thread shows what the work would have taken with nothing saved and no waiting.
void Waves::NoteGain(std::chrono::duration<double> elapsed) {
  double total = 0;
  double least_per_op = HUGE_VAL;
  for (const Lane& lane : lanes_) {
    double work = 0;
    for (const Share& share : lane.shares) work += static_cast<double>(share.work);
    if (work > 0) least_per_op = std::min(least_per_op, lane.worker_time.count() / work);
    total += work;
  }
  seconds_gained_ += (total * least_per_op) - elapsed.count();
}

int64_t Waves::Run() {
  const int64_t start = done_;
  const int64_t size = ShareSize();
  const std::vector<Word> at_start = arguments_;
  std::vector<Share> shares;
  shares.reserve(kLaneShares * lanes_.size());
  next_ = start;
  is_closed_ = false;
  const auto started = WaveClock::now();
  ParallelFor(std::ssize(lanes_), [this, size](int64_t lane) { Work(lane, size); });
  NoteGain(WaveClock::now() - started);
  for (const Lane& lane : lanes_)
    shares.insert(shares.end(), lane.shares.begin(), lane.shares.end());
  std::ranges::sort(shares, {}, &Share::begin);
  int64_t work = 0;
  auto share = shares.begin();
  for (; share != shares.end() && Commit(*share); ++share) work += share->work;
  if (done_ != start) task_.pass_cost = std::max<int64_t>(work / (done_ - start), 1);
  if (share != shares.end()) {
    // Shorter shares may have fuel enough.
    has_failed_ = size <= task_.least_share || share->work < kShareFuel;
    task_.pass_cost = kShareFuel;
    // A thread's scratch arrays do not remember what they held after each share.
    if (!task_.scratches.empty()) {
      std::ranges::copy(at_start, arguments_.begin());
      done_ = start;
      share = shares.begin();
    }
  }
  SettleScratches(share == shares.end());
  for (; share != shares.end(); ++share) Restore(*share);
  for (Lane& lane : lanes_) {
    lane.shares.clear();
    lane.results.clear();
    lane.saved.clear();
    lane.worker_time = {};
  }
  return work;
}

}  // namespace seamjit::exec
