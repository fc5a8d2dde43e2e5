// Reloads, interrupts and errors, as calls through a handle meet them.
#include <doctest/doctest.h>
#include <seamjit/host.h>

#include <chrono>
#include <cstdint>
#include <stop_token>
#include <string>

#include "errors.h"
#include "isolation.h"

using namespace seamjit::testing;
using namespace std::chrono_literals;
using seamjit::Host;

namespace {

constexpr const char* kSettle = R"(
def settle(x, steps):
    while steps != 0:
        x = 0.5 * x + 1.0
        steps -= 1
    return x
)";

}  // namespace

TEST_CASE("after a failed reload the old version still compiles, and shows its own lines") {
  const TemporaryFolder folder;
  const auto script = Host().load(folder.Write("law.py", "def f(x):\n    return 6.0 / x\n"));
  const auto f = script.function<double(double)>("f");
  folder.Write("law.py", "def f(x):\n    return 8.0 / x\nraise OSError\n");
  CHECK(ErrorOf([&] { script.reload(); }).type() == "OSError");
  f.compile(1);
  CHECK(f(2) == 3);
  CHECK(f.stats().native_entries == 1);
  CHECK(Mentions(ErrorOf([&] { f(0); }).traceback(), "return 6.0 / x"));

  folder.Write("law.py", "def f(x):\n    return 8.0 / x\n");
  script.reload();
  CHECK(f(2) == 4);
}

TEST_CASE("scripts of one name each compile from their own source") {
  const Host host;
  const auto first = host.load_string("def f(x): return 1.0 / x").function<double(double)>("f");
  const auto second = host.load_string("def f(x): return 2.0 / x").function<double(double)>("f");
  first.compile(1);
  CHECK(first(1) + second(1) == 3);
  CHECK(first.stats().native_entries == 1);
  CHECK(Mentions(ErrorOf([&] { first(0); }).traceback(), "1.0 / x"));
}

TEST_CASE("a reload's top-level code sees what C++ has set") {
  const auto script = Host().load_string("");
  script.set("gain", 4);
  script.reload_string("twice = 2 * gain");
  CHECK(script.get<int>("twice") == 8);
}

TEST_CASE("a deadline stops machine code, and the handle works afterwards") {
  const auto settle = Host().load_string(kSettle).function<double(double, int64_t)>("settle");
  settle.compile(0, 1);
  for (int round = 0; round < 3; ++round) {
    CHECK(settle(0, 2) == 1.5);
    const seamjit::Deadline deadline(20ms);
    CHECK(ErrorOf([&] { settle(0, -1); }).type() == "DeadlineExceeded");
    CHECK(ErrorOf([&] { settle(0, 2); }).type() == "DeadlineExceeded");
  }
  CHECK(settle.stats().native_entries >= 4);
}

TEST_CASE("a deadline that falls while compiling does not spoil the compilation") {
  const auto settle = Host().load_string(kSettle).function<double(double, int64_t)>("settle");
  for (int round = 0; round < 200 && settle.stats().compilations == 0; ++round) {
    const seamjit::Deadline deadline(10ms);
    CHECK(ErrorOf([&] { settle(0, -1); }).type() == "DeadlineExceeded");
  }
  CHECK(settle.stats().compilations > 0);
  CHECK(settle(0, 1'000'000) == 2);
}

TEST_CASE("a cancellation passes through a registered function") {
  const Host host;
  const auto settle = host.load_string(kSettle).function<double(double, int64_t)>("settle");
  std::stop_source source;
  host.def("stop_and_settle", [&source, settle] {
    source.request_stop();
    return settle(0, -1);
  });
  const auto outer = host.load_string(R"(
import host
def outer():
    try:
        return host.stop_and_settle()
    except Exception:
        return 0.0
)")
                         .function<double()>("outer");
  const seamjit::Cancellation cancellation(source.get_token());
  CHECK(ErrorOf(outer).type() == "Cancelled");
}

TEST_CASE("a compiled function can print and call sys.exit") {
  const auto count = Host()
                         .load_string(R"(
import sys
def count(n):
    total = 0
    for i in range(n):
        total += i
    print(total)
    sys.exit("done")
)")
                         .function<void(int)>("count");
  count.compile(1);
  const seamjit::OutputCapture capture;
  CHECK_THROWS_WITH(count(5), "SystemExit: done");
  CHECK(capture.out() == "10\n");
  CHECK(count.stats().native_entries > 0);
}
