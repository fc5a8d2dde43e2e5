// C++ functions that scripts call.
#include <doctest/doctest.h>
#include <seamjit/host.h>

#include <array>
#include <thread>

#include "errors.h"
#include "warm.h"

using namespace seamjit::testing;
using seamjit::Effects;
using seamjit::Host;

TEST_CASE("machine code calls a registered function once for each call in the script") {
  const Host host;
  static int ticks = 0;
  host.def("tick", [] { return ++ticks; });
  host.def(
      "polar", [](double x, double y) { return std::pair(x * x + y * y, x > y); }, Effects::kPure);
  const auto f = host.load_string(R"(
from host import polar, tick
def f(n):
    total = 0
    for i in range(n):
        square, right = polar(i, 1.0)
        total += square * right
        tick()
    return total
)")
                     .function<double(int)>("f");
  UntilNative(f, [&] {
    ticks = 0;
    CHECK(f(4) == 15);
    CHECK(ticks == 4);
  });
}

TEST_CASE("the same name works from a fallback, with any types") {
  const Host host;
  host.def("greet", [](const std::string& name) { return "hello " + name; });
  host.def("scaled",
           [](const Eigen::Ref<const Eigen::MatrixXd>& m) { return Eigen::MatrixXd(2 * m); });
  const auto script = host.load_string(R"(
import host
greetings = list(map(host.greet, ["a", "b"]))
corner = host.scaled([[1, 2], [3, 4]])[0, 1]
)");
  CHECK(script.get<std::vector<std::string>>("greetings").at(1) == "hello b");
  CHECK(script.get<double>("corner") == 4);
}

TEST_CASE("a wrong argument gives an error that names it") {
  const Host host;
  host.def("fill", [](std::span<double> values, uint8_t n) { std::ranges::fill(values, n); });
  const auto message = [&](const std::string& call) {
    return ErrorOf([&] { host.load_string("import host, numpy as np\nhost." + call); }).message();
  };
  CHECK(message("fill()") == "fill() takes 2 arguments, not 0");
  CHECK(message("fill(np.zeros(2), -1)") ==
        "argument 2 of fill() must be an int that fits uint8, not -1");
  CHECK(Mentions(message("fill([1.0], 1)"), "that C++ can change in place, not a list of 1"));
  CHECK(Mentions(message("fill(np.zeros(4)[::2], 1)"), "in place"));
  CHECK(Mentions(ErrorOf([&] { host.def("idle", [] {}, Effects::kPure); }).message(),
                 "cannot be pure"));
}

TEST_CASE("a C++ exception becomes a Python one, and is thrown once") {
  const Host host;
  static const auto alive = std::make_shared<int>();
  static int calls = 0;
  host.def("check", [](int n) {
    const auto held = alive;
    ++calls;
    if (n < 0) throw std::invalid_argument("negative");
    return n;
  });
  host.def(
      "root", [](double x) { return x < 0 ? throw std::domain_error("no root") : std::sqrt(x); },
      Effects::kPure);
  const auto script = host.load_string(R"(import host
def f(n):
    return host.check(n) + 1
def g(x):
    try:
        return host.root(x)
    except ValueError:
        return -1.0
)");
  const auto f = script.function<int(int)>("f");
  UntilNative(f, [&] { CHECK(f(1) == 2); });
  calls = 0;
  const auto error = ErrorOf([&] { f(-1); });
  CHECK(std::string(error.what()) == "ValueError: negative");
  CHECK(Mentions(error.traceback(), "line 3, in f"));
  CHECK(calls == 1);
  CHECK(alive.use_count() == 1);
  const auto g = script.function<double(double)>("g");
  UntilNative(g, [&] { CHECK(g(4) == 2); });
  CHECK(g(-4) == -1);
}

TEST_CASE("a registered function may call the script and change its globals") {
  const Host host;
  const auto script = host.load_string(R"(
import host
gain = 1
def f(depth):
    before = gain
    host.poke(depth)
    return 10 * before + gain
)");
  const auto f = script.function<int(int)>("f");
  host.def("poke", [&](int depth) {
    if (depth == 1) script.set("gain", 2);
    if (depth == 2) CHECK(f(1) == 12);
  });
  UntilNative(f, [&] { CHECK(f(0) == 11); });
  CHECK(f(2) == 12);
}

TEST_CASE("a blocking function may wait for another thread's script") {
  const Host host;
  const auto script = host.load_string(
      "import host\ndef outer(): return host.delegate()\ndef inner(): return 'done'");
  host.def(
      "delegate",
      [&] {
        std::string answer;
        std::jthread([&] { answer = script.function<std::string()>("inner")(); }).join();
        return answer;
      },
      Effects::kBlocking);
  CHECK(script.function<std::string()>("outer")() == "done");
}

TEST_CASE("a null string is an error") {
  const Host host;
  host.def("lookup", []() -> const char* { return nullptr; });
  CHECK(Mentions(ErrorOf([&] { host.load_string("import host\nhost.lookup()"); }).message(),
                 "null string"));
}

TEST_CASE("a registered function may take a vector as an Eigen::Map") {
  const Host host;
  host.def("add", [](Eigen::Map<Eigen::VectorXd> to, Eigen::Map<const Eigen::Vector2d> from) {
    to += from;
  });
  const auto f = host.load_string("import host\ndef f(x): host.add(x[:2], x[2:])")
                     .function<void(std::span<double>)>("f");
  UntilNative(f, [&] {
    std::vector<double> x = {1, 2, 3, 4};
    f(x);
    CHECK(x == std::vector<double>{4, 6, 3, 4});
  });
}

TEST_CASE("a script notices that a registered function has had its array reshaped") {
  const Host host;
  static const seamjit::Script* running = nullptr;
  host.def("maybe_fold", [](bool folds) {
    if (folds) running->function<void()>("fold")();
  });
  const auto script = host.load_string(R"(
import host, numpy as np
kept = [None]
def fold():
    kept[0].dtype = np.int32
def length(folds):
    a = kept[0] = np.zeros(6)
    host.maybe_fold(folds)
    return len(a)
)");
  running = &script;
  const auto length = script.function<int(bool)>("length");
  UntilNative(length, [&] { CHECK(length(false) == 6); });
  for (int call = 0; call < 700; ++call) REQUIRE(length(true) == 12);
}

TEST_CASE("only what a script changes in its copy of an array is written back") {
  const Host host;
  static std::array<double, 3> values;
  // As another thread might, it writes the original with no notice.
  host.def("write_behind", [] { values[1] = 7; }, Effects::kPrivate);
  const auto f = host.load_string(R"(
import host
def f(x):
    repr(x)
    host.write_behind()
    x[0] = 5
)")
                     .function<void(std::span<double>)>("f");
  for (int call = 0; call < 40; ++call) {
    values = {1, 2, 3};
    f(values);
    REQUIRE(values == std::array<double, 3>{5, 7, 3});
  }
}
