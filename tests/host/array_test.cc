// Arrays and structs that the application lends or shares.
#include <doctest/doctest.h>
#include <seamjit/host.h>

#include "errors.h"
#include "warm.h"

using namespace seamjit::testing;
using Eigen::MatrixXd;
using Eigen::Ref;
using Eigen::VectorXd;
using seamjit::field;
using seamjit::Host;

namespace {

struct Charge {
  float size;
  int16_t sign;
};

struct Particle {
  Eigen::Vector2d position;
  double velocity[2];
  Charge charge;
  int hidden;
};

Host HostWithParticles() {
  const Host host;
  host.record<Charge>("Charge", field("size", &Charge::size), field("sign", &Charge::sign));
  host.record<Particle>("Particle", field("position", &Particle::position),
                        field("velocity", &Particle::velocity), field("charge", &Particle::charge));
  return host;
}

}  // namespace

TEST_CASE("matrices and blocks in either order are changed in place") {
  const auto script = Host().load_string(R"(
def number(m):
    for i in range(m.shape[0]):
        for j in range(m.shape[1]):
            m[i, j] = 10 * i + j
)");
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto check = [&]<typename Matrix>(Matrix m) {
    const auto number = script.function<void(Ref<Matrix>)>("number");
    number(m);
    number(m.block(1, 1, 2, 2));
    CHECK(m == MatrixXd{{0, 1, 2, 3}, {10, 0, 1, 13}, {20, 10, 11, 23}});
    CHECK(number.stats().native_entries == 2);
    CHECK(number.stats().exits == 0);
  };
  check(MatrixXd(3, 4));
  check(RowMajor(3, 4));
}

TEST_CASE("a borrowed array is not copied while it stays in machine code") {
  const Host host;
  static const float* seen = nullptr;
  host.def(
      "look", [](std::span<const float> values) { seen = values.data(); },
      seamjit::Effects::kPrivate);
  const auto f =
      host.load_string("import host\ndef f(x):\n    host.look(x[1:])\n    return x.sum()")
          .function<float(std::span<const float>)>("f");
  const std::vector<float> values = {1, 2, 3};
  CHECK(f(values) == 6);
  CHECK(seen == &values[1]);
}

TEST_CASE("array results are copied into the type that was asked for") {
  const auto script =
      Host().load_string("def turn(m): return (2 * m).T\ndef tail(v): return v[::-2]");
  const auto turn = script.function<MatrixXd(const MatrixXd&)>("turn");
  UntilNative(turn, [&] {
    CHECK(turn(MatrixXd{{1, 2, 3}, {4, 5, 6}}) == MatrixXd{{2, 8}, {4, 10}, {6, 12}});
  });
  const auto tail = script.function<std::vector<int>(std::array<int64_t, 3>)>("tail");
  for (int i = 0; i < 300; ++i) CHECK(tail({1, 2, 3}) == std::vector{3, 1});
  CHECK(ErrorOf([&] { tail({1, 2, int64_t{1} << 40}); }).type() == "OverflowError");
}

TEST_CASE("const data is read-only") {
  const auto f = Host().load_string("def f(x): x[0] = 1").function<void(Ref<const VectorXd>)>("f");
  const VectorXd x = VectorXd::Zero(3);
  for (int i = 0; i < 300; ++i) CHECK(Mentions(ErrorOf([&] { f(x); }).message(), "read-only"));
  CHECK(x.isZero());
}

TEST_CASE("a script that keeps an array or a view keeps a copy") {
  const auto script = Host().load_string(R"(
kept = []
def keep(x):
    x[0] = 1
    kept[:] = x, x[1:]
    x[1] = 2
def spoil(): kept[0][:] += 1; return kept[1][0]
)");
  const auto keep = script.function<void(Ref<VectorXd, 0, Eigen::InnerStride<>>)>("keep");
  const auto spoil = script.function<double()>("spoil");
  for (int i = 0; i < 300; ++i) {
    MatrixXd m = MatrixXd::Zero(2, 3);
    keep(m.row(1));
    CHECK(spoil() == 3);
    CHECK(m == MatrixXd{{0, 0, 0}, {1, 2, 0}});
  }
}

TEST_CASE("a copy is written back when the script raises, and keeps its aliases") {
  const auto f =
      Host()
          .load_string("def f(a, b):\n    repr(a)\n    a[2] = 5\n    raise ValueError(b[1])")
          .function<void(std::span<int>, std::span<const int>)>("f");
  for (int i = 0; i < 300; ++i) {
    std::array<int, 3> values = {};
    CHECK(ErrorOf([&] { f(values, std::span(values).subspan(1)); }).message() == "5");
    CHECK(values[2] == 5);
  }
}

