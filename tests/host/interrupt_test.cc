#include <doctest/doctest.h>
#include <seamjit/host.h>

#include <chrono>
#include <cmath>
#include <latch>
#include <string>
#include <thread>

#include "errors.h"

using namespace seamjit::testing;
using namespace std::chrono_literals;
using seamjit::Cancellation;
using seamjit::Deadline;
using seamjit::Host;

namespace {

constexpr const char* kSomeWork = "for i in range(100_000): pass";

std::string OutcomeWithin(std::chrono::milliseconds limit, const std::string& source) {
  const Host host;
  const Deadline deadline(limit);
  return ErrorOf([&] { host.load_string(source); }).type();
}

}  // namespace

TEST_CASE("a deadline stops a script, and says where it was") {
  const Host host;
  const Deadline deadline(50ms);
  const seamjit::Error error = ErrorOf([&] { host.load_string("while True: pass", "spin"); });
  CHECK(std::string(error.what()) == "DeadlineExceeded: the call ran past its deadline");
  CHECK(Mentions(error.traceback(), "seamjit.DeadlineExceeded"));
}

TEST_CASE("a script cannot swallow its deadline") {
  for (const std::string decorator : {"", "@seamjit.jit"}) {
    for (const std::string caught : {"Exception", "BaseException", "BaseException as error"}) {
      CAPTURE(decorator);
      CAPTURE(caught);
      std::string source = "import seamjit\n" + decorator + R"(
def spin(x):
    while True:
        try:
            while x > 0:
                x = x * 0.5 + 1
        except )";
      source += caught + ": pass\nspin(1.0)";
      CHECK(OutcomeWithin(30ms, source) == "DeadlineExceeded");
    }
  }
}

TEST_CASE("nothing stays pending after a scope") {
  const Host host;
  {
    const Deadline deadline(0ms);
    std::this_thread::sleep_for(50ms);
  }
  CHECK_NOTHROW(host.load_string(kSomeWork));
  CHECK(OutcomeWithin(5ms, "while True: pass") == "DeadlineExceeded");
  CHECK_NOTHROW(host.load_string("import time; time.sleep(0.05)"));
}

TEST_CASE("scopes nest, and one that has fired refuses every call") {
  const Host host;
  std::stop_source source;
  const Cancellation outer(source.get_token());
  CHECK(OutcomeWithin(5ms, "while True: pass") == "DeadlineExceeded");
  CHECK_NOTHROW(host.load_string(kSomeWork));
  source.request_stop();
  CHECK(OutcomeWithin(1h, "pass") == "Cancelled");
  CHECK(ErrorOf([&] { host.load_string("pass"); }).type() == "Cancelled");
}

TEST_CASE("a deadline may be in the past or endless, but not NaN") {
  const Host host;
  CHECK(OutcomeWithin(-1ms, "pass") == "DeadlineExceeded");
  CHECK(OutcomeWithin(std::chrono::milliseconds::max(), kSomeWork) == "no error");
  CHECK(ErrorOf([] { const Deadline deadline(NAN * 1s); }).type() == "ValueError");
}

TEST_CASE("a cancellation stops its own thread and no other") {
  const Host host;
  std::latch started(1);
  host.on_output([&](auto /*stream*/, std::string_view text) {
    if (text == "go") started.count_down();
  });
  std::string outcome;
  std::jthread worker([&](std::stop_token token) {
    const Cancellation cancellation(std::move(token));
    outcome = ErrorOf([&] { host.load_string("print('go')\nwhile True: pass"); }).type();
  });
  started.wait();
  worker.request_stop();
  CHECK_NOTHROW(host.load_string(kSomeWork));
  worker.join();
  host.on_output(nullptr);
  CHECK(outcome == "Cancelled");
}
