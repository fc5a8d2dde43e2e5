// Drones take off in a wind and form a ring. C++ does the physics, and control.py steers.
#include <seamjit/host.h>

#include <Eigen/Core>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <span>
#include <vector>

namespace {

constexpr int kDrones = 64;
constexpr int kSteps = 20'000;
constexpr double kTimeStep = 0.002;
constexpr double kMaxThrust = 30;
constexpr double kTolerance = 1e-6;

struct Drone {
  double x, y, vx, vy, mass;
};

double Gravity() { return 9.81; }

// The sideways force at a height.
double Wind(double height) { return 4 * height / (10 + std::abs(height)); }

std::vector<Drone> LineUp() {
  std::vector<Drone> drones;
  for (int i = 0; i < kDrones; ++i)
    drones.push_back({i - (kDrones / 2.0), 0, 0, 0, 1 + (0.01 * i)});
  return drones;
}

Eigen::Matrix2Xd Ring() {
  Eigen::Matrix2Xd places(2, kDrones);
  for (int i = 0; i < kDrones; ++i) {
    const double angle = 2 * std::numbers::pi * i / kDrones;
    places.col(i) << 10 * std::cos(angle), 25 + (10 * std::sin(angle));
  }
  return places;
}

void Advance(std::span<Drone> drones, const Eigen::Matrix2Xd& thrust) {
  for (int i = 0; Drone& drone : drones) {
    drone.vx += kTimeStep * (thrust(0, i) + Wind(drone.y)) / drone.mass;
    drone.vy += kTimeStep * ((thrust(1, i) / drone.mass) - Gravity());
    drone.x += kTimeStep * drone.vx;
    drone.y += kTimeStep * drone.vy;
    ++i;
  }
}

bool AreInPlace(std::span<const Drone> drones, const Eigen::Matrix2Xd& targets) {
  int i = 0;
  return std::ranges::all_of(drones, [&](const Drone& drone) {
    return (Eigen::Vector2d(drone.x, drone.y) - targets.col(i++)).norm() < kTolerance;
  });
}

bool Fly() {
  seamjit::Host host;
  host.record<Drone>("Drone", seamjit::field("x", &Drone::x), seamjit::field("y", &Drone::y),
                     seamjit::field("vx", &Drone::vx), seamjit::field("vy", &Drone::vy),
                     seamjit::field("mass", &Drone::mass));
  host.def("gravity", Gravity, seamjit::Effects::kPure);
  host.def("wind", Wind, seamjit::Effects::kPure);

  seamjit::Script script = host.load(CONTROL_LAW);
  script.set("max_thrust", kMaxThrust);
  auto control = script.function<int(std::span<const Drone>, Eigen::Ref<const Eigen::Matrix2Xd>,
                                     Eigen::Ref<Eigen::Matrix2Xd>)>("control");

  std::vector<Drone> drones = LineUp();
  const Eigen::Matrix2Xd targets = Ring();
  Eigen::Matrix2Xd thrust = Eigen::Matrix2Xd::Zero(2, kDrones);
  control.compile(drones, targets, thrust);  // So that no step waits for the compiler.

  int saturated = 0;
  double peak_thrust = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < kSteps; ++step) {
    saturated += control(drones, targets, thrust);
    peak_thrust = std::max(peak_thrust, thrust.colwise().norm().maxCoeff());
    Advance(drones, thrust);
  }
  const std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;

  std::printf("%d drones, %d steps, %.2f us a step, at full power %.1f%% of the time\n", kDrones,
              kSteps, elapsed.count() / kSteps, 100.0 * saturated / (kDrones * kSteps));
  return AreInPlace(drones, targets) && peak_thrust < kMaxThrust + kTolerance;
}

}  // namespace

int main() try {
  const bool is_right = Fly();
  std::puts(is_right ? "Every drone reached its place." : "The formation or the thrust is wrong.");
  return is_right ? 0 : 1;
} catch (const seamjit::Error& error) {
  std::fprintf(stderr, "%s\n%s", error.what(), error.traceback().c_str());
  return 1;
}