TEST_CASE("a copy is kept in step with the application") {
  const Host host;
  static VectorXd state;
  host.def("double_first", [] { state[0] *= 2; });
  host.def("increment", [](Ref<VectorXd> x) { x.array() += 1; });
  const auto f = host.load_string(R"(
import host
def f(x, escapes):
    if escapes:
        repr(x)
    for i in range(3):
        x[0] += 1
        host.double_first()
        host.increment(x[1:])
    return x[0] + x[1]
)")
                     .function<double(VectorXd&, bool)>("f");
  for (int i = 0; i < 400; ++i) {
    state = VectorXd::Zero(2);
    CHECK(f(state, i > 2) == 17);
    CHECK(state == Eigen::Vector2d(14, 3));
  }
}

TEST_CASE("shared data is never copied, and lives as long as the script needs it") {
  const auto script = Host().load_string(R"(
def keep(x):
    global kept
    kept = x[1:]
def both(x):
    repr(x)
    x[1] += 1
    kept[0] += 1
def read(): return kept[0]
)");
  auto data = std::make_shared<VectorXd>(VectorXd::Zero(3));
  script.function<void(std::shared_ptr<VectorXd>)>("keep")(data);
  (*data)[1] = 7;
  CHECK(script.function<double()>("read")() == 7);
  script.set("whole", data);
  script.function<void(Ref<VectorXd>)>("both")(*data);
  CHECK((*data)[1] == 9);
  const std::weak_ptr<VectorXd> watcher = std::exchange(data, nullptr);
  CHECK(script.function<double()>("read")() == 9);
  CHECK(!watcher.expired());
}

TEST_CASE("structs and spans of them have native fields") {
  const auto script = HostWithParticles().load_string(R"(
def move(p, dt):
    for axis in range(2):
        p.position[axis] += p.velocity[axis] * dt * p.charge.sign
def move_all(particles, dt):
    total = 0.0
    for p in particles:
        move(p, dt)
        total += p.charge.size
    return total
)");
  const Particle start{{0, 0}, {1, 2}, {0.5, -1}, 42};
  const auto move = script.function<void(Particle&, double)>("move");
  const auto move_all = script.function<double(std::span<Particle>, double)>("move_all");
  UntilNative(move, [&] {
    Particle p = start;
    move(p, 2);
    CHECK(p.position == Eigen::Vector2d(-2, -4));
  });
  UntilNative(move_all, [&] {
    std::vector<Particle> all(3, start);
    CHECK(move_all(all, 1) == 1.5);
    CHECK(all[2].position == Eigen::Vector2d(-1, -2));
  });
}

TEST_CASE("structs reach Python, and come back from it") {
  const auto script = HostWithParticles().load_string(R"(
def flip(p):
    global kept
    kept = p
    p.charge.sign = -p.charge.sign
    return p.charge
def make(): return [(1.5, 1), kept.charge]
def wrong(): return 3
)");
  const auto flip = script.function<Charge(Particle&)>("flip");
  for (int i = 0; i < 300; ++i) {
    Particle p{{0, 0}, {1, 2}, {0.5, 1}, 42};
    CHECK(flip(p).sign == -1);
    CHECK(p.charge.sign == -1);
    CHECK(p.hidden == 42);
  }
  const auto made = script.function<std::vector<Charge>()>("make")();
  CHECK(std::pair(made.at(0).size, made.at(1).size) == std::pair(1.5F, 0.5F));
  Charge charge{2, 1};
  script.set("charge", charge);
  charge.size = 3;
  CHECK(script.get<Charge>("charge").size == 2);
  CHECK(Mentions(ErrorOf([&] { script.function<Charge()>("wrong")(); }).message(), "one Charge"));
  struct Unknown {};
  CHECK(Mentions(ErrorOf([&] { (void)script.function<Unknown()>("wrong"); }).message(),
                 "Unknown is not registered"));
}

TEST_CASE("a field is seen as it is laid out, or refused") {
  struct Body {
    Eigen::Vector3d corners[2];
    Eigen::Matrix2d frames[2];
    std::pair<int, int> cell;
  };
  const Host host;
  const auto refusal = [&](const auto& member) {
    return ErrorOf([&] { host.record<Body>("Body", member); }).message();
  };
  CHECK(Mentions(refusal(field("frames", &Body::frames)), "column-major"));
  CHECK(Mentions(refusal(field("cell", &Body::cell)), "'cell' must be a number"));
  host.record<Body>("Body", field("corners", &Body::corners));
  Body body;
  body.corners[1] = {1, 2, 3};
  const auto script = host.load_string("def f(body): return body.corners[1, 2]");
  CHECK(script.function<double(const Body&)>("f")(body) == 3);
}

TEST_CASE("a list of views is a view, which no result may be") {
  CHECK(seamjit::detail::View<std::vector<std::string_view>>);
  CHECK(seamjit::detail::View<std::vector<std::span<const double>>>);
  CHECK(!seamjit::detail::View<std::vector<std::string>>);
}
