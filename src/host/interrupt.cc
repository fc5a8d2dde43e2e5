#include "seamjit/interrupt.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/watchdog.h"
#include "seamjit/error.h"

namespace seamjit {
namespace {

host::Clock::time_point TimeAfter(std::chrono::duration<double> wait) {
  if (std::isnan(wait.count())) throw Error("ValueError", "a deadline cannot be NaN");
  // A longer wait could overflow the clock.
  constexpr std::chrono::duration<double> kLongest = std::chrono::years(100);
  return host::Clock::now() +
         std::chrono::duration_cast<host::Clock::duration>(std::clamp(wait, {}, kLongest));
}

}  // namespace

Deadline::Deadline(std::chrono::steady_clock::time_point when)
    : watch_(std::make_unique<host::Watch>(host::Watch::Cause::kDeadline, when)) {}

Deadline::Deadline(std::chrono::duration<double> from_now) : Deadline(TimeAfter(from_now)) {}

Deadline::~Deadline() = default;

Cancellation::Cancellation(std::stop_token token)
    : watch_(std::make_unique<host::Watch>(host::Watch::Cause::kCancelled,
                                           host::Clock::time_point::max())),
      on_stop_(std::move(token), Fire{watch_.get()}) {}

Cancellation::~Cancellation() = default;

void Cancellation::Fire::operator()() const { watch->Fire(); }

}  // namespace seamjit
