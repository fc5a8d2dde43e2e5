// Handles and globals, for everything but arrays.
#include <doctest/doctest.h>
#include <malloc.h>
#include <seamjit/host.h>

#include <atomic>
#include <thread>

#include "errors.h"
#include "warm.h"

using namespace seamjit::testing;
using seamjit::Host;

TEST_CASE("numbers and tuples cross in both directions") {
  const auto script = Host().load_string(R"(
SCALE = 2
def mix(x, n, flag, z, pair, offset=1):
    return SCALE * x + offset, n * n, not flag, z * 1j, (pair[1], pair[0])
def same(n): return n
)");
  using Result = std::tuple<double, int, bool, std::complex<double>, std::pair<float, int>>;
  const auto mix =
      script.function<Result(float, short, bool, std::complex<float>, std::pair<int, double>)>(
          "mix");
  UntilNative(mix, [&] {
    CHECK(mix(1.5, -3, true, {1, 2}, {7, 0.5}) == Result{4, 9, false, {-2, 1}, {0.5, 7}});
  });
  script.set("SCALE", 4);
  CHECK(std::get<0>(mix(1.5, 0, true, {}, {})) == 7);
  const auto same = script.function<uint64_t(uint64_t)>("same");
  for (int i = 0; i < 300; ++i)
    CHECK(same(UINT64_MAX - (i % 2 * UINT64_MAX)) == UINT64_MAX - (i % 2 * UINT64_MAX));
}

TEST_CASE("strings and lists cross in both directions") {
  const auto script = Host().load_string(R"(
def label(prefix, names): return [prefix + name for name in names]
def total(name, values): return values.sum() + len(name)
)");
  using Names = std::vector<std::string>;
  CHECK(script.function<Names(std::string_view, const Names&)>("label")("é", {"a", "b"}) ==
        Names{"éa", "éb"});
  const auto total = script.function<double(const char*, const std::vector<double>&)>("total");
  for (int i = 0; i < 500; ++i) CHECK(total("abc", {1, 2}) == 6);
  CHECK(total.stats().native_entries > 0);
}

TEST_CASE("globals can be read and set, and what is set survives a reload") {
  const auto script = Host().load_string("limits = (1, 2.5)\nname = 'pump'");
  CHECK(script.get<std::pair<int, double>>("limits") == std::pair(1, 2.5));
  CHECK(script.get<std::string>("name") == "pump");
  script.set("gains", Eigen::Vector2d(3, 4));
  script.set("name", "valve");
  script.reload_string("norm = (gains @ gains) ** 0.5\nname += '!'");
  CHECK(script.get<double>("norm") == 5);
  CHECK(script.get<std::string>("name") == "valve!");
}

TEST_CASE("a handle follows a reload, and keeps the old version if that fails") {
  const auto script = Host().load_string("def f(x): return x + 1");
  const auto f = script.function<double(double)>("f");
  UntilNative(f, [&] { CHECK(f(1) == 2); });
  CHECK(ErrorOf([&] { script.reload_string("def f(x): return x +"); }).type() == "SyntaxError");
  CHECK(f(1) == 2);
  script.reload_string("def f(x): return x + 10");
  UntilNative(f, [&] { CHECK(f(1) == 11); });
}

TEST_CASE("machine code notices what the script changes") {
  const auto script = Host().load_string(R"(
import numpy as np
table = np.arange(4.0)
def helper(x, k=1): return x * k
def f(x): return helper(x) + len(table)
def change_default(): helper.__defaults__ = (2,)
def change_code(): helper.__code__ = (lambda x, k=1: -x).__code__
def change_shape(): table.shape = (2, 2)
)");
  const auto f = script.function<double(double)>("f");
  UntilNative(f, [&] { CHECK(f(3) == 7); });
  script.function<void()>("change_default")();
  UntilNative(f, [&] { CHECK(f(3) == 10); });
  script.function<void()>("change_shape")();
  UntilNative(f, [&] { CHECK(f(3) == 8); });
  script.function<void()>("change_code")();
  CHECK(f(3) == -1);
}

TEST_CASE("a compiled handle never compiles in a call") {
  const auto script = Host().load_string(R"(
runs = 0
def f(n):
    global runs
    if n < 0:
        runs += 1
    return sum_to(n) % 1000
def sum_to(n):
    total = 0
    for i in range(abs(n)):
        total += i
    return total
)");
  const auto f = script.function<int(int)>("f");
  f.compile(-1);
  CHECK(script.get<int>("runs") == 0);
  CHECK(f(10) == 45);
  CHECK(f.stats().native_entries == 1);
  CHECK(f.stats().exits == 0);
  for (int i = 0; i < 300; ++i) CHECK(f(-100) == 950);
  CHECK(f.stats().compilations == 1);
  f.compile(-1);
  UntilNative(f, [&] { CHECK(f(-100) == 950); });
}

