#include "exec/threads.h"

#include <pthread.h>
#include <sched.h>

#include <Eigen/ThreadPool>
#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <deque>
#include <fstream>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

namespace seamjit::exec {
namespace {

// Waking a thread takes longer than many kernels do, so a helper waits this long for the next one.
constexpr std::chrono::microseconds kLinger{300};

int AllowedCores() {
  cpu_set_t cores;
  int count = sched_getaffinity(0, sizeof(cores), &cores) == 0
                  ? CPU_COUNT(&cores)
                  : static_cast<int>(std::thread::hardware_concurrency());
  double quota = 0;
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) count = std::min(count, static_cast<int>(std::ceil(quota / period)));
  return std::max(count, 1);
}

std::atomic<int> thread_count = 0;
thread_local int64_t shared_jobs = 0;

// One caller's work. Each thread starts on its own share, and then takes from the others'.
class Job {
 public:
  Job(int64_t count, int threads, const std::function<void(int64_t)>& body)
      : shares_(threads), body_(body) {
    for (int i = 0; i < threads; ++i) {
      shares_[i].next = count * i / threads;
      shares_[i].end = count * (i + 1) / threads;
    }
    std::fegetenv(&float_modes_);
  }

  void Work(size_t thread) {
    if (thread != 0) std::fesetenv(&float_modes_);
    for (size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(thread + i) % shares_.size()];
      for (int64_t index = share.next++; index < share.end; index = share.next++) body_(index);
    }
  }

 private:
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };
  std::vector<Share> shares_;
  std::fenv_t float_modes_;  // The caller's rounding and flushing, which a library may have set.
  const std::function<void(int64_t)>& body_;
};

class Team {
 public:
  // A pool that fails to start all its threads waits for ever on the others, so each has only one.
  explicit Team(int helpers) : is_awake_(helpers) {
    try {
      while (std::ssize(pools_) < helpers) pools_.emplace_back(1, /*allow_spinning=*/false);
    } catch (const std::system_error&) {
      // Those that did start take the others' shares.
      return;
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(is_awake_.size()) + 1; }

  void Run(Job& job) {
    job_ = &job;
    ++jobs_started_;
    for (size_t helper = 0; helper < pools_.size(); ++helper) {
      if (!is_awake_[helper].exchange(true))
        pools_[helper].Schedule([this, helper] { Help(helper); });
    }
    job.Work(0);
    job_ = nullptr;
    while (working_ != 0) std::this_thread::yield();
  }

 private:
  void Help(size_t helper) {
    uint64_t seen = 0;
    for (auto deadline = std::chrono::steady_clock::now() + kLinger;
         std::chrono::steady_clock::now() < deadline;) {
      if (jobs_started_ == seen) continue;
      seen = jobs_started_;
      ++working_;
      if (Job* job = job_) job->Work(helper + 1);
      --working_;
      deadline = std::chrono::steady_clock::now() + kLinger;
    }
    is_awake_[helper] = false;
  }

  std::atomic<Job*> job_ = nullptr;
  std::atomic<uint64_t> jobs_started_ = 0;
  std::atomic<int> working_ = 0;
  std::vector<std::atomic<bool>> is_awake_;
  std::deque<Eigen::ThreadPool> pools_;  // Last, so that their threads end first.
};

// Whoever sets `team_is_taken` may use the team. It is never freed at exit or after a fork, when
// its threads may be gone.
std::atomic<bool> team_is_taken = false;
Team* team = nullptr;

bool PrepareTeam(int threads) try {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    team = nullptr;
    team_is_taken = false;
  });
  if (team != nullptr && team->size() != threads) delete std::exchange(team, nullptr);
  if (team == nullptr) team = new Team(threads - 1);
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

int NumThreads() {
  if (thread_count == 0) thread_count = AllowedCores();
  return thread_count;
}

void SetNumThreads(int count) { thread_count = count; }

int64_t SharedJobs() { return shared_jobs; }

void ParallelFor(int64_t count, const std::function<void(int64_t)>& body) {
  const int threads = NumThreads();
  std::optional<Job> job;
  if (count > 1 && threads > 1) job.emplace(count, threads, body);
  const bool has_team = job && !team_is_taken.exchange(true);
  if (has_team && PrepareTeam(threads)) {
    team->Run(*job);
    ++shared_jobs;
  } else {
    for (int64_t index = 0; index < count; ++index) body(index);
  }
  if (has_team) team_is_taken = false;
}

}  // namespace seamjit::exec
