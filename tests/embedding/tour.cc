// Runs the C++ fragments of docs/embedding.md, in order.
#include <seamjit/host.h>

#include <Eigen/Core>
#include <algorithm>
#include <cassert>
#include <chrono>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

int main() {
#include "tour.inc"
}