TEST_CASE("an exception in machine code names the script's line") {
  const auto f =
      Host().load_string("def f(x):\n    return 1 / x", "ratio").function<double(double)>("f");
  UntilNative(f, [&] { CHECK(f(2) == 0.5); });
  const auto error = ErrorOf([&] { f(0); });
  CHECK(error.type() == "ZeroDivisionError");
  CHECK(Mentions(error.traceback(), "line 2, in f"));
}

TEST_CASE("a wrong name, arity or result gives an error that names the cause") {
  const auto script =
      Host().load_string("x = 1\ndef give(i): return ['a', None, 300, 1.5, (1, 2)][i]", "s");
  const auto message = [&](const auto& action) { return ErrorOf(action).message(); };
  CHECK(message([&] { (void)script.function<void()>("nope"); }) == "s does not define 'nope'");
  CHECK(Mentions(message([&] { (void)script.function<void()>("x"); }), "not a function"));
  CHECK(Mentions(message([&] { (void)script.function<void()>("give"); }), "missing a required"));
  CHECK(message([&] { script.function<double(int)>("give")(0); }) ==
        "the result of give() must be a float, not str");
  CHECK(Mentions(message([&] { script.function<double(int)>("give")(1); }), "not None"));
  CHECK(Mentions(message([&] { script.function<int8_t(int)>("give")(2); }), "fits int8, not 300"));
  CHECK(Mentions(message([&] { script.function<int(int)>("give")(3); }), "not float"));
  CHECK(Mentions(message([&] { script.function<Eigen::Vector3d(int)>("give")(4); }),
                 "shape (3), not an array of float64 with shape (2)"));
  CHECK(Mentions(message([&] { script.function<std::pair<int, std::string>(int)>("give")(4); }),
                 "item 1 of the result of give() must be a str"));
  const auto narrow = Host().load_string("def f(n): return n * 2").function<int8_t(int)>("f");
  UntilNative(narrow, [&] { CHECK(narrow(3) == 6); });
  CHECK(ErrorOf([&] { narrow(100); }).type() == "OverflowError");
}

TEST_CASE("two threads are in machine code at the same moment") {
  const Host host;
  static std::atomic<int> inside = 0;
  // Each waits for the other, which it could not do if it held the GIL.
  host.def("meet", [](int party) {
    for (++inside; inside < party;) std::this_thread::yield();
  });
  const auto f = host.load_string("from host import meet\ndef f(n):\n    meet(n)\n    return n")
                     .function<int(int)>("f");
  f.compile(0);
  std::jthread other([&] { CHECK(f(2) == 2); });
  CHECK(f(2) == 2);
}

TEST_CASE("threads call one handle while its script is reloaded") {
  const std::string source =
      "def f(x):\n    s = 0.0\n    for i in range(50): s += x\n    return s * ";
  const auto script = Host().load_string(source + "1");
  const auto f = script.function<double(double)>("f");
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  for (int i = 1; i <= 4; ++i) {
    threads.emplace_back([&, i](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const double result = f(i);
        if (result != 50 * i && result != 100 * i) ++wrong;
      }
    });
  }
  for (int reload = 0; reload < 4; ++reload) {
    while (f.stats().native_entries < 1000) std::this_thread::yield();
    script.reload_string(source + std::to_string(2 - (reload % 2)));
  }
  threads.clear();
  CHECK(wrong == 0);
}

TEST_CASE("a million calls and a thousand reloads leave memory flat") {
  const auto script = Host().load_string("def f(x, n): return x[0] + n\ndef g(s): return s + '!'");
  const auto f = script.function<double(const Eigen::Vector2d&, int)>("f");
  const auto g = script.function<std::string(std::string)>("g");
  const auto work = [&](int calls, int reloads) {
    double total = 0;
    for (int i = 0; i < calls; ++i) total += f({1, 2}, 1);
    CHECK(total == 2.0 * calls);
    for (int i = 0; i < reloads; ++i) {
      script.reload();
      CHECK(g(std::string(1000, 'a')).size() == 1001);
      if (i % 20 == 0) CHECK(f({1, 2}, 1) == 2);  // Each of these compiles.
    }
    Host().load_string("import gc; gc.collect()");
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  };
  const int64_t before = work(1000, 100);
  CHECK(work(1'000'000, 1000) - before < 500'000);
}
