// Times the host beside plain pybind11 embedding and hand-written C++.
#include <pybind11/embed.h>
#include <pybind11/numpy.h>
#include <seamjit/host.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

namespace py = pybind11;
using Vector = Eigen::Ref<const Eigen::VectorXd>;

constexpr const char* kScript = R"(
def control(error, rate):
    return -2.0 * error - 0.5 * rate

def cost(x, weight):
    total = 0.0
    for i in range(len(x) - 1):
        gap = x[i + 1] - x[i] * x[i]
        total += weight * gap * gap + (1.0 - x[i]) * (1.0 - x[i])
    return total

def smooth(x, out, alpha):
    level = 0.0
    for i in range(len(x)):
        level += alpha * (x[i] - level)
        out[i] = level

def sample(n):
    total = 0.0
    for i in range(n):
        total += pure(i * 0.5)
    return total

def report(n):
    for i in range(n):
        impure(i * 0.5)
)";

[[gnu::noipa]] double Cost(const Vector& x, int weight) {
  double total = 0;
  for (Eigen::Index i = 0; i + 1 < x.size(); ++i) {
    const double gap = x[i + 1] - (x[i] * x[i]);
    total += (weight * gap * gap) + ((1 - x[i]) * (1 - x[i]));
  }
  return total;
}

[[gnu::noipa]] void Smooth(const Vector& x, Eigen::Ref<Eigen::VectorXd> out, double alpha) {
  double level = 0;
  for (Eigen::Index i = 0; i < x.size(); ++i) out[i] = level += alpha * (x[i] - level);
}

// The best of several rounds, in nanoseconds for each call.
template <typename Action>
double Time(int calls, const Action& action) {
  double best = 1e300;
  for (int round = 0; round < 9; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) action();
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count() / calls);
  }
  return best;
}

void Row(const char* what, double ours, const char* peer, double theirs) {
  std::printf("%-34s %12.1f ns   %-10s %12.1f ns   ratio %.2f\n", what, ours, peer, theirs,
              ours / theirs);
}

void Require(bool agrees) {
  if (!agrees) throw std::logic_error("the script and C++ disagree");
}

void SmallCalls(const seamjit::Script& script) {
  const auto control = script.function<double(double, double)>("control");
  const auto cost = script.function<double(Vector, int)>("cost");
  const Eigen::VectorXd x = Eigen::VectorXd::Random(2);
  const double two_floats = Time(200'000, [&] { control(0.1, 0.2); });
  const double one_vector = Time(200'000, [&] { cost(x, 100); });
  // pybind11 is given its best case: the GIL is held throughout, and no array is copied.
  const py::gil_scoped_acquire gil;
  const py::dict plain;
  py::exec(kScript, plain);
  const py::object plain_control = plain["control"];
  const py::object plain_cost = plain["cost"];
  Row("call with two floats", two_floats, "pybind11",
      Time(200'000, [&] { return plain_control(0.1, 0.2).cast<double>(); }));
  Row("call with a 2-vector", one_vector, "pybind11", Time(50'000, [&] {
        return plain_cost(py::array_t<double>(x.size(), x.data(), py::none()), 100).cast<double>();
      }));
}

void Loops(const seamjit::Script& script, Eigen::Index size) {
  const auto cost = script.function<double(Vector, int)>("cost");
  const auto smooth = script.function<void(Vector, Eigen::Ref<Eigen::VectorXd>, double)>("smooth");
  const Eigen::VectorXd x = Eigen::VectorXd::Random(size);
  Eigen::VectorXd ours(size);
  Eigen::VectorXd theirs(size);
  const int calls = static_cast<int>(10'000'000 / size);
  const std::string over = " over " + std::to_string(size);
  Row(("reduction" + over).c_str(), Time(calls, [&] { cost(x, 100); }), "C++ -O3",
      Time(calls, [&] { Cost(x, 100); }));
  Row(("recurrence" + over).c_str(), Time(calls, [&] { smooth(x, ours, 0.1); }), "C++ -O3",
      Time(calls, [&] { Smooth(x, theirs, 0.1); }));
  Require(cost(x, 100) == Cost(x, 100) && ours == theirs);
}

void RegisteredCalls(const seamjit::Script& script) {
  constexpr int kCalls = 1'000'000;
  for (const char* name : {"sample", "report"}) {
    const auto loop = script.function<void(int)>(name);
    std::printf("%-34s %12.1f ns\n",
                *name == 's' ? "pure registered call" : "other registered call",
                Time(3, [&] { loop(kCalls); }) / kCalls);
  }
}

void Threads(const seamjit::Script& script, Eigen::Index size) {
  const auto cost = script.function<double(Vector, int)>("cost");
  const Eigen::VectorXd x = Eigen::VectorXd::Random(size);
  const auto work = [&] {
    for (Eigen::Index i = 0; i < 50'000'000 / size; ++i) cost(x, 100);
  };
  const double alone = Time(1, work);
  const double together = Time(1, [&] {
    const std::jthread other(work);
    work();
  });
  std::printf("two threads, %-21s %12.2f x\n", (std::to_string(size) + " elements").c_str(),
              2 * alone / together);
}

}  // namespace

int main() try {
  const seamjit::Host host;
  double last = 0;
  host.def("pure", [](double x) { return (2 * x) + 1; }, seamjit::Effects::kPure);
  host.def("impure", [&](double x) { last = x; });
  const auto script = host.load_string(std::string("from host import pure, impure\n") + kScript);
  SmallCalls(script);
  for (const Eigen::Index size : {100, 10'000, 1'000'000}) Loops(script, size);
  RegisteredCalls(script);
  for (const Eigen::Index size : {100, 1'000'000}) Threads(script, size);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
