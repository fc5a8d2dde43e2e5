#include "exec/thread_state.h"

#include <pthread.h>

#include <algorithm>

namespace seamjit::exec {
namespace {

constexpr size_t kStackReserve = size_t{384} * 1024;
constexpr size_t kMostStackToRaise = size_t{128} * 1024;

}  // namespace

StackBounds::StackBounds(const void* lowest, size_t size)
    : limit(reinterpret_cast<uintptr_t>(lowest) + kStackReserve),
      floor(reinterpret_cast<uintptr_t>(lowest) + std::min(size / 4, kMostStackToRaise)) {}

void ThreadState::FindStackLimit() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  stack = {lowest, size};
}

constinit thread_local ThreadState this_thread_state;

}  // namespace seamjit::exec
